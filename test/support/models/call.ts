// One call's decision, written the slow and obvious way, over a universe small enough to try every call.
// It shares no code with the product.

const LEVELS = ["none", "read_only", "workspace_write", "process_exec", "network_read", "network", "desktop_control"];
export const PERMISSIVENESS = { deny: 0, hold: 1, allow: 2 };
export const TOOLS = ["read_a", "read_b", "write_a", "granted"];

export const matches = (pattern, name) =>
  new RegExp(`^${pattern.replaceAll(".", "\\.").replaceAll("*", ".*")}$`).test(name);
const anyMatches = (patterns = [], name) => patterns.some((pattern) => matches(pattern, name));
const isSet = (value) => value != null && (typeof value !== "object" || Object.keys(value).length > 0);
const isDenial = (entry) => entry === false || entry?.allowed === false;

export function holds(node, tool) {
  const named = node.tools?.map(({ name }) => name) ?? [];
  const listed = node.capability_policy?.tools ?? [];
  if (named.length === 0) return anyMatches(listed, tool);
  return anyMatches(named, tool) && (listed.length === 0 || anyMatches(listed, tool));
}

export const isGranted = (bundle, tool) =>
  Object.entries(bundle.policy.tool_policy).some(([key, entry]) => entry === true && matches(key, tool));

export function decide(bundle, call) {
  const { node_id, tool, injected, capability, side_effect_level, path, args, inner, session_verified } = call;
  const node = bundle.workflow.nodes[node_id];
  const owners = [node, bundle.workflow];
  const each = (policy, field) => owners.map((owner) => owner[policy]?.[field]).filter(isSet);
  const limit = (field) => each("capability_policy", field);
  const approval = (field) => each("approval_policy", field);
  const entries = Object.entries(bundle.policy.tool_policy)
    .filter(([key]) => matches(key, tool))
    .map(([, entry]) => entry);
  const declared = injected
    ? []
    : (node.tools ?? []).filter(({ name }) => matches(name, tool)).flatMap(({ policy }) => policy ?? []);
  const annotations = [
    ...declared,
    ...limit("tool_annotations")
      .flatMap((all) => all[tool] ?? [])
      .slice(0, 1),
  ];
  const reads = annotations.length > 0 && annotations.every(({ kind }) => kind === "read");
  const [capabilities] = limit("capabilities");
  const [roots] = limit("workspace_roots");
  const [readOnly = []] = limit("read_only_roots");
  const [writeList] = approval("write_path_allowlist");
  const [name, operation] = capability?.split(".") ?? [];
  const levels = [side_effect_level, ...annotations.map((annotation) => annotation.side_effect_level)].filter(Boolean);
  const places = [...(roots ?? []), ...(reads || side_effect_level === "read_only" ? readOnly : [])];
  const spellings = [
    path,
    ...(roots ?? []).flatMap((root) => (path?.startsWith(`${root}/`) ? path.slice(root.length + 1) : [])),
  ];

  const denials = [
    entries.some(isDenial),
    inner && entries.some((entry) => entry.composes),
    entries.some(({ auth_level }) => auth_level === "admin" || (auth_level === "end_user" && !session_verified)),
    limit("tools").some((list) => !anyMatches(list, tool)),
    !injected && !holds(node, tool),
    capability && capabilities && !(capabilities[name]?.length === 0 || capabilities[name]?.includes(operation)),
    limit("side_effect_level").some((most) => levels.some((level) => LEVELS.indexOf(level) > LEVELS.indexOf(most))),
    path && roots && !places.some((root) => `${path}/`.startsWith(`${root}/`)),
    args &&
      limit("tool_arg_constraints")
        .flat()
        .some(
          (rule) => matches(rule.tool, tool) && isSet(rule.arg_patterns) && !anyMatches(rule.arg_patterns, args.target),
        ),
    anyMatches(approval("auto_deny").flat(), tool),
    path && writeList && !reads && !spellings.some((spelling) => anyMatches(writeList, spelling)),
  ];
  if (denials.some(Boolean)) return "deny";
  const waits =
    anyMatches(approval("require_approval").flat(), tool) ||
    bundle.policy.approval_required.some((entry) => entry === tool || entry === node_id) ||
    approval("rules")
      .flat()
      .some((rule) => rule.deny || rule.ask);
  return waits ? (inner ? "deny" : "hold") : "allow";
}

// A decision is the strictest of its gates' answers, and each gate reads the tool and at most these parts of a call.
const PARTS = [
  {},
  { inner: true },
  ...["workspace.read", "workspace.write", "process.exec"].map((capability) => ({ capability })),
  ...["read_only", "workspace_write", "process_exec", "network"].map((side_effect_level) => ({ side_effect_level })),
  ...["/a/x", "/a/src/x", "/a/src/deep/x", "/a/sub/x", "/a/sub/src/x", "/b/src/x", "/c/x"].flatMap((path) => [
    { path },
    { path, side_effect_level: "read_only" },
  ]),
  ...["unit", "unit_fast", "e2e"].map((target) => ({ args: { target } })),
];

export const CALLS = TOOLS.flatMap((tool) =>
  [false, true].flatMap((injected) => [
    ...PARTS.map((part) => ({ tool, injected, session_verified: true, ...part })),
    { tool, injected },
  ]),
);
