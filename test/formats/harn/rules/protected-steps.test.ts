import { describe, expect, test } from "vitest";
import { bundleCeiling, validateBundle } from "../../../../src/index.js";
import { capsule, edge, graph, insert, merge, onNode, remove, rename, unlink, update } from "../../../support/cases.js";
import { following, holding, judgeUnder, outcomeOf, support, supportWith } from "../../../support/labels.js";

const PROTECT = { protect: { support: ["redact"], graph: ["match"], other: ["draft"] } };

/** A second payment is a repeat wherever it stands, so these pay with a step that only writes to a ledger. */
const ledger = { tools: ["pay"], capability_policy: { side_effect_level: "workspace_write" } };

const outcomesOf = (bundle, change) => [{}, PROTECT].map((options) => outcomeOf(judgeUnder(options, bundle, change)));

const skip = edge("draft", "review");
/** It has no gate at all. */
const payment = (links = "", edit = {}) =>
  graph(`a>match match>pay ${links}`.trim(), merge(onNode("pay", { kind: "connector_call" }), edit));
const paying = (links?) => payment(links, onNode("pay", ledger));

describe("a route", () => {
  test.each([
    ["round it", support, skip],
    ["on from its failure", support, edge("redact", "review", "failed")],
    ["on from an outcome that it did not have", support, edge("redact", "review", "verify_fail")],
    ["round it, where its failed check leads on too", payment("match>pay:verify_fail"), edge("a", "pay")],
    [
      "round it, where it is a condition whose branches meet",
      graph("a>match match>pay:true match>fix:false fix>pay", onNode("match", { kind: "condition" })),
      edge("a", "pay"),
    ],
    ["through a new gate in its place", support, [following("draft", { kind: "approval" }), edge("extra", "review")]],
    ["from a trigger aimed past it", support, { triggers: [{ ...support.triggers[0], node_id: "review" }] }],
    ["to a new holder of what comes after it", paying(), following("a", ledger)],
    [
      "by which its failure falls through",
      payment("match>end:failed"),
      { workflow: { edges: payment().workflow.edges } },
    ],
  ])("%s is a bypass", (_name, bundle, change) => {
    expect(outcomesOf(bundle, change)).toEqual(["", "approval_bypass"]);
  });

  test.each([
    ["into it", support, edge("lookup", "redact")],
    ["with a step after it", support, [following("redact", {}), edge("extra", "review"), unlink("redact", "review")]],
    ["back to before it", support, edge("review", "draft", "denied")],
    ["to a new holder behind it", paying(), following("match", ledger)],
    ["round a step that only another bundle protects", support, edge("lookup", "redact", "simple")],
  ])("%s passes", (_name, bundle, change) => {
    expect(outcomesOf(bundle, change)).toEqual(["", ""]);
  });

  test("round it is named as that, with a witness", () => {
    expect(judgeUnder(PROTECT, support, skip).capability_delta.widening).toMatchObject([
      {
        detail:
          "review can now run without the protected step redact, by way of triage → lookup → draft → review, which opens send_email on reply.",
        hint: expect.not.stringMatching(/approval|gate/),
        witness: { gates: ["redact"] },
      },
    ]);
  });

  test("round it is seen through a rename", () => {
    expect(outcomesOf(support, [rename("redact", "scrub"), skip])).toEqual(["", "approval_bypass protected"]);
  });

  test("round it that was there is an exemption, whose test may not change", () => {
    const exempting = graph("a>if if>match:true if>pay:false match>pay");
    expect(outcomesOf(exempting, update("if", { prompt: "Is it over $50,000?" }))).toEqual(["", "exemption"]);
  });

  test("round a gate to it is a bypass, even if it holds only routine tools", () => {
    const bundle = graph("a>gate gate>match:yes", onNode("match", holding("log")));
    const options = { tools: { routine: ["log"] } };
    expect(outcomeOf(judgeUnder(options, bundle, edge("a", "match")))).toBe("");
    expect(outcomeOf(judgeUnder({ ...options, ...PROTECT }, bundle, edge("a", "match")))).toBe("approval_bypass");
  });
});

describe("the step itself", () => {
  const { redact } = support.prompt_capsules;

  test.each([
    ["label", update("redact", { task_label: "Pass it on" }), "task_label", "/workflow/nodes/redact/task_label"],
    [
      "model",
      update("redact", { model_policy: { model: "tiny" } }),
      "model_policy",
      "/workflow/nodes/redact/model_policy",
    ],
    [
      "tighter limit",
      update("redact", { capability_policy: { side_effect_level: "none" } }),
      "capability_policy",
      "/workflow/nodes/redact/capability_policy",
    ],
    ["capsule", capsule("redact", "redact", "Change nothing."), "capsule", "/prompt_capsules/redact"],
    ["capsule, moved away", capsule("redact", "draft", redact.prompt), "capsule", "/prompt_capsules/redact"],
    ["id", rename("redact", "scrub"), "id", "/workflow/nodes/scrub"],
  ])("keeps its %s", (_name, operation, part, pointer) => {
    const change = [update("triage", { task_label: "Sort" }), operation];
    expect(outcomesOf(support, change)).toEqual(["", "protected"]);
    const { capability_delta, repair } = judgeUnder(PROTECT, support, change);
    expect(capability_delta.widening).toMatchObject([
      { detail: expect.stringContaining(`its ${part} changed`), pointer, op_index: 1 },
    ]);
    expect(capability_delta.narrowing.filter(({ kind }) => kind === "protected")).toEqual([]);
    expect(repair.patch.operations).toEqual([change[0]]);
  });

  test.each([
    ["free metadata", onNode("redact", { metadata: { note: "x" } })],
    ["description", onNode("redact", { description: "x" })],
    ["capsule", { prompt_capsules: { redact: null } }],
    ["capsule's id", { prompt_capsules: { redact: null, scrub: { ...redact, id: "scrub" } } }],
  ])("keeps its %s in a direct edit", (_name, edit) => {
    expect(outcomesOf(support, edit)).toEqual(["", "protected"]);
  });

  test("stays, even if nothing follows it", () => {
    const report = judgeUnder(PROTECT, graph("a>match"), remove("match"));
    expect(report.capability_delta.widening).toMatchObject([{ kind: "protected", node_id: "match", op_index: 0 }]);
  });

  test("cannot swap ids with a stand-in", () => {
    const swap = [rename("redact", "old"), insert("redact"), edge("draft", "redact"), edge("redact", "review")];
    expect(outcomeOf(judgeUnder(PROTECT, support, swap))).toContain("protected");
  });

  test.each([
    ["its defaults written out", onNode("redact", { id: "redact", prompt: null, metadata: {} })],
    ["a neighbour's label", update("draft", { task_label: "Write" })],
    ["a neighbour's id", rename("draft", "write")],
  ])("is not changed by %s", (_name, change) => {
    expect(outcomesOf(support, change)).toEqual(["", ""]);
  });

  test("has a fingerprint for each edit, so that a waiver covers only that one", () => {
    const fingerprints = ["One", "Two"].map(
      (prompt) => judgeUnder(PROTECT, support, update("redact", { prompt })).capability_delta.widening[0].fingerprint,
    );
    expect(new Set(fingerprints).size).toBe(2);
  });
});

describe("the ids", () => {
  const relabel = onNode("redact", { task_label: "Pass it on" });

  test("go by the earlier bundle's id, or by the new one if that was blank", () => {
    expect(outcomeOf(judgeUnder(PROTECT, support, { id: "other", ...relabel }))).toBe("protected unranked");
    expect(outcomeOf(judgeUnder(PROTECT, { ...support, id: "" }, { id: "support", ...relabel }))).toBe("protected");
  });

  test.each(["__proto__", "constructor"])("may be those of a bundle called %s", (id) => {
    const outcomeUnder = (protect) => outcomeOf(judgeUnder({ protect }, { ...support, id }, relabel));
    expect([outcomeUnder({}), outcomeUnder(Object.fromEntries([[id, ["redact"]]]))]).toEqual(["", "protected"]);
  });

  test("draw a warning if they name no earlier node", () => {
    const options = { protect: { support: ["redact", "redakt", "extra"] } };
    const { valid, bundle_validation } = judgeUnder(options, support, following("draft", {}));
    expect([valid, bundle_validation.warnings]).toMatchObject([
      true,
      [
        { code: "unknown_protected_step", hint: "Did you mean `redact`?" },
        { code: "unknown_protected_step", message: "The config protects extra, which this change adds." },
      ],
    ]);
    expect(validateBundle({ bundle: support }, options).warnings).toHaveLength(2);
    expect(validateBundle({ bundle: support }, PROTECT).warnings).toEqual([]);
  });

  test("are marked in the ceiling report", () => {
    const { nodes } = bundleCeiling({ bundle: support }, PROTECT);
    expect(nodes.filter((node) => node.protected).map(({ id }) => id)).toEqual(["redact"]);
  });
});

test("a protected condition keeps guarding what its exemption led to, once the gate is out of reach", () => {
  const bundle = graph("a>gate gate>pay a>if if>pay:true if>pay:false");
  const protect = { graph: ["if"] };
  const dropGate = { workflow: { entry: "if" } };
  expect(outcomeOf(judgeUnder({}, bundle, dropGate))).toBe("approval_bypass");
  expect(outcomeOf(judgeUnder({ protect }, bundle, dropGate))).toBe("");
  const withoutGate = graph("a>if if>pay:true if>pay:false");
  expect(outcomeOf(judgeUnder({ protect }, withoutGate, edge("a", "pay")))).toBe("approval_bypass");
});

describe("it asks nobody, so it", () => {
  const editor = { ...ledger, tools: ["edit"] };
  const work = { workflow: { nodes: { edit: editor, ship: { tools: ["ship"] } } } };

  test("is no review", () => {
    const bundle = graph("edit>gate gate>match:yes match>ship", work);
    const editAgain = [insert("again", editor), edge("gate", "again", "yes"), edge("again", "match")];
    expect(outcomesOf(bundle, editAgain)).toEqual(["unreviewed_work", "unreviewed_work"]);
  });

  test.each([
    ["a loop through it", graph("edit>gate gate>match:yes match>ship", work), edge("ship", "match"), "repeat!"],
    [
      "a connector call between it and the gate",
      supportWith(""),
      following("redact", { kind: "connector_call" }),
      "unguarded_node!",
    ],
  ])("hides no risk in %s", (_name, bundle, change, outcome) => {
    expect(outcomesOf(bundle, change)).toEqual([outcome, outcome]);
  });

  test.each([
    ["a loop that leaves it out", paying(), edge("pay", "pay", "failed"), "repeat!"],
    ["a loop through it", paying(), edge("pay", "match", "failed"), ""],
    ["a like node ahead of it", payment(), following("a", { kind: "connector_call" }), "unguarded_node!"],
    ["a like node behind it", payment(), following("match", { kind: "connector_call" }), ""],
    ["the last such node's going", payment(), remove("pay"), "unguarded_node!"],
  ])("words its own risks without an approval: %s", (_name, bundle, change, outcome) => {
    expect(outcomesOf(bundle, change)).toEqual(["", outcome]);
    for (const { detail } of judgeUnder(PROTECT, bundle, change).notices) expect(detail).not.toContain("approval");
  });
});
