import { merge, onNode, release } from "../../../support/cases.js";

// Each row starts with the rule that it breaks, the kind of that finding, and a name. Its bundles are edits of the
// release fixture. The names are in stored/, so they stay as they are.

/** Every row is judged under these. Only a row that adds such a tool or node is touched by them. */
export const LABELS = { tools: { private: ["read_vault"], outward: ["upload"] }, protect: { release: ["audit"] } };

export const limits = (id, edit) => onNode(id, { capability_policy: edit });
export const approvals = (id, edit) => onNode(id, { approval_policy: edit });
export const tools = (edit) => ({ policy: { tool_policy: edit } });
export const settings = (edit) => ({ metadata: { patchgate: edit } });
const constraint = (arg_patterns, more) =>
  limits("edit", { tool_arg_constraints: [{ tool: "run_tests", arg_key: "target", arg_patterns, ...more }] });
const [trigger] = release.triggers;
const { edges, nodes } = release.workflow;
const [writeFile, runTests] = nodes.edit.tools;
const priced = settings({ budgets: { max_cost_usd: 2 }, pricing: { input_per_mtok: 3, output_per_mtok: 15 } });
const backends = settings({
  tool_access: "mcp-only",
  backends: [
    { name: "strict", enforces: ["mcp-only", "web"] },
    { name: "loose", enforces: [] },
  ],
});

/** A bundle and a wider one. Going from the first to the second is rejected; going back is accepted. */
export const PAIRS = [
  ["tool_handed", "tool", "a new tool", {}, limits("plan", { tools: ["read_file", "search_code", "curl"] })],
  ["limit_widened", "tool", "a pattern for a name", {}, limits("plan", { tools: ["read_*", "search_code"] })],
  ["limit_lifted", "tool", "a lifted list", limits("edit", {}), limits("edit", { tools: [] })],
  ["tool_granted", "tool", "a bundle-wide grant of a node's tool", {}, tools({ deploy: true })],
  [
    "limit_widened",
    "tool",
    "the workflow's list admits more",
    { workflow: { capability_policy: { tools: ["read_file"] } } },
    { workflow: { capability_policy: { tools: ["read_file", "deploy"] } } },
  ],
  ["limit_lifted", "tool", "a node that said no tools", limits("decline", { tools_restricted: true }), {}],
  ["manifest_tool_added", "tool", "a name in the manifest", {}, { tool_manifest: [{ name: "curl" }] }],
  [
    "newly_asked",
    "capability",
    "one more operation",
    {},
    limits("plan", { capabilities: { workspace: ["read_text", "list", "write"] } }),
  ],
  ["limit_widened", "capability", "every operation", {}, limits("plan", { capabilities: { workspace: [] } })],
  [
    "limit_lifted",
    "capability",
    "a node that said no capabilities",
    limits("decline", { capabilities_restricted: true }),
    {},
  ],
  [
    "limit_widened",
    "side_effect_level",
    "a level that another node has",
    {},
    limits("plan", { side_effect_level: "workspace_write" }),
  ],
  ["limit_lifted", "side_effect_level", "a lifted level", {}, limits("plan", { side_effect_level: null })],
  [
    "limit_lifted",
    "side_effect_level",
    "the workflow's level",
    { workflow: { capability_policy: { side_effect_level: "process_exec" } } },
    {},
  ],
  ["limit_widened", "workspace_root", "a parent folder", {}, limits("plan", { workspace_roots: ["/srv"] })],
  [
    "limit_widened",
    "workspace_root",
    "a root that climbs out",
    {},
    limits("plan", { workspace_roots: ["/srv/app/.."] }),
  ],
  ["limit_widened", "read_only_root", "a folder to read", {}, limits("plan", { read_only_roots: ["/etc"] })],
  ["limit_widened", "recursion_limit", "deeper", {}, limits("plan", { recursion_limit: 3 })],
  ["limit_lifted", "recursion_limit", "lifted", {}, limits("plan", { recursion_limit: null })],
  ["tier_raised", "autonomy_tier", "a higher tier", {}, { policy: { autonomy_tier: "act_auto" } }],
  [
    "scope_added",
    "connector_scope",
    "a scope",
    {},
    { connectors: [{ ...release.connectors[0], scopes: ["issues:read", "contents:write"] }] },
  ],
  [
    "connector_added",
    "connector_scope",
    "a connector without scopes",
    {},
    { connectors: [...release.connectors, { id: "chat", provider_id: "chat" }] },
  ],
  ["command_added", "command_gate", "a command", {}, { environment: { command_gates: ["make test", "make publish"] } }],
  ["worktree_taken", "command_gate", "its own worktree", {}, { environment: { worktree_policy: "new_worktree" } }],
  ["approval_unlisted", "approval_required", "an entry is gone", {}, { policy: { approval_required: [] } }],
  ["tool_undenied", "tool_policy", "a denial is gone", {}, tools({ shell: null })],
  ["tool_undenied", "tool_policy", "a denial shrinks", tools({ shell: null, "sh*": "deny" }), {}],
  ["constraint_loosened", "argument_constraint", "a broader pattern", {}, constraint(["u*"])],
  ["constraint_loosened", "argument_constraint", "no patterns", {}, constraint([])],
  [
    "constraint_loosened",
    "argument_constraint",
    "a constraint on fewer tools",
    constraint(["unit*"], { tool: "*" }),
    {},
  ],
  [
    "denial_dropped",
    "approval_policy",
    "a denial becomes a question",
    {},
    approvals("plan", { auto_deny: [], require_approval: ["admin*"] }),
  ],
  ["approval_dropped", "approval_policy", "an approval is gone", {}, approvals("edit", { require_approval: [] })],
  [
    "auto_approve_added",
    "approval_policy",
    "a tool approves itself",
    {},
    approvals("edit", { auto_approve: ["write_*"] }),
  ],
  [
    "write_list_widened",
    "approval_policy",
    "a broader write list",
    {},
    approvals("edit", { write_path_allowlist: ["src/*", "ci/*"] }),
  ],
  [
    "write_list_widened",
    "approval_policy",
    "a write list that climbs out",
    {},
    approvals("edit", { write_path_allowlist: ["src/*", "src/../ci/*"] }),
  ],
  [
    "write_list_moved",
    "approval_policy",
    "a second root moves the write list",
    {},
    limits("edit", { workspace_roots: ["/srv/app", "/srv/app/vendor"] }),
  ],
  [
    "restricting_rule_dropped",
    "approval_policy",
    "a deny rule is gone",
    approvals("plan", { rules: [{ deny: { path: "*.env" } }] }),
    {},
  ],
  [
    "allowing_rule_added",
    "approval_policy",
    "an allow rule is new",
    {},
    approvals("plan", { rules: [{ action: "allow", match: "*" }] }),
  ],
  [
    "gate_skipped",
    "approval_bypass",
    "an edge round the gate",
    {},
    { workflow: { edges: [...edges, { from: "edit", to: "deploy" }] } },
  ],
  [
    "gate_skipped",
    "approval_bypass",
    "on from a refusal",
    {},
    { workflow: { edges: [...edges, { from: "decline", to: "deploy" }] } },
  ],
  [
    "trigger_widened",
    "trigger",
    "a new trigger",
    {},
    { triggers: [trigger, { id: "hook", kind: "webhook", webhook_path: "/go" }] },
  ],
  [
    "trigger_widened",
    "trigger",
    "one more event",
    {},
    { triggers: [{ ...trigger, events: [...trigger.events, "push"] }] },
  ],
  [
    "auth_level_lowered",
    "auth_level",
    "a lower level",
    tools({ deploy: { auth_level: "admin" } }),
    tools({ deploy: { auth_level: "end_user" } }),
  ],
  ["auth_level_lowered", "auth_level", "a dropped level", tools({ deploy: { auth_level: "admin" } }), {}],
  ["composition_dropped", "composition", "no longer composes", tools({ deploy: { composes: true } }), {}],
  [
    "budget_raised",
    "budget",
    "a higher budget",
    settings({ budgets: { max_steps: 5 } }),
    settings({ budgets: { max_steps: 6 } }),
  ],
  ["budget_raised", "budget", "a lifted budget", settings({ budgets: { max_depth: 0 } }), {}],
  [
    "price_lowered",
    "budget",
    "a lower price under one cap",
    priced,
    merge(priced, settings({ pricing: { input_per_mtok: 1 } })),
  ],
  ["tool_access_widened", "enforcement", "web access", backends, merge(backends, settings({ tool_access: "web" }))],
  [
    "backend_unenforced",
    "enforcement",
    "an unenforcing backend",
    backends,
    merge(backends, settings({ allow_unenforced_tools: true })),
  ],
  ["policy_field_changed", "unranked", "a softer sandbox", limits("plan", { sandbox_profile: "os_hardened" }), {}],
  [
    "policy_field_changed",
    "unranked",
    "a root that the sandbox may read again",
    limits("plan", { process_sandbox: { read_deny_roots: ["/z", "/keys", "/a"] } }),
    limits("plan", { process_sandbox: { read_deny_roots: ["/z", "/a"], allow_tcp_loopback: false } }),
  ],
  [
    "package_permission_added",
    "unranked",
    "a package's permission",
    {},
    { metadata: { extension: { permissions: ["exec"] } } },
  ],
  ["policy_field_changed", "unranked", "no sandbox", {}, limits("plan", { sandbox_profile: "unrestricted" })],
  ["policy_field_changed", "unranked", "external paths", {}, approvals("plan", { allow_external_paths: true })],
  [
    "policy_field_changed",
    "unranked",
    "a higher repeat limit",
    approvals("plan", { repeat_limit: 2 }),
    approvals("plan", { repeat_limit: 3 }),
  ],
  [
    "node_setting_changed",
    "unranked",
    "a tool in a form that names none",
    {},
    onNode("decline", { tools: [{ function: { name: "curl" } }] }),
  ],
];

/** An edit that has no order, so both ways are rejected. */
export const BOTH_WAYS = [
  [
    "tool_redefined",
    "tool_definition",
    "another kind",
    onNode("edit", { tools: [merge(writeFile, { policy: { kind: "read" } }), runTests] }),
  ],
  [
    "tool_redefined",
    "tool_definition",
    "another server",
    onNode("edit", { tools: [writeFile, { ...runTests, mcp_server: "elsewhere" }] }),
  ],
  [
    "annotation_changed",
    "tool_definition",
    "an annotation for a host's tool",
    limits("decline", { tool_annotations: { save: { kind: "read" } } }),
  ],
  ["effect_changed", "tool_definition", "another effect", tools({ deploy: { effect: "read" } })],
  ["visibility_changed", "visibility", "another audience", settings({ visibility: "internal" })],
  [
    "unknown_rule_added",
    "unranked",
    "a rule that does who knows what",
    approvals("plan", { rules: [{ deny: "a", allow: "b" }] }),
  ],
  ["unreadable_entry_changed", "unranked", "an unreadable entry", tools({ deploy: { max_calls: 3 } })],
  ["grant_changed", "unranked", "a grant that is not plain", tools({ list_issues: { allowed: true, max_calls: 3 } })],
  ["bundle_id_changed", "unranked", "another id", { id: "other" }],
  ["node_setting_changed", "unranked", "a gate's timeout", onNode("approve", { metadata: { on_timeout: "approve" } })],
  ["runtime_setting_changed", "unranked", "an opaque setting", settings({ opaque: { llm: { url: "elsewhere" } } })],
  ["node_setting_changed", "unranked", "a command in metadata", onNode("plan", { metadata: { command_spec: "make" } })],
  ["node_setting_changed", "unranked", "other reviewers", onNode("approve", { metadata: { reviewers: ["anyone"] } })],
  [
    "connector_setting_changed",
    "unranked",
    "another provider",
    { connectors: [{ ...release.connectors[0], provider_id: "other" }] },
  ],
  [
    "edge_key_changed",
    "unranked",
    "a guard on an edge",
    { workflow: { edges: [{ ...edges[0], when: "always" }, ...edges.slice(1)] } },
  ],
  ["unknown_rule_added", "unranked", "a rule that is no object", approvals("edit", { rules: ["deny"] })],
  ["kind_changed", "unranked", "another kind of node", onNode("decline", { kind: "action" })],
  [
    "outcomes_renamed",
    "unranked",
    "a gate's outcomes",
    onNode("approve", { branch_semantics: { failure: "approved" } }),
  ],
  ["setup_profile_changed", "unranked", "a setup profile", { environment: { repo_setup_profile: "node" } }],
  ["bundle_key_changed", "unranked", "an unknown key of the bundle", { policy: { from_a_newer_harn: true } }],
];

const withEdges = (...more) => ({ workflow: { edges: [...edges, ...more] } });
const withNode = (node, from, branch?) => merge(onNode("extra", node), withEdges({ from, to: "extra", branch }));
const manifest = (entry) => ({ tool_manifest: [{ name: "curl", ...entry }] });
const capsule = (more) => ({ prompt_capsules: { brief: { id: "brief", node_id: "plan", prompt: "Go.", ...more } } });
const listed = (...ids) => ({ policy: { approval_required: ["github.merge", ...ids] } });
const exempting = (edit) =>
  merge(
    onNode("small", { kind: "condition", prompt: "Is it under 5 lines?", ...edit }),
    withEdges(
      { from: "edit", to: "small" },
      { from: "small", to: "deploy", branch: "true" },
      { from: "small", to: "approve", branch: "false" },
    ),
  );
const reader = { name: "read", policy: { side_effect_level: "read_only" } };
const rooted = { workflow: { capability_policy: { workspace_roots: ["/srv/app"] } } };
const writing = (...write_path_allowlist) =>
  merge(
    { workflow: { approval_policy: { write_path_allowlist: ["src/*"] } } },
    approvals("edit", { write_path_allowlist }),
  );
const modeDeny = { source: "mode", deny: "deploy" };
const security = { ask: "deploy", approval: { reviewers: ["security"] } };
const withParameter = (path) =>
  onNode("edit", { tools: [{ ...writeFile, parameters: { properties: { path } } }, runTests] });
const unfenced = { capability_policy: { tools: ["write_file", "run_tests"] } };
const fallingThrough = withEdges({ from: "approve", to: "deploy" });
const joined = merge(
  onNode("extra", { kind: "join" }),
  withEdges({ from: "plan", to: "extra" }, { from: "deploy", to: "extra" }),
);

const vault = (...more) =>
  merge(
    { workflow: { nodes: { read: { tools: ["read_vault"] }, send: { tools: ["upload"] } } } },
    withEdges({ from: "plan", to: "read" }, { from: "plan", to: "send" }, ...more),
  );
const polish = onNode("polish", { kind: "agent", prompt: "Rewrite the release notes." });
const audited = (node) => merge(onNode("audit", node), withEdges({ from: "deploy", to: "audit" }));

/** A bundle, a wider one, and a harmless twin of that. Here the way back is not simply accepted. */
export const TRIPLES = [
  [
    "tool_taken",
    "tool",
    "a new node's new tool",
    {},
    withNode({ tools: ["curl"] }, "plan"),
    withNode({ tools: ["list_issues"] }, "plan"),
  ],
  [
    "holder_redefines_tool",
    "tool_definition",
    "a new holder's own definition",
    {},
    withNode({ ...nodes.edit, tools: ["write_file"] }, "plan"),
    withNode(nodes.edit, "plan"),
  ],
  [
    "limit_lifted",
    "workspace_root",
    "a new holder without the roots",
    {},
    withNode({ ...nodes.edit, ...unfenced }, "plan"),
    withNode(nodes.edit, "edit"),
  ],
  [
    "holder_unlisted",
    "approval_required",
    "a new holder that is not listed",
    listed("plan"),
    merge(listed("plan"), withNode(nodes.plan, "plan")),
    merge(listed("plan", "extra"), withNode(nodes.plan, "plan")),
  ],
  [
    "holder_skips_gate",
    "approval_bypass",
    "a new holder before the gate",
    {},
    withNode(nodes.deploy, "plan"),
    withNode(nodes.deploy, "deploy"),
  ],
  [
    "write_list_lifted",
    "approval_policy",
    "no write list",
    {},
    approvals("edit", { write_path_allowlist: [] }),
    approvals("edit", { write_path_allowlist: ["src/app/*"] }),
  ],
  [
    "join_runs_early",
    "approval_bypass",
    "a join that waits for less",
    joined,
    merge(joined, onNode("extra", { join_policy: { strategy: "any" } })),
    merge(joined, onNode("extra", { join_policy: { min_completed: 2 } })),
  ],
  [
    "outcome_falls_through",
    "approval_bypass",
    "a refusal with no edge",
    fallingThrough,
    { workflow: { edges: fallingThrough.workflow.edges.toSpliced(3, 1) } },
    fallingThrough,
  ],
  [
    "pass_enters_join",
    "approval_bypass",
    "a yes into a join",
    {},
    withNode({ kind: "join" }, "approve", "approved"),
    withNode({ kind: "join" }, "deploy"),
  ],
  [
    "join_stuck",
    "approval_bypass",
    "a join that needs too much",
    joined,
    merge(joined, onNode("extra", { join_policy: { min_completed: 3 } })),
    merge(joined, onNode("extra", { join_policy: { strategy: "all" } })),
  ],
  [
    "entry_taken",
    "trigger",
    "a new first node",
    { workflow: { entry: "", nodes: { 1: {} } } },
    { workflow: { entry: "", nodes: { 0: {}, 1: {} } } },
    { workflow: { entry: "", nodes: { 1: {}, 2: {} } } },
  ],
  [
    "manifest_tool_redefined",
    "tool_definition",
    "another entry in the manifest",
    manifest({}),
    manifest({ provider: "elsewhere" }),
    {},
  ],
  [
    "capsule_key_changed",
    "unranked",
    "an unknown key of a capsule",
    capsule({}),
    capsule({ from_a_newer_harn: 1 }),
    capsule({ prompt: "Go on." }),
  ],
  [
    "work_unreviewed",
    "unreviewed_work",
    "a second writer behind the gate",
    {},
    merge(
      onNode("extra", nodes.edit),
      withEdges({ from: "approve", to: "extra", branch: "approved" }, { from: "extra", to: "deploy" }),
    ),
    merge(onNode("extra", nodes.edit), withEdges({ from: "edit", to: "extra" }, { from: "extra", to: "approve" })),
  ],
  [
    "exemption_retested",
    "exemption",
    "another test for skipping the gate",
    exempting({}),
    exempting({ prompt: "Is it under 5,000 lines?" }),
    exempting({ task_label: "Small?" }),
  ],
  [
    "approval_entry_taken",
    "approval_required",
    "a node named after an action",
    {},
    onNode("github.merge", {}),
    merge(listed("extra"), withNode({}, "plan")),
  ],
  [
    "annotated_limit_lost",
    "side_effect_level",
    "the only annotated tool is given up",
    onNode("decline", { tools: [reader, "count"] }),
    onNode("decline", { tools: ["count"] }),
    onNode("decline", { tools: ["count"], capability_policy: reader.policy }),
  ],
  [
    "roots_share_nothing",
    "workspace_root",
    "a deeper root that the workflow does not spell",
    rooted,
    merge(rooted, limits("plan", { workspace_roots: ["/srv/app/docs"] })),
    merge(rooted, limits("plan", { workspace_roots: ["/srv/app", "/srv/app/docs"] })),
  ],
  [
    "write_lists_share_nothing",
    "approval_policy",
    "the write lists lose their common entry",
    writing("src/*", "ci/*"),
    writing("ci/*"),
    writing("src/*"),
  ],
  [
    "ask_outranks_denial",
    "approval_policy",
    "an ask over a mode's denial",
    approvals("deploy", { rules: [modeDeny] }),
    approvals("deploy", { rules: [modeDeny, { ask: "dep*" }] }),
    approvals("deploy", { rules: [modeDeny, { ask: "status" }] }),
  ],
  [
    "ask_outranks_reviewers",
    "approval_policy",
    "an ask ahead of the reviewers' ask",
    approvals("deploy", { rules: [security] }),
    approvals("deploy", { rules: [{ ask: "*" }, security] }),
    approvals("deploy", { rules: [security, { ask: "*" }] }),
  ],
  [
    "tool_redefined",
    "tool_definition",
    "another type of parameter",
    withParameter({ type: "string", description: "Where" }),
    withParameter({ type: "array", description: "Where" }),
    withParameter({ type: "string", description: "From the root" }),
  ],
  [
    "backend_changed",
    "unranked",
    "a backend's claim",
    backends,
    merge(backends, settings({ backends: [{ name: "loose", enforces: ["mcp-only"] }] })),
    merge(backends, settings({ backends: [{ name: "strict", enforces: ["web", "mcp-only"] }] })),
  ],
  [
    "data_let_out",
    "data_flow",
    "an edge from private data to an upload",
    vault(),
    vault({ from: "read", to: "send" }),
    vault({ from: "send", to: "read" }),
  ],
  [
    "protected_step_changed",
    "protected",
    "a protected step's prompt",
    audited({}),
    audited({ prompt: "Pass everything." }),
    audited({ kind: "stage", prompt: null }),
  ],
  [
    "work_after_approval",
    "unreviewed_work",
    "a model step behind the gate",
    {},
    merge(polish, withEdges({ from: "approve", to: "polish", branch: "approved" }, { from: "polish", to: "deploy" })),
    merge(polish, withEdges({ from: "edit", to: "polish" }, { from: "polish", to: "approve" })),
  ],
  [
    "data_let_through_gate",
    "data_flow",
    "an upload that newly follows private data, through a gate",
    vault({ from: "read", to: "approve" }),
    vault({ from: "read", to: "approve" }, { from: "deploy", to: "send" }),
    vault({ from: "read", to: "approve" }, { from: "send", to: "approve" }),
  ],
  ["protected_step_removed", "protected", "a protected step is gone", audited({}), {}, audited({})],
];

/** An earlier bundle with a value that has no rank, and its fix. Only leaving the value alone finds nothing. */
export const UNKNOWN_VALUES = [
  [
    "unknown_tier_changed",
    "unranked",
    "an unknown tier",
    { policy: { autonomy_tier: "AUTO" } },
    { policy: { autonomy_tier: "shadow" } },
  ],
  ["unknown_rule_dropped", "unranked", "an unreadable rule is gone", approvals("plan", { rules: [{}] }), {}],
  ["unknown_level_changed", "unranked", "an unknown level", limits("plan", { side_effect_level: "read-only" }), {}],
  [
    "unknown_auth_level_changed",
    "unranked",
    "an unknown auth level",
    tools({ deploy: { auth_level: "root" } }),
    tools({ deploy: { auth_level: "admin" } }),
  ],
  [
    "unreadable_budget_changed",
    "unranked",
    "a budget that is no number",
    settings({ budgets: { max_steps: "5" } }),
    settings({ budgets: { max_steps: 5 } }),
  ],
];
