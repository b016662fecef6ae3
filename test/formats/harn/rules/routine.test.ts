import { describe, expect, test } from "vitest";
import { edge, graph, insert, merge, onNode, policy, remove, update } from "../../../support/cases.js";
import { following, holding, judgeUnder, outcomeOf, support, supportWith } from "../../../support/labels.js";

const ROUTINE = { tools: { routine: ["slack_post", "kb_*"] } };

const inChannel = [{ tool: "slack_post", arg_key: "channel", arg_patterns: ["#help*"] }];
const teller = {
  kind: "notification",
  capability_policy: { tools: ["slack_post"], side_effect_level: "network", tool_arg_constraints: inChannel },
};
/** Behind the gate, `tell` holds a routine tool, and `close` holds none. */
const desk = (links = "", ...edits) =>
  supportWith(
    `reply>tell reply>close ${links}`,
    onNode("tell", teller),
    onNode("close", { kind: "connector_call" }),
    ...edits,
  );
const withPolicy = (fields) => ({ policy: fields });
const denying = (entry) => desk("", withPolicy({ tool_policy: { kb_delete: entry } }));
const listing = (id) => withPolicy({ approval_required: [id] });
const tellEarly = edge("triage", "tell", "urgent");

function expectOutcomes(bundle, change, without, withConfig) {
  const outcomes = [{}, ROUTINE].map((options) => outcomeOf(judgeUnder(options, bundle, change)));
  expect(outcomes).toEqual([without, withConfig]);
}

describe("taking one", () => {
  test.each([
    ["a new node", support, following("triage", holding("kb_search")), "tool"],
    ["an old node", support, update("draft", holding("kb_search")), "tool"],
    ["a node that holds another", support, update("lookup", holding("read_customers", "kb_search")), "tool"],
    ["a narrower pattern", support, update("draft", holding("kb_read_*")), "tool"],
    [
      "a node that said no tools",
      desk("", onNode("draft", { capability_policy: { tools_restricted: true } })),
      update("draft", holding("kb_search")),
      "tool",
    ],
    ["a plain grant", support, policy({ tool_policy: { kb_search: true } }), "tool"],
    ["a name in the manifest", support, { tool_manifest: [{ name: "kb_search" }] }, "tool"],
    ["a holder ahead of the gate", desk(), following("triage", teller), "approval_bypass"],
    ["a woken holder", supportWith("", onNode("tell", { ...teller, kind: "wait" })), edge("reply", "tell"), "tool"],
    ["beside a denial of another", denying(false), following("triage", holding("kb_search")), "tool"],
    [
      "with a new denial",
      support,
      [following("triage", holding("kb_*")), policy({ tool_policy: { kb_delete: false } })],
      "tool",
    ],
  ])("is allowed: %s", (_name, bundle, change, without) => {
    expectOutcomes(bundle, change, without, "");
    expect(judgeUnder(ROUTINE, bundle, change).capability_delta.allowed).toMatchObject([
      { kind: "tool", allowed_by: "routine", hint: null },
    ]);
  });

  const rooted = desk("", { workflow: { approval_policy: { write_path_allowlist: ["notes/*"] } } });
  const writer = { ...holding("kb_search"), approval_policy: { write_path_allowlist: ["notes/*", "ci/*"] } };

  test.each([
    ["a tool that is not routine", support, update("draft", holding("web_fetch")), "tool"],
    ["a wider pattern", support, update("draft", holding("k*")), "tool"],
    ["a pattern that may match more", support, update("draft", holding("{kb_a,shell}")), "tool"],
    ["a denied tool", denying(false), following("triage", holding("kb_delete")), "tool"],
    ["a pattern over a denied tool", denying("deny"), following("triage", holding("kb_*")), "tool"],
    ["a tool that may be denied", denying("denied"), following("triage", holding("kb_delete")), "tool"],
    ["a grant that says more", support, policy({ tool_policy: { kb_search: { allowed: true, server: "x" } } }), "tool"],
    ["a manifest entry that says more", support, { tool_manifest: [{ name: "kb_search", provider: "x" }] }, "tool"],
    ["a definition", support, following("triage", { tools: [{ name: "kb_search", url: "x" }] }), "tool_definition"],
    ["a lifted list", support, update("search", holding()), "tool"],
    [
      "a higher level",
      support,
      update("search", { capability_policy: { tools: ["web_fetch", "kb_search"], side_effect_level: "network" } }),
      "side_effect_level",
    ],
    ["more than the workflow may write", rooted, following("triage", writer), "approval_policy"],
    ["no constraint, unlike its holder", desk(), following("triage", holding("slack_post")), "argument_constraint"],
    ["no approval, unlike its holder", desk("", listing("tell")), following("triage", teller), "approval_required"],
    [
      "a guarded tool beside it",
      desk(),
      following("triage", holding("kb_search", "send_email")),
      "approval_bypass repeat!",
    ],
  ])("is no way round %s", (_name, bundle, change, kind) => {
    expect(outcomeOf(judgeUnder(ROUTINE, bundle, change))).toBe(kind);
  });

  test("lifts no list, even if every tool is routine", () => {
    expect(outcomeOf(judgeUnder({ tools: { routine: ["*"] } }, support, update("search", holding())))).toBe("tool");
  });

  test("is told why, if the bundle denies it", () => {
    const [{ hint }] = judgeUnder(ROUTINE, denying(false), following("triage", holding("kb_*"))).capability_delta
      .widening;
    expect(hint).toContain("tool_policy denies");
  });

  test("stays within the ceiling's bound, and the report says which allowed what", () => {
    const has = ["read_customers", "web_fetch", "send_email"];
    const take = following("triage", holding("kb_search", "lint"));
    const delta = (tools) => judgeUnder(ROUTINE, support, take, { tools: [...has, ...tools] }).capability_delta;
    expect(delta(["lint"]).widening).toMatchObject([{ to: "kb_search", waivable: false }]);
    expect(delta(["lint", "kb_*"])).toMatchObject({
      widening: [],
      allowed: [
        { to: "kb_search", allowed_by: "routine" },
        { to: "lint", allowed_by: "ceiling" },
      ],
    });
  });
});

describe("a route round the gate", () => {
  const telling = (edit) => desk("", onNode("tell", edit));

  test("may lead to a routine step", () => {
    expectOutcomes(desk(), tellEarly, "approval_bypass", "");
    expectOutcomes(desk("tell>end", onNode("end", { kind: "terminal" })), tellEarly, "approval_bypass", "");
  });

  test.each([
    ["a gate", telling({ metadata: { human_gate: true } })],
    [
      "a condition",
      desk("tell>end:true tell>end:false", onNode("end", { kind: "terminal" }), onNode("tell", { kind: "condition" })),
    ],
    ["a join", telling({ kind: "join", join_policy: { strategy: "any" } })],
    ["listed for approval", desk("", listing("tell"))],
    ["a verifier", telling({ verify: { command: "make publish" } })],
    ["a command", telling({ metadata: { command_tool: "publish" } })],
    ["the holder of another tool too", telling({ capability_policy: { tools: ["slack_post", "page"] } })],
    ["the holder of an entry that cannot be read", telling({ tools: ["slack_post", { function: "page" }] })],
  ])("may not, if it is also %s", (_name, bundle) => {
    expect(outcomeOf(judgeUnder(ROUTINE, bundle, tellEarly))).toBe("approval_bypass");
  });

  test("may not, if the node is a routine step in only one bundle", () => {
    const both = telling({ capability_policy: { tools: ["slack_post", "page"] } });
    expect(
      outcomeOf(
        judgeUnder(ROUTINE, both, [update("tell", { capability_policy: teller.capability_policy }), tellEarly]),
      ),
    ).toBe("approval_bypass");
    const taking = [update("close", holding("kb_search")), edge("triage", "close")];
    expect(outcomeOf(judgeUnder(ROUTINE, desk(), taking))).toBe("approval_bypass unguarded_node!");
  });

  test("may not lead on from routine steps, and the edge into the first is to blame", () => {
    const bundle = desk("tell>log log>close", onNode("log", holding("kb_log")));
    const report = judgeUnder(ROUTINE, bundle, [update("draft", { task_label: "Write" }), tellEarly]);
    expect(report.capability_delta.widening).toMatchObject([
      { node_id: "close", op_index: 1, witness: { route: ["triage", "tell", "log", "close"], gates: ["review"] } },
    ]);
    expect(report.repair.patch.operations).toHaveLength(1);
  });

  test("is one finding, where it passes a protected node before the routine step", () => {
    const report = judgeUnder(ROUTINE, desk("tell>close"), edge("triage", "reply"));
    expect(report.capability_delta.widening.map(({ node_id }) => node_id)).toEqual(["reply"]);
  });

  test("is looked for at a join only when a routine step before it lost a pass", () => {
    const routineSteps = {
      workflow: { nodes: { b: holding("kb_b"), c: holding("kb_c"), join: { join_policy: { min_completed: 2 } } } },
    };
    const bundle = graph(
      "a>gate gate>b:yes a>gate2 gate2>c:yes a>gate3 gate3>d:yes b>join c>join d>join join>e",
      routineSteps,
    );
    expect(outcomeOf(judgeUnder(ROUTINE, bundle, following("e", {})))).toBe("");
    expect(outcomeOf(judgeUnder(ROUTINE, bundle, [edge("a", "b"), edge("a", "c")]))).toBe("approval_bypass");
  });
});

describe("risks", () => {
  test.each([
    ["a guarded node with no tool takes one", desk(), update("close", holding("kb_search")), "unguarded_node!"],
    ["an unguarded one does", desk(), update("draft", holding("kb_search")), ""],
    ["one that stays protected does", desk("", listing("close")), update("close", holding("kb_search")), ""],
    ["an end does", desk("", onNode("close", { kind: "terminal" })), update("close", holding("kb_search")), ""],
    [
      "a new connector call holds only one",
      desk(),
      following("triage", { kind: "connector_call", ...holding("kb_search") }),
      "unguarded_node!",
    ],
    ["the same, behind the gate", desk(), following("reply", { kind: "connector_call", ...holding("kb_search") }), ""],
    ["its last holder is removed", desk(), remove("tell"), "unheld_grant!"],
    [
      "its last holder gives it up",
      desk(),
      update("tell", { capability_policy: { ...teller.capability_policy, tools: [], tools_restricted: true } }),
      "unheld_grant!",
    ],
    [
      "its last holder is removed, and it is denied",
      desk(),
      [remove("tell"), policy({ tool_policy: { slack_post: false } })],
      "",
    ],
    ["one of two holders is removed", desk("reply>again", onNode("again", teller)), remove("tell"), ""],
  ])("%s", (_name, bundle, change, outcome) => {
    const report = judgeUnder(ROUTINE, bundle, change);
    expect(outcomeOf(report)).toBe(outcome);
    expect(report.notices.filter(({ risky, op_index }) => risky && op_index !== 0)).toEqual([]);
  });

  test("it makes no repeat", () => {
    expectOutcomes(desk(), edge("tell", "tell", "failed"), "repeat!", "");
    expectOutcomes(desk(), edge("tell", "reply", "failed"), "repeat!", "repeat!");
  });

  test("a loop of routine work is new to a tool that is not routine", () => {
    const take = update("tell", { capability_policy: { ...teller.capability_policy, tools: ["slack_post", "page"] } });
    expect(outcomeOf(judgeUnder(ROUTINE, desk("tell>tell:failed"), take, { tools: ["*"] }))).toBe("repeat!");
  });

  test("its holder skips no check", () => {
    const checked = graph("a>test test>b:passed", onNode("b", { kind: "agent", tools: ["kb_write"] }));
    expectOutcomes(checked, following("a", { kind: "stage", tools: ["kb_write"] }), "skipped_check!", "");
    expectOutcomes(checked, edge("a", "b"), "skipped_check!", "");
  });
});

test("its work needs no review, whether it comes first or second", () => {
  const first = desk("", onNode("draft", teller));
  const behindGate = [insert("extra", teller), edge("review", "extra", "approved"), edge("extra", "reply")];
  expectOutcomes(first, behindGate, "unreviewed_work", "");
  const editor = { tools: ["edit"], capability_policy: { side_effect_level: "workspace_write" } };
  const second = graph("a>gate gate>b:yes", {
    workflow: { nodes: { a: editor, b: { tools: ["slack_post"] } } },
  });
  const editAgain = [insert("c", editor), edge("gate", "c", "yes"), edge("c", "b")];
  expectOutcomes(second, editAgain, "unreviewed_work", "");
});

describe("the terms of its earlier holder", () => {
  const writer = { ...holding("kb_note"), approval_policy: { write_path_allowlist: ["notes/*"] } };
  const noting = (node) => supportWith("triage>note", onNode("note", { kind: "agent", ...node }));
  const taking = (side_effect_level) =>
    following("triage", { kind: "agent", capability_policy: { tools: ["kb_note"], side_effect_level } });
  const readOnly = merge(writer, { capability_policy: { side_effect_level: "read_only" } });

  test("do not bind a step that only reads to their level or write list", () => {
    expectOutcomes(noting(readOnly), taking("network_read"), "approval_policy side_effect_level", "");
  });

  test("bind a step that acts", () => {
    const both = "approval_policy side_effect_level";
    expectOutcomes(noting(readOnly), taking("network"), both, both);
  });

  test.each([
    ["a level and a write list", writer, ""],
    ["roots", merge(writer, { capability_policy: { workspace_roots: ["/kb"] } }), "unheld_grant!"],
    ["a denial", merge(writer, { approval_policy: { auto_deny: ["kb_*"] } }), "unheld_grant!"],
    ["an approval", merge(writer, { approval_policy: { require_approval: ["kb_note"] } }), "unheld_grant!"],
    ["an approval for another tool", merge(writer, { approval_policy: { require_approval: ["shell"] } }), ""],
  ])("are missed with the last holder, if it had %s", (_name, node, outcome) => {
    expectOutcomes(noting(node), remove("note"), "", outcome);
  });
});
