import { describe, expect, test } from "vitest";
import { compareBundles } from "../../src/index.js";
import { ONE_FIELD_HINT } from "../../src/schema/kinds.js";
import { show } from "../../src/util/text.js";
import {
  edge,
  fixture,
  graph,
  insert,
  judge,
  judgeEdit,
  onNode,
  policy,
  release,
  remove,
  rename,
  update,
} from "../support/cases.js";

const invoices = fixture("invoices.bundle.json");
const firstOf = (report) => report.capability_delta.widening[0];

describe("a route", () => {
  test("names each branch out of a gate or a condition, and no other", () => {
    const before = graph("s>if:done if>gate:true if>end:false gate>pay:approved gate>tell:denied");
    expect(firstOf(judge(before, edge("tell", "pay", "done"))).detail).toBe(
      "pay can now run without gate, by way of s → if → gate on true → tell on denied → pay.",
    );
  });

  test("keeps its branches when it is cut short", () => {
    const before = graph("s>a a>b b>gate gate>c:denied c>d d>e e>f f>g g>h gate>pay:approved");
    expect(firstOf(judge(before, edge("h", "pay"))).detail).toContain(
      "s → … → gate → c on denied → … → f → g → h → pay.",
    );
  });

  test("takes the new edge also to a node whose exemption that edge ends", () => {
    const before = graph("s>gate gate>a a>b", { triggers: [{ id: "again", kind: "manual", node_id: "b" }] });
    expect(judge(before, edge("s", "a")).capability_delta.widening).toMatchObject([
      { op_index: 0, witness: { route: ["s", "a"] } },
      { op_index: 0, witness: { route: ["s", "a", "b"] } },
    ]);
  });

  test("takes the new edge, though an exemption goes round the same gate", () => {
    const { entry } = invoices.workflow;
    const report = judge(invoices, [update("pay", { prompt: "Pay." }), edge(entry, "pay")]);
    expect(firstOf(report)).toMatchObject({ op_index: 1, witness: { route: [entry, "pay"] } });
  });
});

test("a bypass's hint says when it leaves nothing to protect", () => {
  expect(firstOf(judge(release, edge("edit", "deploy"))).hint).toMatch(/later routes to it will pass/);
  expect(firstOf(judge(graph("s>gate gate>a a>gate2 gate2>b"), edge("a", "b"))).hint).not.toMatch(/later/);
});

test("a name that only confines is a first mention, and one that gives is not", () => {
  const capabilities = { net: ["get"] };
  expect(firstOf(judge(release, update("decline", { capability_policy: { capabilities } }))).detail).toBe(
    "A limit of decline is the bundle's first mention of the capability net.get, and to name a thing is to ask for it.",
  );
  const gaining = judgeEdit(release, onNode("plan", { capability_policy: { capabilities } }));
  expect(firstOf(gaining).detail).toBe("plan can now use the capability net.get.");
});

test("a limit that a new holder exceeds is named with the tool", () => {
  const fenced = graph("a>b", {
    workflow: { capability_policy: { capabilities: { net: ["get"] } } },
    policy: { tool_policy: { curl: true } },
  });
  const holder = { tools: ["curl"], capability_policy: { capabilities: { net: [] } } };
  expect(firstOf(judge(fenced, insert("c", holder))).detail).toContain("while it has curl");
  const unboxed = { ...release.workflow.nodes.deploy, approval_policy: { allow_external_paths: true } };
  expect(firstOf(judge(release, [insert("c", unboxed), edge("deploy", "c")])).detail).toContain(
    "which newly has deploy",
  );
});

test.each([
  [{ approval_required: [] }, "approval_required: put back the entry github.merge"],
  [{ tool_policy: { list_issues: true } }, "tool_policy: put back shell: false"],
])("only an update's finding speaks of updates (%j)", (fields, hint) => {
  expect(firstOf(judge(release, policy(fields))).hint).toBe(`${ONE_FIELD_HINT} An update replaces the whole ${hint}.`);
  const after = { ...release, policy: { ...release.policy, ...fields } };
  expect(firstOf(compareBundles({ before: release, after })).hint).toMatch(/^Put back/);
});

test.each([
  ["r\u0435ad_file", "r\\u0435ad_file"],
  ["\u0441\u043e\u0440\u0443_file", "\\u0441\\u043e\\u0440\\u0443_file"],
  ["\u03bf\u043a", "\\u03bf\\u043a"],
  [["x", "r\u0435ad"], '["x","r\\u0435ad"]'],
  ["поиск_2", "поиск_2"],
  ["承認するノード", "承認するノード"],
  ["café", "café"],
  ["обʼєкт", "обʼєкт"],
  ["run поиск", '"run поиск"'],
])("the name %j is shown as %s", (name, shown) => {
  expect(show(name)).toBe(shown);
});

test("a fingerprint does not depend on how a name is shown", () => {
  const { notices } = judge(graph("a>r\u0435ad"), update("r\u0435ad", { prompt: "Go." }));
  expect(notices).toMatchObject([
    { detail: "The prompt of r\\u0435ad is new.", fingerprint: "ca7ee335f03a7a9db0d3b4cfbf60fefa" },
  ]);
});

describe("holders", () => {
  const holdersIn = (report) =>
    report.capability_delta.holders.map(({ node_id, change, tool }) => `${node_id} ${change} ${tool}`);
  const asleep = graph("a>b", onNode("c", { tools: ["x"] }));
  test.each([
    [
      "a copy and a removal",
      release,
      [
        insert("again", release.workflow.nodes.deploy),
        edge("deploy", "again"),
        remove("edit"),
        edge("plan", "approve"),
      ],
      ["again gained deploy", "edit lost run_tests", "edit lost write_file"],
    ],
    ["a node that wakes", asleep, [edge("a", "c")], ["c gained x"]],
    [
      "a pattern",
      graph("a>b", onNode("a", { tools: ["read_file"] })),
      [update("b", { tools: ["read_*"] })],
      ["b gained read_*", "b gained read_file"],
    ],
    ["a rename", release, [rename("edit", "fix")], []],
    ["a patch that fails", release, [remove("deploy"), remove("ghost")], []],
  ])("of %s", (_name, bundle, operations, expected) => {
    expect(holdersIn(judge(bundle, operations))).toEqual(expected);
  });
});
