import { expect, test } from "vitest";
import { compareBundles } from "../../../../src/index.js";
import { expectAccepted, graph, judgeEdit, merge, onNode, release, widenings } from "../../../support/cases.js";
import { limits, tools } from "./rules.js";

const { edges, nodes } = release.workflow;
const [writeFile, runTests] = nodes.edit.tools;
const compare = (from, to) => compareBundles({ before: merge(release, from), after: merge(release, to) });

test.each([
  ["a root with a trailing slash", limits("plan", { workspace_roots: ["/srv//app/./"] })],
  ["a deeper root", limits("plan", { workspace_roots: ["/srv/app/docs"] })],
  ["a deeper root inside the write list", limits("edit", { workspace_roots: ["/srv/app/src"] })],
  ["a constraint dropped with its tool", limits("edit", { tools: ["write_file"], tool_arg_constraints: [] })],
  ["a reworded tool", onNode("edit", { tools: [runTests, { ...writeFile, description: "Save" }] })],
  ["a grant turned into a denial", tools({ list_issues: { allowed: false, note: "retired" } })],
  ["an approval dropped with its node", { workflow: { nodes: { decline: null }, edges: edges.slice(0, 3) } }],
  ["free metadata", onNode("plan", { metadata: { owner: "platform" } })],
])("%s is accepted", (_name, edit) => expectAccepted(judgeEdit(release, edit)));

test.each([
  ["a root that only shares a prefix", ["/srv/app-secrets"]],
  ["a relative root under an absolute one", ["app"]],
  ["a root that climbs by backslashes", ["/srv/app/x\\..\\..\\etc"]],
])("%s is not inside", (_name, workspace_roots) => {
  expect(widenings(judgeEdit(release, limits("plan", { workspace_roots })))).toEqual(["workspace_root"]);
});

test("having no root covers the project and not the home folder", () => {
  const bare = graph("a>b");
  expectAccepted(judgeEdit(bare, limits("a", { workspace_roots: ["src"] })));
  for (const root of ["../other", "~/.ssh", "$HOME", "C:\\Users", "/etc"]) {
    expect(widenings(judgeEdit(bare, limits("a", { workspace_roots: [root] })))).toEqual(["workspace_root"]);
  }
});

test("a restricted flag replaces a list only where older Harn would not read it as unlimited", () => {
  expectAccepted(judgeEdit(release, limits("plan", { tools: [], tools_restricted: true })));
  const [finding] = judgeEdit(release, limits("edit", { tools: [], tools_restricted: true })).capability_delta.widening;
  expect(finding.hint).toContain("Older Harn");
  expect(widenings(judgeEdit(release, limits("plan", { capabilities: null, capabilities_restricted: true })))).toEqual([
    "capability",
  ]);
});

test("a lifted workflow limit is one finding, however many nodes inherit it", () => {
  const report = compare({ workflow: { approval_policy: { auto_deny: ["rm"] } } }, {});
  expect(report.capability_delta.widening).toMatchObject([
    { node_id: null, detail: "The workflow can now call rm without being denied." },
  ]);
});

test("an earlier bundle that is invalid can be fixed", () => expectAccepted(compare({ version: "" }, {})));

test("a sealed list of capabilities has the same hint", () => {
  const sealed = limits("plan", { capabilities: null, capabilities_restricted: true });
  expect(judgeEdit(release, sealed).capability_delta.widening[0].hint).toContain("Older Harn");
});
