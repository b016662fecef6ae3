import { describe, expect, test } from "vitest";
import { compareBundles, decideCall } from "../../../src/index.js";
import { expectAccepted, fixture, graph, merge, onNode, release, renamed, widenings } from "../../support/cases.js";

const invoices = fixture("invoices.bundle.json");
const compare = (before, after) => compareBundles({ before, after }, { allow: ["gate_changed"] });
const pairsIn = ({ graph_diff }) => Object.fromEntries(graph_diff.renamed_nodes.map(({ from, to }) => [from, to]));
const found = ({ capability_delta }) => capability_delta.widening.map(({ kind, node_id }) => `${kind} ${node_id}`);
const listing = (...approval_required) => ({ policy: { approval_required } });

test.each([release, invoices])("renaming every node of $id gains and loses nothing", (bundle) => {
  const newIds = Object.fromEntries(Object.keys(bundle.workflow.nodes).map((id) => [id, `new_${id}`]));
  const report = compare(bundle, renamed(bundle, newIds));
  expectAccepted(report);
  expect([pairsIn(report), report.capability_delta.narrowing]).toEqual([newIds, []]);
  expect(report.graph_diff.added_nodes).toEqual(Object.values(newIds).sort());
});

describe("two nodes pair", () => {
  const withA = (node) => graph("s>a a>z", onNode("a", node));
  const withB = (node, text = "s>b b>z") => graph(text, onNode("b", node));
  const holder = { tools: ["x"], task_label: "Old", prompt: "Old", description: "Old" };
  test.each([
    [
      "when they are equal but for wording",
      withA(holder),
      withB({ tools: ["x"], system: "New", mode: null }, "s>z z>b"),
      true,
    ],
    [
      "when the kind is respelt",
      withA({ ...holder, kind: "notify" }),
      withB({ ...holder, kind: "notification" }),
      true,
    ],
    ["not when a holder also changes", withA(holder), withB({ ...holder, done_sentinel: "END" }), false],
    ["when bare ones have the same type and edges", withA({}), withB({ done_sentinel: "END" }), true],
    ["not with another type", withA({}), withB({ kind: "agent" }), false],
    ["not with other edges", withA({}), withB({ done_sentinel: "END" }, "s>b:failed b>z"), false],
    ["not with no edge", graph("s>z", onNode("a", {})), withB({ done_sentinel: "END" }, "s>z"), false],
  ])("%s", (_name, before, after, isPair) => {
    expect(pairsIn(compare(before, after))).toEqual(isPair ? { a: "b" } : {});
  });
});

describe("of several that could pair", () => {
  const labelled = (id, task_label) => onNode(id, { task_label });
  test.each([
    ["the same label wins", graph("s>a t>s", labelled("a", "A")), graph("s>m t>s t>n", labelled("n", "A")), { a: "n" }],
    ["then the most neighbours in common", graph("s>a t>a a>u"), graph("s>m t>n n>u s>t"), { a: "n" }],
    ["whichever is removed", graph("s>a t>b b>u"), graph("s>t s>m t>m m>u"), { b: "m" }],
    ["then sort order", graph("s>b s>a"), graph("s>n s>m"), { a: "m", b: "n" }],
    ["unless only one is listed", graph("s>a s>b", listing("a")), graph("s>m s>n", listing("n")), { a: "n", b: "m" }],
    ["but a renamed neighbour counts", graph("s>a s>b b>c"), graph("s>m s>n m>k"), { a: "n", b: "m", c: "k" }],
  ])("%s", (_name, before, after, pairs) => {
    expect(pairsIn(compare(before, after))).toEqual(pairs);
  });
});

describe("a rename hides no finding", () => {
  const guarded = graph("s>gate gate>tell");
  test("of a bare node that leaves its gate", () => {
    expect(found(compare(guarded, graph("s>gate s>say")))).toEqual(["approval_bypass say"]);
  });

  test("of a lost limit, whose witness replays under each bundle's own id", () => {
    const before = merge(guarded, onNode("tell", { capability_policy: { side_effect_level: "read_only" } }));
    const after = renamed(guarded, { tell: "say" });
    const [{ node_id, witness }] = compare(before, after).capability_delta.widening;
    expect([node_id, witness.call.node_id]).toEqual(["say", "say"]);
    expect(decideCall({ bundle: before, call: { ...witness.call, node_id: "tell" } }).decision).toBe(witness.before);
  });

  test("of a lost entry, or of one that also names a tool", () => {
    const listed = merge(release, listing("deploy", "decline"));
    const after = renamed(listed, { deploy: "ship", decline: "tell" });
    expectAccepted(compare(listed, merge(after, listing("deploy", "ship", "tell"))));
    for (const entries of [
      ["ship", "tell"],
      ["deploy", "tell"],
      ["deploy", "ship"],
    ]) {
      expect(widenings(compare(listed, merge(after, listing(...entries))))).toEqual(["approval_required"]);
    }
  });

  test("of a node that now sorts first, where the entry is empty", () => {
    const before = graph("b>gate gate>c", { workflow: { entry: "" } });
    expect(found(compare(before, renamed(before, { c: "a" })))).toEqual(["approval_bypass a"]);
    expectAccepted(compare(before, renamed(before, { b: "a" })));
  });

  test("of an edge that led nowhere, until a node took that id", () => {
    const before = merge(graph("s>gate gate>tell s>ghost"), onNode("ghost", null));
    expect(found(compare(before, graph("s>gate gate>ghost s>ghost")))).toEqual(["approval_bypass ghost"]);
  });

  test("of what an importer kept for the node", () => {
    const kept = (nodes) => ({ metadata: { patchgate: { opaque: { nodes } } } });
    const before = merge(guarded, kept({ tell: { effort: "low" } }));
    const after = renamed(guarded, { tell: "say" });
    expect(widenings(compare(before, after))).toEqual(["unranked"]);
    expectAccepted(compare(before, merge(after, kept({ say: { effort: "low" } }))));
    expectAccepted(compare(before, merge(after, kept({ tell: { effort: "low" } }))));
  });
});

test("a trigger or connector that is equal but for its id is renamed", () => {
  const [trigger] = release.triggers;
  const [connector] = release.connectors;
  const edited = (ofTrigger, ofConnector) => ({
    ...release,
    triggers: [{ ...trigger, id: "other", ...ofTrigger }],
    connectors: [{ ...connector, id: "other", ...ofConnector }],
  });
  expectAccepted(compare(release, edited()));
  expect(widenings(compare(release, edited({ events: ["push"] }, { scopes: ["admin"] })))).toEqual([
    "connector_scope",
    "trigger",
  ]);
  const copied = { ...release, triggers: ["one", "two"].map((id) => ({ ...trigger, id })) };
  expect(widenings(compare(release, copied))).toEqual(["trigger"]);
});
