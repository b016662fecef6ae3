// The bundle as a whole asks for nothing new, and runs with no less supervision.

import { rank, TIERS } from "../../../schema/orders.js";
import { canonical } from "../../../util/json/print.js";
import { show } from "../../../util/text.js";
import type { Path } from "../../../util/values.js";
import {
  admits,
  FIELD_OF,
  isLevel,
  orElse,
  PERMISSION_KINDS,
  type Permission,
  permissionsOf,
  permissionValue,
  spellsOut,
} from "../../permissions.js";
import type { Comparison } from "../comparison.js";
import { FROZEN } from "../fingerprints.js";
import type { BundleModel } from "../model/bundle.js";
import type { NodeModel } from "../model/node.js";
import { levelOfTier, tierOf, visitBundlePermissions, visitNodePermissions } from "../model/permissions.js";
import type { TextChange } from "../model/shapes.js";
import { abilityOf, type Gainer, gainOfPermission, nodeIn, type Rules, type Sentence, unrankedChange } from "./rule.js";

export type PermissionGain =
  | { rule: "newly_asked"; permission: Permission; source: Path; exceedsCeiling: boolean; onlyConfines: boolean }
  | { rule: "still_beyond_ceiling"; permission: Permission; source: Path }
  | { rule: "tier_raised"; from: string; to: string; permission: Permission | undefined }
  | ({ rule: "unknown_tier_changed" } & TextChange);

/** The tier is higher. An earlier tier that is unknown has no rank, so any change to it counts. */
export function higherTier({ before, after, isNewBundle }: Comparison): PermissionGain[] {
  const from = tierOf(before.spec);
  const to = tierOf(after.spec);
  if (from !== to && rank(TIERS, from) < 0) {
    return [{ rule: "unknown_tier_changed", from: canonical(from), to: canonical(to) }];
  }
  if (rank(TIERS, to) <= rank(TIERS, from)) return [];
  // A new bundle must have some tier, so there a ceiling that reaches the tier's level allows it.
  const level = isNewBundle ? levelOfTier(to) : undefined;
  return [
    { rule: "tier_raised", from, to, permission: level ? { kind: "side_effect_level", value: level } : undefined },
  ];
}

/** A permission that the earlier bundle did not ask for, or that newly goes beyond the ceiling. */
export function newPermissions({ before, after, touched, parent }: Comparison): (PermissionGain & Gainer)[] {
  const exceedsCeiling = (permission: Permission) =>
    parent.isExceededBy(permission) && !spellsOut(before.requested, permission);
  return placedPermissions(
    after,
    touched,
    (permission) => !wasRequested(before, permission) || exceedsCeiling(permission),
  ).map((placed) => ({
    rule: "newly_asked",
    ...placed,
    exceedsCeiling: exceedsCeiling(placed.permission),
    onlyConfines: !wasRequested(before, placed.permission) && onlyConfines(placed, before, after),
  }));
}

/**
 * The name only narrows a node's limit, as `tools: [shell]` does on a node that could call anything. It needs other
 * words.
 */
function onlyConfines(placed: PlacedPermission, before: BundleModel, after: BundleModel): boolean {
  const { permission, node: id, source } = placed;
  const node = id === undefined ? undefined : after.node(id);
  if (!node || source.at(-1) !== FIELD_OF[permission.kind] || source.at(-2) !== "capability_policy") return false;
  const isHeld = permission.kind === "tool" && node.holds.overlaps(permission.value);
  return !isHeld && admits(before.node(node.id)?.policy ?? before.sharedPolicy, permission);
}

function wasRequested({ requested, sharedPolicy }: BundleModel, permission: Permission): boolean {
  if (permission.kind === "tool") return spellsOut(requested, permission);
  if (permission.kind === "side_effect_level")
    return permission.value === "none" || !isLevel(permission.value) || spellsOut(requested, permission);
  return admits(requested, permission) || spellsOut(sharedPolicy, permission);
}

/** What both bundles ask for beyond the parent ceiling: one gain for each thing, at its first source. */
export function oldExcesses({ before, after, parent }: Comparison): (PermissionGain & Gainer)[] {
  if (parent.isAbsent) return [];
  const excesses = PERMISSION_KINDS.flatMap((kind) => permissionsOf(after.requested, kind)).filter(
    (permission) => parent.isExceededBy(permission) && spellsOut(before.requested, permission),
  );
  if (excesses.length === 0) return [];
  const unplaced = new Set(excesses.map((permission) => canonical(permission)));
  return placedPermissions(after, after.nodes, (permission) => unplaced.delete(canonical(permission))).map(
    ({ permission, node, source }) => ({ rule: "still_beyond_ceiling", node, permission, source }),
  );
}

interface PlacedPermission {
  permission: Permission;
  node?: string;
  source: Path;
}

/** The wanted permissions of these nodes and of the bundle itself, each with the place that asks for it. */
function placedPermissions(
  bundle: BundleModel,
  nodes: readonly NodeModel[],
  isWanted: (permission: Permission) => boolean,
) {
  const placed: PlacedPermission[] = [];
  for (const node of nodes) {
    visitNodePermissions(node, (permission, path) => {
      if (isWanted(permission)) placed.push({ permission, node: node.id, source: [...node.path, ...path] });
    });
  }
  visitBundlePermissions(bundle.spec, bundle.toolPolicy, (permission, source) => {
    if (isWanted(permission)) placed.push({ permission, source });
  });
  return placed;
}

function firstMention({ permission, node }: Gainer & { permission: Permission }): Sentence {
  const name = `the ${permission.kind === "side_effect_level" ? "level" : permission.kind} ${show(permissionValue(permission))}`;
  return {
    says: `A limit of ${show(node)} is the bundle's first mention of ${name}, and to name a thing is to ask for it.`,
    loss: `The bundle no longer asks for ${name}.`,
  };
}

const TIER = ["policy", "autonomy_tier"];

export const PERMISSION_RULES: Rules<PermissionGain> = {
  newly_asked: {
    kind: ({ permission }) => permission.kind,
    permission: ({ permission }) => permission,
    explain: (gain, { before, after }) => {
      const from = gain.permission.kind === "side_effect_level" ? orElse(before.requested.level, "none") : undefined;
      const explanation = { ...gainOfPermission(gain.permission, nodeIn(after, gain), from), path: gain.source };
      return gain.onlyConfines ? { ...explanation, sentence: firstMention(gain) } : explanation;
    },
  },
  still_beyond_ceiling: {
    kind: ({ permission }) => permission.kind,
    permission: ({ permission }) => permission,
    explain: ({ permission, source }) => ({
      sentence: { says: `The bundle asks to ${abilityOf(permission)}, which is beyond the ceiling.` },
      identity: [FROZEN.beyondTheCeiling, permissionValue(permission)],
      path: source,
      to: permissionValue(permission),
    }),
  },
  tier_raised: {
    kind: "autonomy_tier",
    permission: ({ permission }) => permission,
    explain: ({ from, to }) => ({
      sentence: { can: `run at the autonomy tier ${to}` },
      identity: to,
      path: TIER,
      from,
      to,
    }),
  },
  unknown_tier_changed: {
    kind: "unranked",
    explain: (change) => ({
      ...unrankedChange("autonomy_tier", change),
      identity: ["autonomy_tier", change.to],
      path: TIER,
    }),
  },
};
