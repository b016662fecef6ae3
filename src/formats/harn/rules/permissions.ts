import { rank, TIERS } from "../../../schema/orders.js";
import { canonical } from "../../../util/json/canonical.js";
import { show } from "../../../util/text.js";
import type { Path } from "../../../util/values.js";
import {
  ASK_KINDS,
  type Ask,
  admits,
  asksOf,
  askValue,
  FIELD_OF,
  isLevel,
  orElse,
  spellsOut,
} from "../../permissions.js";
import type { Comparison } from "../comparison.js";
import { FROZEN } from "../fingerprints.js";
import type { BundleModel } from "../model/bundle.js";
import type { NodeModel } from "../model/node.js";
import { levelOfTier, tierOf, visitBundleAsks, visitNodeAsks } from "../model/permissions.js";
import type { TextChange } from "../model/shapes.js";
import { type Gainer, REMEDY, type Rules, type Sentence } from "./rule.js";
import { abilityOf, gainOfAsk, nodeIn, unrankedChange } from "./wording.js";

export type PermissionGain =
  | { rule: "newly_asked"; ask: Ask; source: Path; exceedsCeiling: boolean; onlyConfines: boolean }
  | { rule: "still_beyond_ceiling"; ask: Ask; source: Path }
  | { rule: "tier_raised"; from: string; to: string; ask: Ask | undefined }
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
  return [{ rule: "tier_raised", from, to, ask: level ? { kind: "side_effect_level", value: level } : undefined }];
}

/** An ask that the earlier bundle did not make, or that newly goes beyond the parent ceiling. */
export function newAsks({ before, after, touched, parent }: Comparison): (PermissionGain & Gainer)[] {
  const exceedsCeiling = (ask: Ask) => parent.isExceededBy(ask) && !spellsOut(before.asked, ask);
  return placedAsks(after, touched, (ask) => !wasAskedFor(before, ask) || exceedsCeiling(ask)).map((placed) => ({
    rule: "newly_asked",
    ...placed,
    exceedsCeiling: exceedsCeiling(placed.ask),
    onlyConfines: !wasAskedFor(before, placed.ask) && onlyConfines(placed, before, after),
  }));
}

/** The name stands in a node's limit, and lets the node do nothing that it could not do without. */
function onlyConfines({ ask, node: id, source }: PlacedAsk, before: BundleModel, after: BundleModel): boolean {
  const node = id === undefined ? undefined : after.node(id);
  if (!node || source.at(-1) !== FIELD_OF[ask.kind] || source.at(-2) !== "capability_policy") return false;
  const isHeld = ask.kind === "tool" && node.holds.overlaps(ask.value);
  return !isHeld && admits(before.node(node.id)?.terms ?? before.sharedTerms, ask);
}

function wasAskedFor({ asked, sharedTerms }: BundleModel, ask: Ask): boolean {
  if (ask.kind === "tool") return spellsOut(asked, ask);
  if (ask.kind === "side_effect_level") return ask.value === "none" || !isLevel(ask.value) || spellsOut(asked, ask);
  return admits(asked, ask) || spellsOut(sharedTerms, ask);
}

/** What both bundles ask for beyond the parent ceiling: one gain for each thing, at its first source. */
export function oldExcesses({ before, after, parent }: Comparison): (PermissionGain & Gainer)[] {
  if (parent.isAbsent) return [];
  const excesses = ASK_KINDS.flatMap((kind) => asksOf(after.asked, kind)).filter(
    (ask) => parent.isExceededBy(ask) && spellsOut(before.asked, ask),
  );
  if (excesses.length === 0) return [];
  const unplaced = new Set(excesses.map((ask) => canonical(ask)));
  return placedAsks(after, after.nodes, (ask) => unplaced.delete(canonical(ask))).map(({ ask, node, source }) => ({
    rule: "still_beyond_ceiling",
    node,
    ask,
    source,
  }));
}

interface PlacedAsk {
  ask: Ask;
  node?: string;
  source: Path;
}

/** The wanted asks of these nodes and of the bundle itself, each with the place that makes it. */
function placedAsks(bundle: BundleModel, nodes: readonly NodeModel[], isWanted: (ask: Ask) => boolean): PlacedAsk[] {
  const placed: PlacedAsk[] = [];
  for (const node of nodes) {
    visitNodeAsks(node, (ask, path) => {
      if (isWanted(ask)) placed.push({ ask, node: node.id, source: [...node.path, ...path] });
    });
  }
  visitBundleAsks(bundle.spec, bundle.toolPolicy, (ask, source) => {
    if (isWanted(ask)) placed.push({ ask, source });
  });
  return placed;
}

function firstMention({ ask, node }: Gainer & { ask: Ask }): Sentence {
  const name = `the ${ask.kind === "side_effect_level" ? "level" : ask.kind} ${show(askValue(ask))}`;
  return {
    says: `A limit of ${show(node)} is the bundle's first mention of ${name}, and to name a thing is to ask for it.`,
    loss: `The bundle no longer asks for ${name}.`,
  };
}

export const PERMISSION_RULES: Rules<PermissionGain> = {
  newly_asked: {
    kind: ({ ask }) => ask.kind,
    permission: ({ ask }) => ask,
    explain: (gain, { before, after }) => {
      const from = gain.ask.kind === "side_effect_level" ? orElse(before.asked.level, "none") : undefined;
      const explanation = { ...gainOfAsk(gain.ask, nodeIn(after, gain), from), path: gain.source };
      return gain.onlyConfines ? { ...explanation, sentence: firstMention(gain) } : explanation;
    },
  },

  still_beyond_ceiling: {
    kind: ({ ask }) => ask.kind,
    permission: ({ ask }) => ask,
    explain: ({ ask, source }) => ({
      sentence: { says: `The bundle asks to ${abilityOf(ask)}, which is beyond the ceiling.` },
      hint: REMEDY,
      identity: [FROZEN.beyondTheCeiling, askValue(ask)],
      witness: null,
      path: source,
      to: askValue(ask),
    }),
  },

  tier_raised: {
    kind: "autonomy_tier",
    permission: ({ ask }) => ask,
    explain: ({ from, to }) => ({
      sentence: { can: `run at the autonomy tier ${to}` },
      hint: REMEDY,
      identity: to,
      witness: null,
      path: ["policy", "autonomy_tier"],
      from,
      to,
    }),
  },

  unknown_tier_changed: {
    kind: "unranked",
    explain: (change) => ({
      ...unrankedChange("autonomy_tier", change),
      identity: ["autonomy_tier", change.to],
      path: ["policy", "autonomy_tier"],
    }),
  },
};
