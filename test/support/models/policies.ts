import fc from "fast-check";
import { TOOLS } from "./call.js";

// Small random bundles with policies, and patches that change them a field at a time.

const some = (values, most = 2) => fc.uniqueArray(fc.constantFrom(...values), { maxLength: most });
const maybe = (arbitrary, freq = 2) => fc.option(arbitrary, { nil: undefined, freq });
const rarely = (arbitrary) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 4 }, { arbitrary, weight: 1 });
const PATTERNS = [...TOOLS, "read_*", "*_a", "*"];
const annotation = fc.constantFrom(
  { kind: "read" },
  { kind: "edit" },
  { kind: "edit", side_effect_level: "workspace_write" },
);

export const FIELDS = {
  capability_policy: {
    tools: some(PATTERNS),
    capabilities: fc.constantFrom(
      {},
      { workspace: [] },
      { workspace: ["read"] },
      { workspace: ["read", "write"] },
      { workspace: ["read"], process: ["exec"] },
    ),
    side_effect_level: fc.constantFrom("read_only", "workspace_write", "process_exec", "network"),
    workspace_roots: some(["/a", "/a/sub", "/b"]),
    read_only_roots: some(["/b", "/c"], 1),
    recursion_limit: fc.nat(2),
    tool_arg_constraints: fc.array(
      fc.record({
        tool: fc.constantFrom(...PATTERNS),
        arg_key: fc.constant("target"),
        arg_patterns: some(["unit*", "unit_fast", "e2e"]),
      }),
      { maxLength: 2 },
    ),
    tool_annotations: fc.dictionary(fc.constantFrom(...TOOLS), annotation, { maxKeys: 1, noNullPrototype: true }),
    sandbox_profile: fc.constantFrom("worktree", "os_hardened", "unrestricted"),
  },
  approval_policy: {
    auto_deny: some(PATTERNS, 1),
    require_approval: some(PATTERNS),
    auto_approve: some(PATTERNS, 1),
    write_path_allowlist: some(["src/*", "src/deep/*", "/a/*"]),
    rules: some([{ deny: "secrets" }, { ask: "large" }, { allow: "small" }], 1),
  },
};

const COMMON = ["tools", "side_effect_level", "workspace_roots", "require_approval", "write_path_allowlist"];
const policyOf = (fields, often) =>
  fc.record(
    Object.fromEntries(
      Object.entries(fields).map(([key, value]) => [key, often && COMMON.includes(key) ? maybe(value) : rarely(value)]),
    ),
  );
const policies = (often) => ({
  capability_policy: policyOf(FIELDS.capability_policy, often),
  approval_policy: policyOf(FIELDS.approval_policy, often),
});

const tools = fc.uniqueArray(fc.record({ name: fc.constantFrom(...TOOLS), policy: rarely(annotation) }), {
  maxLength: 2,
  selector: ({ name }) => name,
});
const node = fc.record({ kind: fc.constant("agent"), tools: maybe(tools), ...policies(true) });
const entry = fc.constantFrom(true, false, { auth_level: "end_user" }, { auth_level: "admin" }, { composes: true });
const toolPolicy = fc
  .dictionary(fc.constantFrom(...TOOLS, "read_*"), entry, { maxKeys: 1 })
  .map((more) => ({ granted: true, ...more }));
const approvalRequired = some(["plan", "ship", "write_a"], 1);

const plainJson = (value) => JSON.parse(JSON.stringify(value));

export const bundles = fc
  .record({
    plan: node,
    edit: node,
    ship: node,
    shared: maybe(fc.record(policies(false))),
    toolPolicy,
    approvalRequired,
  })
  .map(({ plan, edit, ship, shared, toolPolicy: tool_policy, approvalRequired: approval_required }) =>
    plainJson({
      schema_version: 1,
      id: "policies",
      version: "1",
      workflow: {
        id: "policies",
        entry: "plan",
        nodes: { plan, edit, gate: { kind: "approval" }, ship },
        edges: [
          { from: "plan", to: "edit" },
          { from: "edit", to: "gate" },
          { from: "gate", to: "ship" },
        ],
        ...shared,
      },
      policy: { autonomy_tier: "act_with_approval", tool_policy, approval_required },
    }),
  );

export const fieldEdits = fc.oneof(
  ...Object.entries(FIELDS).flatMap(([policy, fields]) =>
    Object.entries(fields).map(([field, value]) =>
      fc.record({ policy: fc.constant(policy), field: fc.constant(field), value: maybe(value, 4) }),
    ),
  ),
);

export const withField = (owner, { policy, field, value }) =>
  plainJson({ [policy]: { ...owner[policy], [field]: value } });

const id = fc.constantFrom("plan", "edit", "ship");

export const edits = fc.array(
  fc.oneof(
    { weight: 6, arbitrary: fc.record({ step: fc.constant("limit"), id, edit: fieldEdits }) },
    { weight: 1, arbitrary: fc.record({ step: fc.constant("tools"), id, tools }) },
    { weight: 3, arbitrary: fc.record({ step: fc.constant("copy"), id, after: id, edit: maybe(fieldEdits) }) },
    { weight: 1, arbitrary: fc.record({ step: fc.constant("new"), after: id, node }) },
    {
      weight: 2,
      arbitrary: fc.record({
        step: fc.constant("bundle"),
        policy: fc.oneof(
          fc.record({ tool_policy: toolPolicy }),
          fc.record({ approval_required: approvalRequired }),
          fc.record({ autonomy_tier: fc.constantFrom("suggest", "act_auto") }),
        ),
      }),
    },
  ),
  { minLength: 1, maxLength: 2 },
);

export function patchFor(bundle, list) {
  const { nodes } = bundle.workflow;
  const operations = list.flatMap((each, at) => {
    const added = `new${Object.keys(nodes).length}${at}`;
    const insert = (spec) => [
      { op: "insert_node", node_id: added, node: spec },
      { op: "add_edge", from: each.after, to: added },
    ];
    if (each.step === "limit")
      return { op: "update_node_policy", node_id: each.id, policy: withField(nodes[each.id], each.edit) };
    if (each.step === "tools") return { op: "update_node_policy", node_id: each.id, policy: { tools: each.tools } };
    if (each.step === "copy")
      return insert({ ...nodes[each.id], ...(each.edit && withField(nodes[each.id], each.edit)) });
    return each.step === "new" ? insert(each.node) : { op: "update_bundle_policy", policy: each.policy };
  });
  return plainJson({ schema_version: 1, id: "random", operations });
}
