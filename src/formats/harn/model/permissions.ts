// What a bundle asks for. To name a tool, capability, folder or level anywhere is to ask for it, even in a limit, since
// a host may grant whatever a bundle names.

import { Patterns } from "../../../graph/patterns.js";
import type { Bundle } from "../../../schema/bundle.js";
import { LEVELS, rank } from "../../../schema/orders.js";
import { remember } from "../../../util/collections.js";
import { memoized } from "../../../util/limits.js";
import { isObject, type JsonObject, member, type Path } from "../../../util/values.js";
import { type Limit, NO_FOLDER, type Permission, Roots, type Scope, UNLIMITED } from "../../permissions.js";
import type { NodeModel } from "./node.js";
import { ownAnnotations, type Tool, type ToolPolicy, toolPolicyPath } from "./tools.js";

// Is told of each permission, with the place that asks for it.
type Visit = (permission: Permission, path: Path) => void;

const TIER_LEVELS: Record<string, string> = {
  suggest: "read_only",
  act_with_approval: "process_exec",
  act_auto: "network",
};

export const ANY_TOOL: Permission = { kind: "tool", value: "*" };
export const CONNECTOR_CALL: Permission = { kind: "capability", value: "connector", operation: "call" };
export const PROCESS_EXEC: Permission = { kind: "capability", value: "process", operation: "exec" };

export const tierOf = (bundle: Bundle): string => bundle.policy?.autonomy_tier ?? "act_with_approval";
export const levelOfTier = (tier: string): string | undefined => member(TIER_LEVELS, tier);
export const managesItsWorktree = ({ environment }: Bundle): boolean =>
  (environment?.worktree_policy ?? "host_managed") !== "host_managed";

const inPolicy = (field: string): Path => ["capability_policy", field];
const TOOLS = inPolicy("tools");
const CAPABILITIES = inPolicy("capabilities");
const LEVEL = inPolicy("side_effect_level");
const ROOTS = inPolicy("workspace_roots");
const READ_ONLY_ROOTS = inPolicy("read_only_roots");

function visitCapabilities(capabilities: unknown, path: Path, visit: Visit): void {
  if (!isObject(capabilities)) return;
  for (const value in capabilities) {
    const operations = capabilities[value];
    if (!Array.isArray(operations) || operations.length === 0)
      visit({ kind: "capability", value, operation: null }, path);
    else for (const operation of operations) visit({ kind: "capability", value, operation: String(operation) }, path);
  }
}

/** What a tool says that it needs. Inside a tool's object this is free JSON, so nothing is assumed. */
export function visitAnnotations({ capabilities, side_effect_level }: JsonObject, path: Path, visit: Visit): void {
  visitCapabilities(capabilities, path, visit);
  if (typeof side_effect_level === "string") visit({ kind: "side_effect_level", value: side_effect_level }, path);
}

/** Paths are from the node. */
export function visitNodePermissions(node: NodeModel, visit: Visit): void {
  for (const tool of node.tools.list) {
    visit({ kind: "tool", value: tool.name }, tool.path);
    for (const annotations of ownAnnotations(tool)) visitAnnotations(annotations, tool.path, visit);
  }
  const policy = node.spec.capability_policy;
  if (!policy) return;
  for (const value of policy.tools ?? []) visit({ kind: "tool", value }, TOOLS);
  visitCapabilities(policy.capabilities, CAPABILITIES, visit);
  if (policy.side_effect_level != null) visit({ kind: "side_effect_level", value: policy.side_effect_level }, LEVEL);
  for (const value of policy.workspace_roots ?? [])
    if (value !== NO_FOLDER) visit({ kind: "workspace_root", value }, ROOTS);
  for (const value of policy.read_only_roots ?? []) visit({ kind: "read_only_root", value }, READ_ONLY_ROOTS);
  if (!policy.tool_annotations) return;
  for (const [tool, annotations] of Object.entries(policy.tool_annotations)) {
    if (node.holds.overlaps(tool)) visitAnnotations(annotations, [...inPolicy("tool_annotations"), tool], visit);
  }
}

/** What the bundle asks for outside its nodes. Paths are from the bundle. */
export function visitBundlePermissions(bundle: Bundle, toolPolicy: ToolPolicy, visit: Visit): void {
  for (const value of toolPolicy.named.all) visit({ kind: "tool", value }, toolPolicyPath(value));
  const level = levelOfTier(tierOf(bundle));
  if (level) visit({ kind: "side_effect_level", value: level }, ["policy", "autonomy_tier"]);
  if (bundle.connectors?.length) visit(CONNECTOR_CALL, ["connectors"]);
  if (bundle.environment?.command_gates?.length || managesItsWorktree(bundle)) {
    visit(PROCESS_EXEC, ["environment"]);
    visit({ kind: "side_effect_level", value: "process_exec" }, ["environment"]);
  }
}

/** Many permissions as one scope. Unlike a limit, it covers only what it spells out. */
export function scopeOfPermissions(visitAll: (visit: Visit) => void): Scope {
  const named = { tool: new Set<string>(), workspace_root: new Set<string>(), read_only_root: new Set<string>() };
  const capabilities = new Map<string, Limit<Set<string>>>();
  let level: string | undefined;
  visitAll((permission) => {
    if (permission.kind === "capability") {
      const operations = remember(capabilities, permission.value, () => new Set());
      if (permission.operation === null) capabilities.set(permission.value, UNLIMITED);
      else if (operations !== UNLIMITED) operations.add(permission.operation);
    } else if (permission.kind === "side_effect_level") {
      if (permission.value !== level && rank(LEVELS, permission.value) > rank(LEVELS, level)) level = permission.value;
    } else if (permission.kind !== "recursion_limit") {
      named[permission.kind].add(permission.value);
    }
  });
  return {
    tools: new Patterns([...named.tool]),
    capabilities,
    level: level ?? UNLIMITED,
    roots: named.workspace_root.size > 0 ? new Roots([...named.workspace_root]) : UNLIMITED,
    readOnlyRoots: new Roots([...named.read_only_root]),
    recursion: UNLIMITED,
  };
}

/** What these tools' own annotations name, which Harn confines their node to. The level `none` is the default. */
export function annotatedScopeOf(tools: readonly Tool[]): Scope {
  const scope = scopeOfPermissions((visit) => {
    for (const annotations of tools.flatMap(ownAnnotations)) visitAnnotations(annotations, [], visit);
  });
  if (scope.level === "none") scope.level = UNLIMITED;
  if (scope.capabilities !== UNLIMITED && scope.capabilities.size === 0) scope.capabilities = UNLIMITED;
  return scope;
}

export const annotatedScopeOfNode = memoized(({ tools }: NodeModel) => annotatedScopeOf(tools.list));
