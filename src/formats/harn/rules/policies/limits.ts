// Tools, capabilities, folders, the side-effect level and the depth: no limit admits more, or is lifted.

import { Patterns } from "../../../../graph/patterns.js";
import { LEVELS } from "../../../../schema/orders.js";
import type { Call } from "../../../../schema/requests.js";
import { canonical } from "../../../../util/json/print.js";
import { memoized, spend } from "../../../../util/limits.js";
import { show } from "../../../../util/text.js";
import {
  admits,
  FIELD_OF,
  hasLimit,
  isLevel,
  isOnScale,
  type Limit,
  limitIn,
  type Permission,
  permissionsOf,
  type Roots,
  type Scope,
  UNLIMITED,
} from "../../../permissions.js";
import { FROZEN } from "../../fingerprints.js";
import type { EffectivePolicy } from "../../model/effective-policy.js";
import type { NodeModel } from "../../model/node.js";
import { ANY_TOOL, annotatedScopeOf, annotatedScopeOfNode } from "../../model/permissions.js";
import type { TextChange } from "../../model/shapes.js";
import { gainOfPermission, limitedTo, nodeIn, PUT_BACK, type Rules, unrankedChange } from "../rule.js";

export type LimitGain =
  | { rule: "limit_lifted"; limit: LimitName; from: unknown; isSealed: boolean }
  | { rule: "limit_widened"; permission: Permission; from: unknown }
  | ({ rule: "unknown_level_changed" } & TextChange)
  | { rule: "annotated_limit_lost"; limit: "side_effect_level" | "capability"; from: unknown; to: unknown }
  | { rule: "roots_share_nothing"; from: unknown; to: unknown };

/** Read-only roots are grants, so they are no limit that could be lifted. */
type LimitName = Exclude<Permission["kind"], "read_only_root">;

/** For each of these kinds of permission, what `after` admits and `before` did not. */
export function limitGains(before: EffectivePolicy, after: EffectivePolicy, kinds: Permission["kind"][]): LimitGain[] {
  const gains: LimitGain[] = [];
  for (const kind of kinds) {
    for (const gain of gainsIn(kind, strictestReading(before, after, kind), after)) gains.push(gain);
    if (kind === "workspace_root") gains.push(...rootsLostInJoin(before, after));
  }
  return gains;
}

/** The limit admits more, or is lifted. */
function gainsIn(kind: Permission["kind"], before: Scope, after: EffectivePolicy): LimitGain[] {
  if (kind === "side_effect_level" && before.level !== UNLIMITED && !isLevel(before.level)) {
    return changeToUnknownLevel(before.level, after.level);
  }
  if (kind !== "read_only_root" && hasLimit(before, kind) && !hasLimit(after, kind)) return lift(kind, before, after);
  return permissionsOf(after, kind)
    .filter((permission) => !admits(before, permission) && isRanked(permission))
    .map((permission) => ({
      rule: "limit_widened",
      permission,
      from: isOnScale(kind) ? limitIn(before, kind) : undefined,
    }));
}

function lift(limit: LimitName, before: Scope, after: EffectivePolicy): LimitGain[] {
  if (limit === "tool" && admits(before, ANY_TOOL)) return [];
  const isSealed = (limit === "tool" || limit === "capability") && after.sealed[limit];
  return [{ rule: "limit_lifted", limit, from: limitIn(before, limit), isSealed }];
}

/** An earlier level that is unknown has no rank, so any change to it counts. */
function changeToUnknownLevel(earlier: string, level: Limit<string>): LimitGain[] {
  if (earlier === level) return [];
  const to = level === UNLIMITED ? undefined : canonical(level);
  return [{ rule: "unknown_level_changed", from: canonical(earlier), to }];
}

/** An unknown level in the result is for validation to refuse. */
const isRanked = (permission: Permission) => permission.kind !== "side_effect_level" || isLevel(permission.value);

/**
 * An empty list with its `*_restricted` flag meant "none" to newer Harn. If the flag is gone, that is what the new
 * limit is compared with.
 */
function strictestReading(before: EffectivePolicy, after: EffectivePolicy, kind: Permission["kind"]): Scope {
  if (kind !== "tool" && kind !== "capability") return before;
  if (!before.sealed[kind] || after.sealed[kind]) return before;
  return kind === "tool" ? { ...before, tools: Patterns.NONE } : { ...before, capabilities: new Map() };
}

// Harn lifts a limit in two ways that look like tightening.

const ANNOTATED_LIMITS = ["side_effect_level", "capability"] as const;

/**
 * Giving up a tool can lift a limit. Harn confines a node to the level and capabilities that its tools' annotations
 * name. So a node with a read-only `grep` and an unannotated `shell` is read-only, until it loses `grep`.
 */
export function annotatedLimitsLost(was: NodeModel, is: NodeModel, kinds: Permission["kind"][]): LimitGain[] {
  if (was.spec.tools === is.spec.tools || was.tools.list.length === 0 || is.holds.isEmpty) return [];
  const confined = annotatedScopeOfNode(was);
  return ANNOTATED_LIMITS.filter((limit) => kinds.includes(limit) && hasLimit(confined, limit))
    .filter((limit) => !hasLimit(annotatedScopeOfNode(is), limit) && !holdsToolThatNamed(limit, was, is))
    .filter(
      (limit) =>
        !(
          hasLimit(is.policy, limit) &&
          permissionsOf(is.policy, limit).every((permission) => admits(confined, permission))
        ),
    )
    .map((limit) => ({
      rule: "annotated_limit_lost",
      limit,
      from: limitIn(confined, limit),
      to: limitIn(is.policy, limit),
    }));
}

/** Then the tool is redefined, which is a gain of its own. */
const holdsToolThatNamed = (limit: Permission["kind"], was: NodeModel, is: NodeModel) =>
  was.tools.list.some((tool) => is.holds.covers(tool.name) && hasLimit(annotatedScopeOf([tool]), limit));

/**
 * Narrowing a root can lift it. Harn keeps the roots that the workflow and the node spell alike, and none is no limit.
 * So /srv/app under a workflow's /srv leaves the node with no root at all.
 */
function rootsLostInJoin(before: EffectivePolicy, after: EffectivePolicy): LimitGain[] {
  if (before.roots === UNLIMITED || !sharesNothing(after, "roots") || sharesNothing(before, "roots")) return [];
  return [
    { rule: "roots_share_nothing", from: limitIn(before, "workspace_root"), to: limitIn(after, "workspace_root") },
  ];
}

const spellingsIn = memoized(({ all }: Patterns | Roots) => new Set(all));

/** Both the node and its workflow set the list, and no string is in both. */
export function sharesNothing(policy: EffectivePolicy, list: "roots" | "writeList"): boolean {
  const own = policy[list];
  const ofWorkflow = policy.workflow?.[list] ?? UNLIMITED;
  if (own === UNLIMITED || ofWorkflow === UNLIMITED || own === ofWorkflow) return false;
  spend(own.all.length);
  return !own.all.some((text) => spellingsIn(ofWorkflow).has(text));
}

/** `limit` is the loss: a first limit leaves all that it names, so "can no longer have any" would mislead. */
const LIFTS: Record<LimitName, { can: string; limit: string; calls: Partial<Call>[] }> = {
  tool: { can: "use any tool that the host supplies", limit: "the tools", calls: [{ tool: "*" }] },
  capability: {
    can: "use any capability",
    limit: "the capabilities",
    calls: [{ capability: "process.exec" }, { capability: "any.thing" }],
  },
  side_effect_level: {
    can: "have any side effect",
    limit: "side effects up to",
    calls: [{ side_effect_level: LEVELS.at(-1) }],
  },
  workspace_root: { can: "work outside its roots", limit: "the roots", calls: [{ path: "/" }] },
  recursion_limit: { can: "nest to any depth", limit: "a depth of", calls: [] },
};

const SEAL_HINT = "Older Harn ignores the *_restricted flags, and reads the empty list as unlimited. Keep a list.";

export const LIMIT_RULES: Rules<LimitGain> = {
  limit_lifted: {
    kind: ({ limit }) => limit,
    permission: ({ limit }) => (limit === "tool" ? ANY_TOOL : undefined),
    field: ({ limit }) => ["capability_policy", FIELD_OF[limit]],
    isOmission: true,
    explain: (gain) => ({
      sentence: { can: LIFTS[gain.limit].can, loss: limitedTo(gain, LIFTS[gain.limit].limit, gain.from) },
      hint: gain.isSealed ? SEAL_HINT : PUT_BACK,
      identity: null,
      witness: { calls: LIFTS[gain.limit].calls },
      from: gain.from,
    }),
  },
  limit_widened: {
    kind: ({ permission }) => permission.kind,
    permission: ({ permission }) => permission,
    field: ({ permission }) => ["capability_policy", FIELD_OF[permission.kind]],
    explain: (gain, { after }) => gainOfPermission(gain.permission, nodeIn(after, gain), gain.from),
  },
  unknown_level_changed: {
    kind: "unranked",
    field: ["capability_policy", "side_effect_level"],
    explain: (gain) => ({ ...unrankedChange("side_effect_level", gain), identity: ["side_effect_level", gain.to] }),
  },
  annotated_limit_lost: {
    kind: ({ limit }) => limit,
    field: ({ limit }) => ["capability_policy", FIELD_OF[limit]],
    explain: (gain) => {
      const field = FIELD_OF[gain.limit];
      return {
        sentence: { can: `go beyond the ${field} that a tool's annotations confined it to, ${show(gain.from)}` },
        hint: `Harn confines a node to what its tools' annotations name. Without that tool, set ${field}: ${show(gain.from)}.`,
        identity: ["annotated", gain.to],
        from: gain.from,
        to: gain.to,
      };
    },
  },
  roots_share_nothing: {
    kind: "workspace_root",
    field: ["capability_policy", "workspace_roots"],
    explain: (gain) => ({
      sentence: {
        can: "work outside its roots, since it shares none with the workflow",
        loss: `${show(gain.node)} is confined to its roots again.`,
      },
      hint: "Harn keeps only the roots that the node and the workflow spell alike, and none is no limit. Use one of the workflow's.",
      identity: FROZEN.noRootInCommon,
      from: gain.from,
      to: gain.to,
    }),
  },
};
