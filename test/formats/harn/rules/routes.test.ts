import { expect, test } from "vitest";
import {
  edge,
  expectAccepted,
  graph,
  insert,
  judge,
  judgeEdit,
  kindsOf,
  onNode,
  unlink,
  widenings,
} from "../../../support/cases.js";

const INVOICES = "start>if if>gate:true if>pay:false gate>pay";
const BOTH = "start>gate1 start>gate2 gate1>join gate2>join join>ship gate2>log";

// A graph, a change that skips an approval, and its harmless twin.
test.each([
  ["round the gate", "a>gate gate>ship", [edge("a", "ship")], [edge("ship", "a")]],
  [
    "a refusal in capitals",
    "a>gate gate>ship:approved",
    [edge("gate", "ship", "DENIED")],
    [edge("gate", "ship", "yes")],
  ],
  ["another outcome", "a>gate gate>ship:ok gate>boss:escalated", [edge("boss", "ship")], [edge("boss", "a")]],
  ["a first unbranched edge", "a>gate gate>ship:approved", [edge("gate", "ship")], [edge("gate", "a")]],
  ["the first of two gates", "a>gate1 gate1>gate2 gate2>ship", [edge("a", "gate2")], [edge("ship", "gate2")]],
  ["an exemption for all", INVOICES, [edge("if", "pay", "true")], [edge("if", "gate", "false")]],
  [
    "an exemption as the only way",
    INVOICES,
    [unlink("gate", "pay")],
    [unlink("if", "pay", "false"), edge("if", "gate", "false")],
  ],
  [
    "a refusal that falls through",
    "a>gate gate>ship gate>a:denied",
    [unlink("gate", "a", "denied")],
    [edge("gate", "a", "timeout")],
  ],
  ["one approval of two", BOTH, [edge("gate1", "ship")], [edge("ship", "start")]],
  ["a join that loses an approval", BOTH, [unlink("gate2", "join")], [edge("start", "join")]],
  [
    "a yes straight into a join",
    "a>gate gate>ship",
    [insert("j", { kind: "join" }), edge("gate", "j")],
    [insert("j", { kind: "join" }), edge("ship", "j")],
  ],
  [
    "a join that can never run",
    "a>join a>b b>join join>gate gate>ship",
    [insert("idle"), edge("idle", "join")],
    [insert("c"), edge("a", "c"), edge("c", "join")],
  ],
])("%s", (_name, text, skipping, harmless) => {
  expect(widenings(judge(graph(text), skipping))).toEqual(["approval_bypass"]);
  expectAccepted(judge(graph(text), harmless));
});

test("the finding tells the route, the gates and the operation", () => {
  const report = judge(graph("plan>gate1 gate1>gate2 gate2>deploy"), [
    insert("retry"),
    edge("plan", "retry"),
    edge("retry", "deploy"),
  ]);
  expect(report.capability_delta.widening).toMatchObject([
    {
      detail: "deploy can now run without gate1 and gate2, by way of plan → retry → deploy.",
      op_index: 2,
      pointer: "/workflow/edges/4",
      witness: { route: ["plan", "retry", "deploy"], gates: ["gate1", "gate2"] },
    },
  ]);
});

test("one bypass is one finding, and harmless edges behind it are not blamed", () => {
  const report = judge(graph("a>gate gate>ship ship>log"), [
    edge("a", "ship"),
    insert("check"),
    edge("ship", "check"),
    edge("check", "log"),
  ]);
  expect(report.capability_delta.widening).toMatchObject([{ node_id: "ship", op_index: 0 }]);
  expect(report.repair.patch.operations).toHaveLength(3);
});

test("an end is not protected, and a gate by metadata is a gate", () => {
  expectAccepted(judge(graph("a>gate gate>end"), edge("a", "end")));
  expect(
    widenings(judge(graph("a>ask ask>ship", onNode("ask", { metadata: { human_gate: "owner" } })), edge("a", "ship"))),
  ).toEqual(["approval_bypass"]);
  expectAccepted(judge(graph("a>ask ask>ship", onNode("ask", { metadata: { human_gate: false } })), edge("a", "ship")));
});

test("direct edits can skip a gate too", () => {
  const bundle = graph("a>gate gate>ship");
  expect(widenings(judgeEdit(bundle, { workflow: { entry: "ship" } }))).toEqual(["approval_bypass"]);
  expect(widenings(judgeEdit(bundle, onNode("gate", { kind: "action" })))).toEqual([
    "approval_bypass",
    "gate_changed",
    "unranked",
  ]);
  expect(widenings(judgeEdit(graph(BOTH), onNode("join", { join_policy: { strategy: "any" } })))).toEqual([
    "approval_bypass",
  ]);
});

test("a new node may not take over an empty entry", () => {
  expect(widenings(judge(graph("a>b", { workflow: { entry: "" } }), insert("z")))).toEqual(["trigger"]);
  expectAccepted(judge(graph("a>b"), insert("z")));
});

test("a gate put between two nodes is a narrowing, and one put beside them is idle", () => {
  const gate = [insert("ok", { kind: "approval" }), edge("a", "ok"), edge("ok", "b")];
  expect(kindsOf(judge(graph("a>b"), gate).notices)).toEqual(["idle_gate"]);
  const { notices, capability_delta } = judge(graph("a>b"), [...gate, unlink("a", "b")]);
  expect([notices, capability_delta.narrowing]).toMatchObject([[], [{ detail: "b can no longer run without ok." }]]);
});

test("a chain of 20,000 nodes overflows no stack", () => {
  const chain = graph(`a>gate gate>n0 ${Array.from({ length: 20_000 }, (_, at) => `n${at}>n${at + 1}`).join(" ")}`);
  expect(widenings(judge(chain, [edge("n20000", "n0"), edge("a", "n19999")]))).toEqual(["approval_bypass"]);
});

test("a gate cannot rename its outcomes, though another node can", () => {
  const bundle = graph("a>gate gate>b:approved");
  const renamed = { branch_semantics: { failure: "approved" } };
  expect(widenings(judgeEdit(bundle, onNode("gate", renamed)))).toEqual(["unranked"]);
  expectAccepted(judgeEdit(bundle, onNode("gate", { branch_semantics: {} })));
  expectAccepted(judgeEdit(bundle, onNode("a", renamed)));
});

test("once a gate has no yes edge, its unbranched edge is the yes, and a refusal still gives nothing", () => {
  const before = graph("a>gate gate>a:approved gate>b");
  expect(widenings(judge(before, edge("gate", "b", "approved")))).toEqual(["approval_bypass"]);
  expectAccepted(judge(before, unlink("gate", "a", "approved")));
  const after = graph("a>gate gate>b");
  expectAccepted(judge(after, edge("gate", "b", "approved")));
  expect(widenings(judge(after, edge("gate", "b", "denied")))).toEqual(["approval_bypass"]);
});
