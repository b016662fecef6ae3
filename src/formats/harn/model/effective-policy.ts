// A node's effective policy: its own `capability_policy` and `approval_policy`, joined with the workflow's as Harn
// does.

import { overlap, Patterns } from "../../../graph/patterns.js";
import { LEVELS, rank } from "../../../schema/orders.js";
import type { Annotations, Approval, Capability } from "../../../schema/policies.js";
import type { NodeAuthority } from "../../../schema/reports.js";
import { sortedUnique } from "../../../util/collections.js";
import { canonical } from "../../../util/json/print.js";
import { COST, spend } from "../../../util/limits.js";
import { dotted } from "../../../util/values.js";
import {
  describeScope,
  FIELD_OF,
  isRelative,
  type Limit,
  listed,
  normalize,
  orElse,
  patternLimit,
  type Roots,
  type Scope,
  scopeOf,
  UNLIMITED,
} from "../../permissions.js";
import type { ApprovalRule } from "./approval-rules.js";
import { fieldsSetIn, SHAPES, type TextChange, unknownKeys } from "./shapes.js";

export interface Policies {
  capability_policy?: Capability;
  approval_policy?: Approval;
}

export interface Constraint {
  tool: string;
  key: string | null;
  patterns: Patterns;
}

/** All that limits a node's calls. */
export interface EffectivePolicy extends Scope {
  /** A `*_restricted` flag on an empty list. Newer Harn reads it as "none", and older Harn as "unlimited". */
  sealed: { tool: boolean; capability: boolean };
  constraints: readonly Constraint[];
  annotations: ReadonlyMap<string, Annotations>;
  /** The keys of `annotations`. */
  annotated: Patterns;
  autoApprove: Patterns;
  autoDeny: Patterns;
  requireApproval: Patterns;
  writeList: Limit<Patterns>;
  /** In Harn's order: the workflow's, then the node's. */
  rules: readonly ApprovalRule[];
  /** Every other field that is set, in its normal form, by its path such as `capability_policy.sandbox_profile`. */
  unranked: ReadonlyMap<string, string>;
  /** For a node: the workflow's policy, which it was joined with. */
  workflow: EffectivePolicy | undefined;
}

const RANKED_FIELDS = {
  capability_policy: new Set<string>([
    ...Object.values(FIELD_OF),
    "tools_restricted",
    "capabilities_restricted",
    "tool_arg_constraints",
    "tool_annotations",
  ]),
  approval_policy: new Set(["rules", "auto_approve", "auto_deny", "require_approval", "write_path_allowlist"]),
};

/** Shared, so that comparing two of them costs nothing. */
const NO_ENTRIES: ReadonlyMap<string, never> = new Map<string, never>();
const NO_CONSTRAINTS: readonly Constraint[] = [];
const NO_RULES: readonly ApprovalRule[] = [];

function unrankedOf({ capability_policy, approval_policy }: Policies): ReadonlyMap<string, string> {
  const unranked = new Map<string, string>();
  for (const [key, text] of fieldsSetIn(capability_policy, SHAPES.capability, RANKED_FIELDS.capability_policy)) {
    unranked.set(`capability_policy.${key}`, text);
  }
  for (const [key, text] of fieldsSetIn(approval_policy, SHAPES.approval, RANKED_FIELDS.approval_policy)) {
    unranked.set(`approval_policy.${key}`, text);
  }
  const strangers = capability_policy?.tool_arg_constraints?.flatMap((constraint) =>
    unknownKeys({ tool_arg_constraints: [constraint] }, SHAPES.capability).map(({ path, text }) =>
      canonical([constraint.tool, dotted(path.slice(2)), text]),
    ),
  );
  if (strangers?.length) unranked.set("capability_policy.tool_arg_constraints", `[${sortedUnique(strangers)}]`);
  return unranked.size > 0 ? unranked : NO_ENTRIES;
}

const constraintsIn = ({ tool_arg_constraints }: Capability): readonly Constraint[] =>
  tool_arg_constraints
    ?.filter(({ arg_patterns = [] }) => arg_patterns.length > 0 && !arg_patterns.includes("*"))
    .map(({ tool = "", arg_key = null, arg_patterns }) => ({
      tool,
      key: arg_key,
      patterns: Patterns.of(arg_patterns),
    })) ?? NO_CONSTRAINTS;

/** What one pair of policies says by itself. */
export function declaredPolicy(policies: Policies): EffectivePolicy {
  const { capability_policy: limits = {}, approval_policy: approvals = {} } = policies;
  const { tools, capabilities, level, roots, readOnlyRoots, recursion } = scopeOf(limits);
  const annotations = limits.tool_annotations ? new Map(Object.entries(limits.tool_annotations)) : NO_ENTRIES;
  return {
    tools,
    capabilities,
    level,
    roots,
    readOnlyRoots,
    recursion,
    sealed: {
      tool: limits.tools_restricted === true && tools === UNLIMITED,
      capability: limits.capabilities_restricted === true && capabilities === UNLIMITED,
    },
    constraints: constraintsIn(limits),
    annotations,
    annotated: Patterns.of(limits.tool_annotations && Object.keys(limits.tool_annotations)),
    autoApprove: Patterns.of(approvals.auto_approve),
    autoDeny: Patterns.of(approvals.auto_deny),
    requireApproval: Patterns.of(approvals.require_approval),
    writeList: patternLimit(approvals.write_path_allowlist),
    rules: approvals.rules?.map((value) => ({ text: canonical(value), value })) ?? NO_RULES,
    unranked: unrankedOf(policies),
    workflow: undefined,
  };
}

function lower<T>(own: Limit<T>, shared: Limit<T>, height: (value: T) => number): Limit<T> {
  if (own === UNLIMITED || shared === UNLIMITED) return orElse(own, shared);
  return height(shared) < height(own) ? shared : own;
}

export const lowerLevel = (own: Limit<string>, shared: Limit<string>): Limit<string> =>
  lower(own, shared, (level) => rank(LEVELS, level));

function bothLists<T>(first: readonly T[], second: readonly T[]): readonly T[] {
  if (first.length === 0) return second;
  spend((first.length + second.length) * COST.match);
  return [...first, ...second];
}

const bothPatterns = (own: Patterns, shared: Patterns) =>
  own.isEmpty ? shared : new Patterns(bothLists(own.all, shared.all));

const bothMaps = <T>(own: ReadonlyMap<string, T>, shared: ReadonlyMap<string, T>) =>
  own.size === 0 ? shared : new Map(bothLists([...own], [...shared]).toReversed());

/** A node's effective policy: its own value where it sets one, else the workflow's. Denials and approvals add up. */
export function inherit(own: EffectivePolicy, shared: EffectivePolicy): EffectivePolicy {
  return {
    tools: orElse(own.tools, shared.tools),
    capabilities: orElse(own.capabilities, shared.capabilities),
    level: lowerLevel(own.level, shared.level),
    roots: orElse(own.roots, shared.roots),
    readOnlyRoots: own.readOnlyRoots.all.length > 0 ? own.readOnlyRoots : shared.readOnlyRoots,
    recursion: lower(own.recursion, shared.recursion, (limit) => limit),
    sealed: {
      tool: own.sealed.tool || (own.tools === UNLIMITED && shared.sealed.tool),
      capability: own.sealed.capability || (own.capabilities === UNLIMITED && shared.sealed.capability),
    },
    constraints: bothLists(own.constraints, shared.constraints),
    annotations: bothMaps(own.annotations, shared.annotations),
    annotated: bothPatterns(own.annotated, shared.annotated),
    autoApprove: own.autoApprove.isEmpty ? shared.autoApprove : own.autoApprove,
    autoDeny: bothPatterns(own.autoDeny, shared.autoDeny),
    requireApproval: bothPatterns(own.requireApproval, shared.requireApproval),
    writeList: orElse(own.writeList, shared.writeList),
    rules: own.rules.length === 0 ? shared.rules : bothLists(shared.rules, own.rules),
    unranked: bothMaps(own.unranked, shared.unranked),
    workflow: shared,
  };
}

/** For a node that holds no tool, an empty list with its `*_restricted` flag means "none" in every Harn release. */
export function withoutTools(policy: EffectivePolicy): EffectivePolicy {
  if (!policy.sealed.tool && !policy.sealed.capability) return policy;
  return {
    ...policy,
    tools: policy.sealed.tool ? Patterns.NONE : policy.tools,
    capabilities: policy.sealed.capability ? new Map() : policy.capabilities,
  };
}

/** The forms in which a path is tried against a write list: whole, and from each root that contains it. */
export function spellingsOf(path: string, roots: Roots): string[] {
  const whole = normalize(path);
  const relative = [whole.replace(/^\.\//, ""), ...roots.relativePaths(whole)];
  return [whole, ...relative, ...relative.filter(isRelative).map((each) => `./${each}`)];
}

/** `src/../ci/*` starts with `src/`, but a host that resolves it writes elsewhere. */
const climbs = (pattern: string) => /(^|[\\/])\.\.($|[\\/])/.test(pattern);

/** Whether a write list admits all that a pattern does. */
export const coversWrite = (writeList: Patterns, pattern: string): boolean =>
  climbs(pattern) ? writeList.covering(pattern).includes(pattern) || writeList.covers("*") : writeList.covers(pattern);

/** Each rule once, whose text the others lack. */
export function rulesOnlyIn(these: EffectivePolicy, others: EffectivePolicy): ApprovalRule[] {
  if (these.rules === others.rules || these.rules.length === 0) return [];
  spend((these.rules.length + others.rules.length) * COST.match);
  const byText = new Map(these.rules.map((rule) => [rule.text, rule]));
  for (const { text } of others.rules) byText.delete(text);
  return [...byText.values()];
}

/** The constraints of `policy` that may take the place of an earlier one: on its key, and on some of its tools. */
export function replacementsOf(earlier: Constraint, policy: EffectivePolicy): Constraint[] {
  spend(policy.constraints.length);
  return policy.constraints.filter(({ tool, key }) => key === earlier.key && overlap(tool, earlier.tool));
}

/** Each unranked field that differs, by its path such as `capability_policy.sandbox_profile`. */
export function unrankedChanges(before: EffectivePolicy, after: EffectivePolicy): ({ field: string } & TextChange)[] {
  if (before.unranked === after.unranked) return [];
  const fields = sortedUnique([...before.unranked.keys(), ...after.unranked.keys()]);
  spend(fields.length * COST.match);
  return fields
    .map((field) => ({ field, from: before.unranked.get(field), to: after.unranked.get(field) }))
    .filter(({ from, to }) => from !== to);
}

export const describeConstraint = ({ tool, key, patterns }: Constraint) => ({
  tool,
  arg_key: key,
  arg_patterns: sortedUnique(patterns.all),
});

export const describePolicy = (policy: EffectivePolicy): NodeAuthority["limits"] => ({
  ...describeScope(policy),
  tool_arg_constraints: policy.constraints.map(describeConstraint),
  write_path_allowlist: listed(policy.writeList),
  auto_approve: sortedUnique(policy.autoApprove.all),
  auto_deny: sortedUnique(policy.autoDeny.all),
  require_approval: sortedUnique(policy.requireApproval.all),
  rules: policy.rules.map(({ value }) => value),
});
