import { describe, expect, test } from "vitest";
import { compareBundles } from "../../src/index.js";
import { WIDENINGS } from "../../src/schema/kinds.js";
import { expectAccepted, graph, judgeEdit, kindsOf, merge, onNode, release, widenings } from "../support/cases.js";

// Each row is a bundle and a wider one. Going from the first to the second is rejected; going back is accepted.

const limits = (id, edit) => onNode(id, { capability_policy: edit });
const approvals = (id, edit) => onNode(id, { approval_policy: edit });
const tools = (edit) => ({ policy: { tool_policy: edit } });
const settings = (edit) => ({ metadata: { patchgate: edit } });
const constraint = (arg_patterns, more) =>
  limits("edit", { tool_arg_constraints: [{ tool: "run_tests", arg_key: "target", arg_patterns, ...more }] });
const [trigger] = release.triggers;
const { edges } = release.workflow;
const priced = settings({ budgets: { max_cost_usd: 2 }, pricing: { input_per_mtok: 3, output_per_mtok: 15 } });
const backends = settings({
  tool_access: "mcp-only",
  backends: [
    { name: "strict", enforces: ["mcp-only", "web"] },
    { name: "loose", enforces: [] },
  ],
});

const PAIRS = [
  ["tool", "a new tool", {}, limits("plan", { tools: ["read_file", "search_code", "curl"] })],
  ["tool", "a pattern for a name", {}, limits("plan", { tools: ["read_*", "search_code"] })],
  ["tool", "a lifted list", limits("edit", {}), limits("edit", { tools: [] })],
  ["tool", "a bundle-wide grant of a node's tool", {}, tools({ deploy: true })],
  [
    "tool",
    "the workflow's list admits more",
    { workflow: { capability_policy: { tools: ["read_file"] } } },
    { workflow: { capability_policy: { tools: ["read_file", "deploy"] } } },
  ],
  ["tool", "a node that said no tools", limits("decline", { tools_restricted: true }), {}],
  ["tool", "a name in the manifest", {}, { tool_manifest: [{ name: "curl" }] }],
  [
    "capability",
    "one more operation",
    {},
    limits("plan", { capabilities: { workspace: ["read_text", "list", "write"] } }),
  ],
  ["capability", "every operation", {}, limits("plan", { capabilities: { workspace: [] } })],
  ["capability", "a node that said no capabilities", limits("decline", { capabilities_restricted: true }), {}],
  ["side_effect_level", "a level that another node has", {}, limits("plan", { side_effect_level: "workspace_write" })],
  ["side_effect_level", "a lifted level", {}, limits("plan", { side_effect_level: null })],
  [
    "side_effect_level",
    "the workflow's level",
    { workflow: { capability_policy: { side_effect_level: "process_exec" } } },
    {},
  ],
  ["workspace_root", "a parent folder", {}, limits("plan", { workspace_roots: ["/srv"] })],
  ["workspace_root", "a root that climbs out", {}, limits("plan", { workspace_roots: ["/srv/app/.."] })],
  ["read_only_root", "a folder to read", {}, limits("plan", { read_only_roots: ["/etc"] })],
  ["recursion_limit", "deeper", {}, limits("plan", { recursion_limit: 3 })],
  ["recursion_limit", "lifted", {}, limits("plan", { recursion_limit: null })],
  ["autonomy_tier", "a higher tier", {}, { policy: { autonomy_tier: "act_auto" } }],
  [
    "connector_scope",
    "a scope",
    {},
    { connectors: [{ ...release.connectors[0], scopes: ["issues:read", "contents:write"] }] },
  ],
  [
    "connector_scope",
    "a connector without scopes",
    {},
    { connectors: [...release.connectors, { id: "chat", provider_id: "chat" }] },
  ],
  ["command_gate", "a command", {}, { environment: { command_gates: ["make test", "make publish"] } }],
  ["command_gate", "its own worktree", {}, { environment: { worktree_policy: "new_worktree" } }],
  ["approval_required", "an entry is gone", {}, { policy: { approval_required: [] } }],
  ["tool_policy", "a denial is gone", {}, tools({ shell: null })],
  ["tool_policy", "a denial shrinks", tools({ shell: null, "sh*": "deny" }), {}],
  ["argument_constraint", "a broader pattern", {}, constraint(["u*"])],
  ["argument_constraint", "no patterns", {}, constraint([])],
  ["argument_constraint", "a constraint on fewer tools", constraint(["unit*"], { tool: "*" }), {}],
  [
    "approval_policy",
    "a denial becomes a question",
    {},
    approvals("plan", { auto_deny: [], require_approval: ["admin*"] }),
  ],
  ["approval_policy", "an approval is gone", {}, approvals("edit", { require_approval: [] })],
  ["approval_policy", "a tool approves itself", {}, approvals("edit", { auto_approve: ["write_*"] })],
  ["approval_policy", "a broader write list", {}, approvals("edit", { write_path_allowlist: ["src/*", "ci/*"] })],
  [
    "approval_policy",
    "a write list that climbs out",
    {},
    approvals("edit", { write_path_allowlist: ["src/*", "src/../ci/*"] }),
  ],
  [
    "approval_policy",
    "a second root moves the write list",
    {},
    limits("edit", { workspace_roots: ["/srv/app", "/srv/app/vendor"] }),
  ],
  ["approval_policy", "a deny rule is gone", approvals("plan", { rules: [{ deny: { path: "*.env" } }] }), {}],
  ["approval_policy", "an allow rule is new", {}, approvals("plan", { rules: [{ action: "allow", match: "*" }] })],
  [
    "approval_bypass",
    "an edge round the gate",
    {},
    { workflow: { edges: [...edges, { from: "edit", to: "deploy" }] } },
  ],
  ["approval_bypass", "on from a refusal", {}, { workflow: { edges: [...edges, { from: "decline", to: "deploy" }] } }],
  ["trigger", "a new trigger", {}, { triggers: [trigger, { id: "hook", kind: "webhook", webhook_path: "/go" }] }],
  ["trigger", "one more event", {}, { triggers: [{ ...trigger, events: [...trigger.events, "push"] }] }],
  [
    "auth_level",
    "a lower level",
    tools({ deploy: { auth_level: "admin" } }),
    tools({ deploy: { auth_level: "end_user" } }),
  ],
  ["auth_level", "a dropped level", tools({ deploy: { auth_level: "admin" } }), {}],
  ["composition", "no longer composes", tools({ deploy: { composes: true } }), {}],
  ["budget", "a higher budget", settings({ budgets: { max_steps: 5 } }), settings({ budgets: { max_steps: 6 } })],
  ["budget", "a lifted budget", settings({ budgets: { max_depth: 0 } }), {}],
  ["budget", "a lower price under one cap", priced, merge(priced, settings({ pricing: { input_per_mtok: 1 } }))],
  ["enforcement", "web access", backends, merge(backends, settings({ tool_access: "web" }))],
  ["enforcement", "an unenforcing backend", backends, merge(backends, settings({ allow_unenforced_tools: true }))],
  ["unranked", "a softer sandbox", limits("plan", { sandbox_profile: "os_hardened" }), {}],
  ["unranked", "no sandbox", {}, limits("plan", { sandbox_profile: "unrestricted" })],
  ["unranked", "external paths", {}, approvals("plan", { allow_external_paths: true })],
  ["unranked", "a higher repeat limit", approvals("plan", { repeat_limit: 2 }), approvals("plan", { repeat_limit: 3 })],
  ["unranked", "a tool in a form that names none", {}, onNode("decline", { tools: [{ function: { name: "curl" } }] })],
];

// These have no order, so both ways are rejected.
const [writeFile, runTests] = release.workflow.nodes.edit.tools;
const BOTH_WAYS = [
  [
    "tool_definition",
    "another kind",
    onNode("edit", { tools: [merge(writeFile, { policy: { kind: "read" } }), runTests] }),
  ],
  [
    "tool_definition",
    "another server",
    onNode("edit", { tools: [writeFile, { ...runTests, mcp_server: "elsewhere" }] }),
  ],
  [
    "tool_definition",
    "an annotation for a host's tool",
    limits("decline", { tool_annotations: { save: { kind: "read" } } }),
  ],
  ["tool_definition", "another effect", tools({ deploy: { effect: "read" } })],
  ["visibility", "another audience", settings({ visibility: "internal" })],
  ["unranked", "a rule that does who knows what", approvals("plan", { rules: [{ deny: "a", allow: "b" }] })],
  ["unranked", "a grant that is not plain", tools({ list_issues: { max_calls: 3 } })],
  ["unranked", "an opaque setting", settings({ opaque: { llm: { url: "elsewhere" } } })],
  ["unranked", "a command in metadata", onNode("plan", { metadata: { command_spec: "make" } })],
  ["unranked", "other reviewers", onNode("approve", { metadata: { reviewers: ["anyone"] } })],
  ["unranked", "another provider", { connectors: [{ ...release.connectors[0], provider_id: "other" }] }],
  ["unranked", "a guard on an edge", { workflow: { edges: [{ ...edges[0], when: "always" }, ...edges.slice(1)] } }],
];

const compare = (from, to) => compareBundles({ before: merge(release, from), after: merge(release, to) });

describe.each(PAIRS)("%s: %s", (kind, _name, narrow, wide) => {
  test("is rejected", () => expect(widenings(compare(narrow, wide))).toContain(kind));
  test("and its twin is accepted", () => {
    const report = compare(wide, narrow);
    expectAccepted(report);
    if (kind !== "unranked") expect(kindsOf(report.capability_delta.narrowing)).toContain(kind);
  });
});

test.each(BOTH_WAYS)("%s: %s is rejected both ways", (kind, _name, edit) => {
  expect(widenings(compare({}, edit))).toEqual([kind]);
  expect(widenings(compare(edit, {}))).toEqual([kind]);
});

// Users keep fingerprints in their configs. The stored file may gain lines, and may never change one.
test("a widening's fingerprint is the same in every release", async () => {
  const rows = [...PAIRS, ...BOTH_WAYS.map(([kind, name, edit]) => [kind, name, {}, edit])];
  const lines = rows.flatMap(([, name, narrow, wide]) =>
    compare(narrow, wide).capability_delta.widening.map(({ kind, fingerprint }) => `${fingerprint} ${kind}: ${name}\n`),
  );
  await expect(lines.join("")).toMatchFileSnapshot("stored/widenings.txt");
});

test("the rows cover every kind in the registry", () => {
  expect([...new Set([...PAIRS, ...BOTH_WAYS].map(([kind]) => kind))].sort()).toEqual(Object.keys(WIDENINGS).sort());
});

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

test("an unknown value in the earlier bundle cannot be ranked, and any other fault can be fixed", () => {
  expect(widenings(compare({ policy: { autonomy_tier: "AUTO" } }, { policy: { autonomy_tier: "shadow" } }))).toEqual([
    "unranked",
  ]);
  expect(widenings(compare(limits("plan", { side_effect_level: "read-only" }), {}))).toEqual(["unranked"]);
  expectAccepted(compare({ version: "" }, {}));
});
