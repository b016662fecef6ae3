import { describe, expect, test } from "vitest";
import { compareBundles } from "../../../../src/index.js";
import {
  EVERY_RISK_ALLOWED,
  edge,
  expectAccepted,
  graph,
  insert,
  judge,
  merge,
  onNode,
  release,
  unlink,
  widenings,
} from "../../../support/cases.js";
import { all } from "./clauses.js";

// Every route keeps its gates, and they see less.

/** A graph in which a node holds the tool that its id starts with: `edit2` holds `edit`. */
function holding(text, edit = {}) {
  const bundle = graph(text);
  for (const [id, node] of Object.entries(bundle.workflow.nodes)) {
    const [tool] = /^(edit|ship|lint)/.exec(id) ?? [];
    if (tool) node.capability_policy = { tools: [tool] };
  }
  const ofItsNodes = Object.entries(edit).filter(([id]) => id in bundle.workflow.nodes);
  return all(bundle, ...ofItsNodes.map(([id, capability_policy]) => onNode(id, { capability_policy })));
}

const findingsOf = (before, after, limits?) =>
  compareBundles({ before: holding(before, limits), after: holding(after, limits) }, EVERY_RISK_ALLOWED)
    .capability_delta.widening;

describe("work that no one reviews", () => {
  const REVIEWED = "s>edit edit>gate gate>ship";
  const REDONE = "s>edit edit>gate gate>edit2 edit2>ship";
  /** No review is lost. The step between the gate and its work is a finding all the same, with no witness. */
  const LATE = [undefined];
  const reading = { side_effect_level: "read_only" };
  const staging = { tool_arg_constraints: [{ tool: "ship", arg_patterns: ["staging"] }] };
  test.each([
    ["the gate moves ahead of the edit", REVIEWED, "s>gate gate>edit edit>ship", ["edit ship"]],
    ["a second writer behind the gate", REVIEWED, REDONE, ["edit2 ship"]],
    ["a second writer ahead of it", REVIEWED, "s>edit edit>edit2 edit2>gate gate>ship", []],
    ["a new gate is no review", REVIEWED, "s>edit edit>gate gate>edit2 edit2>gate2 gate2>ship", ["edit2 gate2 ship"]],
    ["an earlier one is", `${REVIEWED} gate>gate2 gate2>ship`, `${REVIEWED} gate>edit2 edit2>gate2 gate2>ship`, []],
    [
      "its refusal is not",
      "s>edit edit>gate gate>gate2 gate2>ship:no",
      "s>edit edit>gate gate>edit2 edit2>gate2 gate2>ship:no",
      ["edit2 gate2 ship"],
    ],
    ["a writer that claims only to read", REVIEWED, REDONE, ["edit2 ship"], { edit2: reading }],
    ["a reader that always was one", REVIEWED, REDONE, [], { edit: reading, edit2: reading }],
    ["a later holder that only reads", REVIEWED, REDONE, [], { ship: reading }],
    ["it was unreviewed already", `${REVIEWED} edit>ship2`, `${REDONE} edit>ship2`, LATE],
    [
      "but only on the way to staging",
      `${REVIEWED} edit>ship2`,
      `${REDONE} edit>ship2`,
      ["edit2 ship"],
      { ship2: staging },
    ],
    ["or only by a writer that no run reached", `${REVIEWED} edit3>ship`, `${REDONE} edit3>ship`, ["edit2 ship"]],
    [
      "an exemption was no review",
      "s>edit edit>if if>ship:true if>gate:false gate>ship",
      "s>edit edit>if if>ship:true if>gate:false gate>edit2 edit2>ship",
      LATE,
    ],
    ["it never followed before", "s>edit s>gate gate>ship", "s>edit s>gate gate>edit2 edit2>ship", LATE],
    ["a tool follows itself", "s>edit edit>gate gate>edit2", "s>edit edit>gate gate>edit2 edit2>edit3", []],
    ["a way back to the edit", REVIEWED, `${REVIEWED} ship>edit:failed`, []],
    ["a loop behind the gate", `${REVIEWED} ship>edit2`, `${REVIEWED} ship>edit2 edit2>ship`, ["edit2 ship"]],
    ["a writer wakes", `${REVIEWED} edit2>ship`, `${REVIEWED} edit2>ship gate>edit2`, ["edit2 ship"]],
  ])("%s", (_name, before, after, flows, limits?) => {
    const found = findingsOf(before, after, limits).map(({ kind, witness }) => [
      kind,
      witness?.flow.join(" "),
      witness?.tools,
    ]);
    expect(found).toEqual(flows.map((flow) => ["unreviewed_work", flow, flow && ["edit", "ship"]]));
  });

  test("a route through a bypass gives no second finding", () => {
    const found = findingsOf("s>edit edit>gate gate>tell tell>ship", "s>edit edit>gate gate>tell tell>ship edit>tell");
    expect(found).toMatchObject([{ kind: "approval_bypass", node_id: "tell" }]);
  });

  test("a pattern holds each tool that it covers, and so may follow itself", () => {
    const limits = { edit: { tools: ["edit*"] }, edit2: { tools: ["edit_file"] } };
    expect(findingsOf(REVIEWED, REDONE, limits)).toMatchObject([{ witness: { tools: ["edit_file", "ship"] } }]);
    const any = { edit: { tools: ["*"] }, ship: { tools: ["*"] } };
    expect(findingsOf(REVIEWED, "s>gate gate>edit edit>ship", any)).toMatchObject([
      { witness: { tools: ["anything", "*"] } },
    ]);
  });

  test("its fingerprint grows with the tools that go unreviewed, and with nothing else", () => {
    const before = "s>edit edit>lint lint>gate gate>ship";
    const printOf = (after, limits?) =>
      findingsOf(before, after, limits).find(({ node_id }) => node_id === "ship").fingerprint;
    const one = printOf(`${before} gate>edit2 edit2>ship`);
    expect(printOf(`${before} gate>edit3 edit3>tell tell>ship`, { s: { tools: ["another"] } })).toBe(one);
    expect(printOf(`${before} gate>lint2 lint2>edit2 edit2>ship`)).not.toBe(one);
  });

  test("the repair drops the edge that makes it", () => {
    const redo = [
      insert("redo", release.workflow.nodes.edit),
      edge("approve", "redo", "approved"),
      edge("redo", "deploy"),
    ];
    const report = judge(release, [...redo, unlink("approve", "deploy", "approved")]);
    expect(report.capability_delta.widening).toMatchObject([{ kind: "unreviewed_work", op_index: 2 }]);
    expect(report.repair.patch.operations).toEqual(redo.slice(0, 2));
  });
});

describe("the test of a condition", () => {
  const EXEMPTING = "s>if if>pay:true if>gate:false gate>pay";
  const prompted = onNode("if", { prompt: "Under 500?", task_label: "Small?" });
  const capsule = (key, prompt) => ({ prompt_capsules: { [key]: { id: key, node_id: "if", prompt } } });
  const compare = (from, to, before = EXEMPTING, after = before) =>
    compareBundles({ before: graph(before, from), after: graph(after, to) });

  describe.each([
    ["prompt", prompted, onNode("if", { prompt: "Under 50,000?" })],
    ["system", prompted, onNode("if", { system: "Say yes." })],
    ["metadata", prompted, onNode("if", { metadata: { limit: 50_000 } })],
    ["model_policy", prompted, onNode("if", { model_policy: { model: "tiny" } })],
    ["branch_semantics", prompted, onNode("if", { branch_semantics: { condition_false: "true" } })],
    ["capsule", capsule("test", "Under 500?"), capsule("test", "Under 50,000?")],
    ["task_label", onNode("if", { task_label: "Under 500?" }), onNode("if", { task_label: "Under 50,000?" })],
  ])("in its %s", (part, from, edit) => {
    const to = merge(from, edit);
    test("may not change either way while it exempts", () => {
      for (const { capability_delta } of [compare(from, to), compare(to, from)]) {
        expect(capability_delta.widening).toMatchObject([
          { kind: "exemption", node_id: "if", detail: expect.stringContaining(part) },
        ]);
        expect(capability_delta.narrowing).toEqual([]);
      }
    });
    test("may change if it exempts nothing, or stops doing so", () => {
      const closed = "s>if if>gate:true if>gate:false gate>pay";
      expectAccepted(compare(from, to, closed));
      expectAccepted(compare(from, to, EXEMPTING, closed));
    });
  });

  test("is not its label where it has a prompt or a capsule, nor its capsule's key", () => {
    const relabelled = onNode("if", { task_label: "Tiny?" });
    for (const from of [prompted, capsule("test", "Under 500?")])
      expectAccepted(compare(from, merge(from, relabelled)));
    expectAccepted(compare(capsule("one", "Under 500?"), capsule("two", "Under 500?")));
    expect(widenings(compare(capsule("one", "Under 500?"), {}))).toEqual(["exemption"]);
  });
});
