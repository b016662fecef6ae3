import { expect, test } from "vitest";
import { compareBundles } from "../../../../src/index.js";
import { edge, graph, insert, judge, kindsOf, merge, onNode } from "../../../support/cases.js";

// Odd graphs, each of which needs one condition of the route check that random graphs seldom reach.

const aimedAt = (node_id) => ({ triggers: [{ id: "again", kind: "manual", node_id }] });
const needing = (id, min_completed) => onNode(id, { join_policy: { min_completed } });
const enteredAt = (entry) => ({ workflow: { entry } });
/** The same bundle with other edges, and with any nodes that they add. */
const rewired = (text) => (bundle) =>
  merge(merge(bundle, { workflow: graph(text).workflow }), enteredAt(bundle.workflow.entry));
const edited = (edit) => (bundle) => merge(bundle, edit);

// A name, a bundle, a change to it, and each bypass as "node without gates".
const CORNERS = [
  ["a trigger stops being an exemption", graph("gate>a a>b", aimedAt("b")), rewired("gate>a"), ["b without gate"]],
  [
    "a trigger stops being an exemption, since its condition is gone",
    graph("gate>end gate>b gate>if if>b:true b>gate if>end:false", aimedAt("if")),
    edited(onNode("if", { kind: "action" })),
    ["b without gate"],
  ],
  ["a trigger at a last node", graph("a>gate gate>b", aimedAt("b")), rewired("a>gate gate>b a>b"), ["b without gate"]],
  [
    "the entry moves behind a gate",
    graph("gate1>if:denied gate1>gate2 if>if:false if>gate2:true"),
    edited(enteredAt("gate2")),
    ["gate2 without gate1"],
  ],
  [
    "a join that never ran wakes a way round",
    graph("if1>join:false join>if2 join>gate1 if2>gate2:false gate2>gate1 join>join if1>if2:true"),
    rewired("if1>join:false join>if2 join>gate1 if2>gate2:false gate2>gate1 if1>if2:true"),
    ["gate1 without gate2"],
  ],
  [
    "a gate that is passed on the way is not named",
    graph("gate1>gate2:escalated gate2>a gate1>b:escalated gate1>b gate2>b"),
    rewired("gate1>gate2:escalated gate2>a gate1>b:escalated gate1>b gate2>b b>a"),
    ["a without gate2"],
  ],
  [
    "a loop behind two gates",
    graph("gate1>gate2:approved gate2>a:approved a>if a>gate2 gate1>gate2 a>gate1 if>a:true"),
    rewired("gate1>gate2:approved gate2>a:approved a>if a>gate2 gate1>gate2 a>gate1 if>a:true gate1>a"),
    ["a without gate1,gate2"],
  ],
  [
    "two nodes skip one pass",
    graph("gate>a gate>b:escalated a>c"),
    rewired("gate>a gate>b:escalated a>c b>c b>a"),
    ["a without gate", "c without gate"],
  ],
  [
    "a lost outcome falls only to unbranched edges",
    graph("gate>a:escalated gate>b gate>a:approved"),
    rewired("gate>b gate>a:approved"),
    ["b without gate"],
  ],
  [
    "the join that waits is named, not what is behind it",
    graph("a>gate a>join a>join join>gate", needing("join", 2)),
    rewired("a>join join>gate"),
    ["join without "],
  ],
  [
    "a join that is not entered anew",
    graph(
      "gate1>gate2:escalated join1>a gate2>join2:escalated gate2>a join2>join1 gate2>join1 join1>join1",
      merge(needing("join1", 2), needing("join2", 1)),
    ),
    rewired(
      "gate1>gate2:escalated join1>a gate2>join2:escalated gate2>a join2>join1 gate2>join1 join1>join1 join1>join2",
    ),
    [],
  ],
  [
    "a join loses an input",
    graph("gate>if gate>join if>if:false join>if if>join:true"),
    rewired("gate>join"),
    ["join without gate"],
  ],
  [
    "the entry moves into a loop through a join",
    graph("gate>join join>if if>join:false if>if:true", aimedAt("join")),
    edited(enteredAt("if")),
    ["if without gate", "join without gate", "join without gate"],
  ],
  [
    "a trigger's exemption stands for the nearest gate",
    graph("gate1>a a>gate2 gate2>b b>gate3 gate3>gate1", aimedAt("b")),
    rewired("gate1>a a>gate2 gate2>b b>gate3 gate3>gate1 gate2>b:denied"),
    ["b without gate2"],
  ],
  [
    "a refusal makes no exemption",
    graph(
      "gate1>gate2 gate2>if1:approved gate2>a:denied a>if2 if2>b:true if2>gate2:true b>a if1>if2:true if1>if2:false if2>gate2:false",
      aimedAt("gate2"),
    ),
    rewired(
      "gate2>if1:approved gate2>a:denied a>if2 if2>b:true if2>gate2:true b>a if1>if2:true if1>if2:false if2>gate2:false",
    ),
    ["b without gate1", "gate2 without gate1,gate2"],
  ],
  [
    "nodes behind one gate need other passes",
    graph("end>gate a>b gate>c:escalated gate>b c>a gate>a"),
    edited(merge(enteredAt("a"), aimedAt("c"))),
    ["a without gate", "c without gate"],
  ],
  [
    "a gate is not named as its own guard",
    graph(
      "if1>gate1:true if1>gate2:false gate2>gate3:approved a>if2 a>if1 if2>gate1:true gate3>if2:escalated if2>gate3:false gate2>gate4 gate4>a",
      aimedAt("gate2"),
    ),
    rewired(
      "if1>gate1:true if1>gate2:false a>if2 a>if1 if2>gate1:true gate3>if2:escalated if2>gate3:false gate2>gate4 gate4>a",
    ),
    ["gate3 without gate2"],
  ],
  [
    "a join that a trigger starts",
    graph("gate>a a>join a>join join>gate a>join", merge(needing("join", 2), aimedAt("join"))),
    rewired("gate>a a>join a>join join>gate a>join gate>join"),
    ["join without gate"],
  ],
  [
    "a trigger's exemption may enter a join",
    graph("if>a:true if>gate:false gate>join:approved a>join join>b", merge(needing("join", 2), aimedAt("a"))),
    edited(aimedAt("join")),
    ["join without gate"],
  ],
];

const bypassesOf = (before, change) =>
  compareBundles({ before, after: change(before) }).capability_delta.widening.filter(
    ({ kind }) => kind === "approval_bypass",
  );

test.each(CORNERS)("%s", (_name, before, change, expected) => {
  const found = bypassesOf(before, change).map(({ node_id, witness }) => `${node_id} without ${witness?.gates ?? ""}`);
  expect(found).toEqual(expected);
});

// As in the other stored files, a fingerprint may never change.
test("each has its stored place, route and fingerprint", async () => {
  const lines = CORNERS.flatMap(([name, before, change]) =>
    bypassesOf(before, change).map(
      ({ fingerprint, pointer, witness }) => `${fingerprint} ${pointer} [${witness?.route ?? ""}]: ${name}\n`,
    ),
  );
  await expect(lines.join("")).toMatchFileSnapshot("stored/routes.txt");
});

test("a gate's first unbranched edge gives no pass, so what it leads to is unguarded", () => {
  const report = judge(graph("end>gate gate>a:escalated"), [insert("b", { kind: "action" }), edge("gate", "b")]);
  expect(kindsOf(report.capability_delta.widening)).toEqual(["unguarded_node"]);
});

test("an old edge that gives a pass may enter a join", () => {
  const bundle = graph("if>a:true if>gate:false gate>join:approved a>join join>b", needing("join", 1));
  expect(bypassesOf(bundle, edited(aimedAt("join"))).map(({ detail }) => detail)).toEqual([
    expect.stringContaining("join can now run"),
  ]);
});

test.each([
  ["from behind every gate", "b2>c c>join", []],
  ["from before every gate", "a>c c>join", ["a,c,join", "a,c,join"]],
])("a join that needs two of three inputs gets another %s", (_name, input, routes) => {
  const edges = "a>gate1 gate1>b1 b1>gate2 gate2>b2 b1>join b2>join a>join";
  const bundle = graph(edges, needing("join", 2));
  expect(bypassesOf(bundle, rewired(`${edges} ${input}`)).map(({ witness }) => `${witness.route}`)).toEqual(routes);
});
