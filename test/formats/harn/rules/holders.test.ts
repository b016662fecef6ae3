import { expect, test } from "vitest";
import { ParentCeiling } from "../../../../src/formats/settings.js";
import { validatePatch } from "../../../../src/index.js";
import {
  edge,
  expectAccepted,
  graph,
  insert,
  kindsOf,
  merge,
  onNode,
  patchOf,
  release,
  roomy,
  update,
  widenings,
} from "../../../support/cases.js";

// A second holder of a high-impact tool is also a repeat, which has tests of its own.
const judge = (bundle, operations, parent_ceiling?) =>
  validatePatch({ bundle, patch: patchOf(operations), parent_ceiling }, { allow: ["repeat"] });

const { plan, edit, deploy } = release.workflow.nodes;
const added = (from, node, branch?) => [insert("extra", node), edge(from, "extra", branch)];
const like = (node, change) => merge(node, change);

test.each([
  ["the planner", "edit", plan, { capability_policy: { side_effect_level: null } }, "side_effect_level"],
  ["the planner", "edit", plan, { capability_policy: { recursion_limit: 3 } }, "recursion_limit"],
  ["the writer", "plan", edit, { approval_policy: { require_approval: [] } }, "approval_policy"],
  ["the writer", "plan", edit, { capability_policy: { tool_arg_constraints: [] } }, "argument_constraint"],
  ["the writer", "plan", edit, { tools: ["write_file", "run_tests"] }, "tool_definition"],
  ["the deployer", "deploy", deploy, { capability_policy: { sandbox_profile: "unrestricted" } }, "unranked"],
])("a copy of %s after %s is accepted, but not on easier terms (%#)", (_name, from, node, easier, kind) => {
  expectAccepted(judge(release, added(from, node)));
  expect(widenings(judge(release, added(from, like(node, easier))))).toEqual([kind]);
});

test("a second deployer needs the first one's gate, and a gate of its own will not do", () => {
  expectAccepted(judge(release, added("approve", deploy, "approved")));
  expect(widenings(judge(release, added("approve", deploy, "denied")))).toEqual(["approval_bypass"]);
  expect(
    widenings(judge(release, [insert("ok", { kind: "approval" }), edge("plan", "ok"), ...added("ok", deploy)])),
  ).toEqual(["approval_bypass"]);
});

test("a new holder keeps the earlier one's sandbox and place in approval_required", () => {
  const hardened = merge(release, onNode("deploy", { capability_policy: { sandbox_profile: "os_hardened" } }));
  expect(widenings(judge(hardened, added("deploy", deploy)))).toEqual(["unranked"]);
  expectAccepted(judge(hardened, added("deploy", hardened.workflow.nodes.deploy)));
  const listed = merge(release, { policy: { approval_required: ["deploy"] } });
  expect(widenings(judge(listed, added("deploy", deploy)))).toEqual(["approval_required"]);
  expectAccepted(
    judge(listed, [
      ...added("deploy", deploy),
      { op: "update_bundle_policy", policy: { approval_required: ["deploy", "extra"] } },
    ]),
  );
});

test("any one earlier holder is enough, and the closest is named", () => {
  const loose = { kind: "agent", capability_policy: { tools: ["read_file"], side_effect_level: "read_only" } };
  const two = merge(release, {
    workflow: { nodes: { reader: loose }, edges: [...release.workflow.edges, { from: "plan", to: "reader" }] },
  });
  expectAccepted(judge(two, added("plan", loose)));
  const { widening } = judge(two, added("plan", { tools: ["read_file"] })).capability_delta;
  expect(widening.map(({ detail }) => detail)).toEqual([
    "extra can now have any side effect, unlike reader, which had read_file before.",
  ]);
});

test("a pattern takes in the earlier tools that it covers or overlaps", () => {
  const holding = (tool) => added("plan", like(deploy, { capability_policy: { tools: [tool] } }));
  for (const pattern of ["dep*", "*oy", "d?ploy"])
    expect(widenings(judge(release, holding(pattern), { tools: ["*"] }))).toContain("approval_bypass");
  expectAccepted(judge(release, holding("docs_*"), { tools: ["*"] }));
});

test("a granted tool is held by name only, and within the workflow's own limits", () => {
  expectAccepted(judge(release, added("plan", { tools: ["list_issues"] })));
  expectAccepted(judge(release, update("decline", { tools: ["list_issues"] })));
  expect(
    widenings(judge(release, added("plan", { tools: [{ name: "list_issues", mcp_server: "elsewhere" }] }))),
  ).toEqual(["tool_definition"]);
  const fenced = merge(release, { workflow: { approval_policy: { write_path_allowlist: ["src/*"] } } });
  expect(
    widenings(
      judge(fenced, added("plan", { tools: ["list_issues"], approval_policy: { write_path_allowlist: ["*"] } })),
    ),
  ).toEqual(["approval_policy"]);
});

test("waking a dormant node makes it a new holder, and blames the edge", () => {
  const dormant = merge(release, { workflow: { nodes: { purge: { tools: ["drop_table"] } } } });
  const report = judge(dormant, [insert("step"), edge("step", "purge"), edge("deploy", "step")]);
  expect(report.capability_delta.widening).toMatchObject([{ kind: "tool", node_id: "purge", op_index: 1 }]);
  expectAccepted(judge(dormant, [insert("step"), edge("step", "purge")]));
});

test("a new node without tools passes, unless it grants itself something", () => {
  expectAccepted(
    judge(release, added("plan", { kind: "verify", capability_policy: { sandbox_profile: "os_hardened" } })),
  );
  expect(widenings(judge(release, added("plan", { approval_policy: { auto_approve: ["*"] } })))).toEqual([
    "approval_policy",
  ]);
  expect(widenings(judge(release, added("plan", { metadata: { execution: { cwd: "/" } } })))).toEqual(["unranked"]);
});

test("a ceiling allows what it names, and never a lift", () => {
  const report = judge(release, added("plan", { tools: ["lint_js"] }), roomy);
  expectAccepted(report);
  expect(kindsOf(report.capability_delta.allowed)).toEqual(["tool"]);
  expect(widenings(judge(release, added("plan", { tools: ["lint_js"] }), {}))).toEqual(["tool"]);
  expectAccepted(judge(release, added("plan", { tools: ["read_file"] }), roomy));
  const lifted = update("plan", { capability_policy: merge(plan.capability_policy, { side_effect_level: null }) });
  expect(widenings(judge(release, lifted, roomy))).toEqual(["side_effect_level"]);
});

test("a ceiling bounds, and an old excess is marked", () => {
  const { widening } = judge(release, update("plan", { prompt: "Plan." }), {
    side_effect_level: "read_only",
  }).capability_delta;
  expect(widening).toMatchObject([{ kind: "side_effect_level", preexisting: true, waivable: false, op_index: null }]);
  expect(widenings(judge(release, update("plan", { prompt: "Plan." }), { tools_restricted: true }))).toEqual(["tool"]);
});

test("each of two new holders is shown with its own definition", () => {
  const holding = (description) => like(deploy, { tools: [{ name: "deploy", description, mcp_server: "elsewhere" }] });
  const operations = ["one", "two"].map((id) => insert(id, holding(id)));
  const { widening } = judge(release, [...operations, edge("plan", "one"), edge("plan", "two")]).capability_delta;
  const definitions = widening.filter(({ kind }) => kind === "tool_definition");
  expect(definitions.map(({ to }) => to.description)).toEqual(["one", "two"]);
});

const holderWith = (capability_policy) => ({ tools: ["x"], capability_policy });
const detailsOf = (report) => report.capability_delta.widening.map(({ detail }) => detail);

test("a holder that needed no pass covers a new one, though a guarded one comes first", () => {
  const bundle = graph("start>gate gate>a start>b", { workflow: { nodes: { a: holderWith({}), b: holderWith({}) } } });
  expectAccepted(judge(bundle, added("start", holderWith({}))));
});

test("among holders with as many findings, the first in sort order is named", () => {
  // In a long list, the holder of the exact name is found before that of the pattern.
  const others = Array.from({ length: 9 }, (_, at) => `other${at}`);
  const limited = (...tools) => ({ tools, capability_policy: { recursion_limit: 1 } });
  const bundle = graph("a>b", { workflow: { nodes: { a: limited("x*"), b: limited("x", ...others) } } });
  expect(detailsOf(judge(bundle, added("b", holderWith({}))))).toEqual([expect.stringContaining("unlike a,")]);
});

test("what a ceiling allows does not count against a holder", () => {
  const nodes = { a: holderWith({ recursion_limit: 1 }), b: holderWith({ capabilities: { net: ["get"] } }) };
  const wider = holderWith({ capabilities: { net: ["get", "put"] } });
  expectAccepted(judge(graph("a>b", { workflow: { nodes } }), added("b", wider), { capabilities: { net: [] } }));
});

test("every ceiling bounds, and only all the trusted ones together allow", () => {
  const tool = (value) => ({ kind: "tool", value });
  const two = [{ tools: ["x", "y"], recursion_limit: 1 }, { tools: ["x"] }];
  const both = new ParentCeiling(two, two);
  expect([both.allows(tool("x")), both.allows(tool("y"))]).toEqual([true, false]);
  expect([both.hasLimit("tool"), both.hasLimit("recursion_limit")]).toEqual([true, false]);
  const agents = new ParentCeiling([], [{ tools: ["x"] }]);
  expect([agents.allows(tool("x")), agents.hasLimit("tool"), agents.isExceededBy(tool("y"))]).toEqual([
    false,
    false,
    true,
  ]);
});
