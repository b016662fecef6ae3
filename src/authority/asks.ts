import { canonical } from "../json/canonical.js";
import { levelOfTier, managesItsWorktree, tierOf, visitBundleAsks, visitNodeAsks } from "../model/asks.js";
import type { BundleModel } from "../model/bundle.js";
import type { NodeModel } from "../model/node.js";
import { ASK_KINDS, type Ask, admits, asksOf, FIELD_OF, isLevel, spellsOut } from "../model/scope.js";
import { rank, TIERS } from "../schema/orders.js";
import { groupBy } from "../support/collections.js";
import type { Path } from "../support/pointer.js";
import type { Comparison } from "./comparison.js";
import type { AskGain, Gain } from "./gain.js";

/** The first promise: there is no gain exactly when the bundle as a whole asks for nothing new. */
export const askGains = (comparison: Comparison): Gain[] => [
  ...higherTier(comparison),
  ...newAsks(comparison),
  ...newConnectorScopes(comparison),
  ...newCommands(comparison),
  ...ownWorktree(comparison),
  ...unlistedApprovals(comparison),
  ...entriesTakenOver(comparison),
];

/** The tier is higher. An earlier tier that is unknown has no rank, so any change to it counts. */
function higherTier({ before, after, isNewBundle }: Comparison): AskGain[] {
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
function newAsks({ before, after, touched, parent }: Comparison): Gain[] {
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
export function oldExcesses({ before, after, parent }: Comparison): Gain[] {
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

/** A connector gains a scope, or is new. */
function newConnectorScopes({ before, after }: Comparison): AskGain[] {
  if (before.spec.connectors === after.spec.connectors) return [];
  const earlier = groupBy(before.spec.connectors ?? [], ({ id }) => id);
  return (after.spec.connectors ?? []).flatMap((connector, index): AskGain[] => {
    const namesakes = earlier.get(connector.id);
    if (!namesakes) return [{ rule: "connector_added", connector, index }];
    const had = new Set(namesakes.flatMap(({ scopes }) => scopes ?? []));
    return (connector.scopes ?? []).flatMap((scope, position) =>
      had.has(scope) ? [] : { rule: "scope_added", connector, index, scope, position },
    );
  });
}

/** A command is new. */
function newCommands({ before, after }: Comparison): AskGain[] {
  if (before.spec.environment === after.spec.environment) return [];
  const had = new Set(before.spec.environment?.command_gates);
  return (after.spec.environment?.command_gates ?? []).flatMap((command, index) =>
    had.has(command) ? [] : { rule: "command_added", command, index },
  );
}

/** The worktree policy leaves `host_managed`. */
function ownWorktree({ before, after }: Comparison): AskGain[] {
  if (managesItsWorktree(before.spec) || !managesItsWorktree(after.spec)) return [];
  return [{ rule: "worktree_taken", policy: after.spec.environment?.worktree_policy }];
}

/** An entry of `approval_required` is gone, unless it was the id of a node that is gone too, and names no tool. */
function unlistedApprovals({ before, after }: Comparison): AskGain[] {
  if (before.spec.policy === after.spec.policy) return [];
  const leftWithItsNode = (entry: string) => before.node(entry) && !after.node(entry);
  return [...before.approvalRequired]
    .filter((entry) => !after.approvalRequired.has(entry))
    .filter((entry) => !leftWithItsNode(entry) || after.namesTool(entry))
    .map((entry) => ({ rule: "approval_unlisted", entry }));
}

/** A node takes the id of an entry that named no node. The next change could remove the node, and the entry with it. */
function entriesTakenOver({ original, after }: Comparison): Gain[] {
  return [...original.approvalRequired]
    .filter((entry) => after.node(entry) && !original.node(entry))
    .map((node) => ({ rule: "approval_entry_taken", node }));
}
