import type { NodeAuthority, PooledCeiling } from "../schema/findings.js";
import { byCodePoint, sorted } from "../support/order.js";
import { setMember } from "../support/values.js";
import { type Ask, type Capabilities, FIELD_OF, type Limit, orElse, type Scope, UNLIMITED } from "./scope.js";
import type { Constraint, Terms } from "./terms.js";

// The model as plain JSON, with sorted lists. Null is unlimited.

const listed = (limit: Limit<{ all: readonly string[] }>) => (limit === UNLIMITED ? null : sorted(limit.all));

function describeCapabilities(capabilities: Capabilities): Record<string, string[]> {
  const described: Record<string, string[]> = {};
  for (const [name, operations] of [...capabilities].sort(([left], [right]) => byCodePoint(left, right))) {
    setMember(described, name, sorted(orElse(operations, [])));
  }
  return described;
}

const describeScope = (scope: Scope) => ({
  tools: listed(scope.tools),
  capabilities: scope.capabilities === UNLIMITED ? null : describeCapabilities(scope.capabilities),
  side_effect_level: orElse(scope.level, null),
  workspace_roots: listed(scope.roots),
  read_only_roots: sorted(scope.readOnlyRoots.all),
  recursion_limit: orElse(scope.recursion, null),
});

export const limitIn = (scope: Scope, kind: Ask["kind"]) => describeScope(scope)[FIELD_OF[kind]];

export const describeConstraint = ({ tool, key, patterns }: Constraint) => ({
  tool,
  arg_key: key,
  arg_patterns: sorted(patterns.all),
});

export const describeTerms = (terms: Terms): NodeAuthority["limits"] => ({
  ...describeScope(terms),
  tool_arg_constraints: terms.constraints.map(describeConstraint),
  write_path_allowlist: listed(terms.writeList),
  auto_approve: sorted(terms.autoApprove.all),
  auto_deny: sorted(terms.autoDeny.all),
  require_approval: sorted(terms.requireApproval.all),
  rules: terms.rules.map(({ value }) => value),
});

/** A scope in the form of Harn's capability policy. */
export function describeAsPolicy(scope: Scope): PooledCeiling {
  const { tools, capabilities, workspace_roots, side_effect_level, read_only_roots, recursion_limit } =
    describeScope(scope);
  return {
    tools: tools ?? [],
    capabilities: capabilities ?? {},
    workspace_roots: workspace_roots ?? [],
    side_effect_level,
    read_only_roots,
    recursion_limit,
    tool_arg_constraints: [],
    tool_annotations: {},
  };
}
