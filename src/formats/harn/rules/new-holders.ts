// A new node may take a tool, but only on the limits and approvals of a node that already held it. If `edit` may write
// to src/ after `review`, a new `fix` may too. It may not write elsewhere, or before `review`.

import { valueAt } from "../../../util/values.js";
import { hasLimit, type Permission } from "../../permissions.js";
import { type Comparison, newHoldersOf } from "../comparison.js";
import type { EffectivePolicy } from "../model/effective-policy.js";
import { annotationEntries, type NodeModel } from "../model/node.js";
import type { BypassGain } from "./bypasses.js";
import { ClosestHolderFinder, type ClosestHolderGain, type Shortfall, selfGranted } from "./closest-holder.js";
import { newTool } from "./existing-nodes.js";
import { type NodeSettingGain, settingsOfNewNode } from "./node-settings.js";
import { outrankingAsks } from "./policies/approval-rules.js";
import { destinationOf, fieldOf, type PolicyGain } from "./policies/index.js";
import { limitGains } from "./policies/limits.js";
import { definitionGains, type ToolGain } from "./policies/tools.js";
import { writeListGains } from "./policies/write-list.js";
import { type Gainer, gainedBy, permissionToUse, type Rules } from "./rule.js";

export type NewHolderGain = { rule: "tool_taken"; tool: string };

/** Most of what a new holder can gain is found by the rules of other files. */
type HolderGain = (NewHolderGain | ClosestHolderGain | PolicyGain | NodeSettingGain | BypassGain) & Gainer;

const PLACES: Permission["kind"][] = ["capability", "workspace_root", "read_only_root"];

/** Checks each node that holds a tool newly. One that no run could reach before holds all of its tools newly. */
export function newHolderGains(comparison: Comparison): HolderGain[] {
  const finder = ClosestHolderFinder.for(comparison);
  return newHoldersOf(comparison).flatMap(({ node, tools, isNewlyRun }) => {
    const gainer = { node: node.id, reachedBy: comparison.reachedBy(node.id) };
    const precedents = tools.map((tool) => ({ tool, closest: finder.closestTo(node, tool) }));
    const ofTools = [
      ...gainedBy(gainer, routineToolsTaken(comparison, node, tools)),
      ...precedents.flatMap((precedent) => holdingGains(comparison, node, precedent, gainer)),
    ];
    if (!isNewlyRun) return ofTools;
    const ofNode = [
      ...settingsOfNewNode(node),
      ...sharedWithNone(comparison, node, precedents),
      ...bareNodeGains(comparison, node),
    ];
    return [...ofTools, ...gainedBy(gainer, ofNode)];
  });
}

/** A tool that a node newly holds, and the closest of the reachable nodes that held it, if any did. */
interface Precedent {
  tool: string;
  closest: Shortfall | undefined;
}

/** Each is a gain even if another node held it, so that the report shows all that passed because it is routine. */
function routineToolsTaken(comparison: Comparison, { holds }: NodeModel, tools: string[]): NewHolderGain[] {
  const free = new Set(tools.filter((tool) => isFreeToTake(tool, comparison)));
  return free.size === 0 ? [] : holds.all.flatMap((tool) => (free.has(tool) ? { rule: "tool_taken", tool } : []));
}

/**
 * The new holder's policy must be no looser than the closest earlier holder's. Unless the tool is routine, it must also
 * be behind the same gates.
 */
function holdingGains(comparison: Comparison, node: NodeModel, precedent: Precedent, gainer: Gainer): HolderGain[] {
  const { tool, closest } = precedent;
  if (!closest) return firstHolderGains(comparison, node, tool, gainer);
  const like = closest.holder.id;
  const skip = comparison.labels.isRoutine(tool) ? undefined : comparison.routes().skipOfHolder(like, node.id);
  const bypass: BypassGain[] = skip ? [{ rule: "holder_skips_gate", tool, skip }] : [];
  return gainedBy({ holding: { tool, like }, ...gainer }, [...closest.gains, ...bypass]);
}

/**
 * No reachable node held the tool. Then taking it is a gain, unless it is routine or `tool_policy` granted it, and such
 * a tool must come with no definition of its own. Either way, the node must keep within the write list, capabilities
 * and roots of the earlier workflow.
 */
function firstHolderGains(comparison: Comparison, node: NodeModel, tool: string, gainer: Gainer): HolderGain[] {
  const { sharedPolicy: shared, toolPolicy } = comparison.before;
  const ofTool: (NewHolderGain | ToolGain)[] =
    toolPolicy.isGranted(tool) || isFreeToTake(tool, comparison)
      ? definitionGains(annotationEntries(shared, tool), node, tool)
      : [{ rule: "tool_taken", tool }];
  const ofPolicy = [...beyondWorkflow(shared, node.policy), ...outrankingAsks(shared, node.policy)];
  return [...gainedBy(gainer, ofTool), ...gainedBy({ holding: { tool }, ...gainer }, ofPolicy)];
}

function beyondWorkflow(shared: EffectivePolicy, policy: EffectivePolicy): PolicyGain[] {
  const limited = PLACES.filter((kind) => hasLimit(shared, kind));
  return [...limitGains(shared, policy, limited), ...writeListGains(shared, policy)];
}

/**
 * A new node with no tool must keep within the workflow's limits too. What it only inherits is reported on the
 * workflow.
 */
function bareNodeGains({ before }: Comparison, { holds, policy, spec }: NodeModel): PolicyGain[] {
  if (!holds.isEmpty) return [];
  const isOwn = (gain: PolicyGain) => Object.keys(valueAt(spec, fieldOf(gain)) ?? {}).length > 0;
  return beyondWorkflow(before.sharedPolicy, policy).filter(isOwn);
}

/**
 * What a new node approves for itself, such as `auto_approve`, unless the earlier workflow or a holder that it is like
 * did too.
 */
function sharedWithNone({ before, after }: Comparison, node: NodeModel, precedents: Precedent[]): PolicyGain[] {
  // What it merely inherits from the result's workflow is reported there.
  const own = selfGranted(after.sharedPolicy, node.policy);
  if (own.length === 0) return own;
  const ofHolders = precedents.flatMap(({ closest }) => closest?.holder.policy ?? []);
  const references = new Set([before.sharedPolicy, ...ofHolders]);
  const beyondEach = [...references].map((policy) => new Set(selfGranted(policy, node.policy).map(destinationOf)));
  return own.filter((gain) => {
    const destination = destinationOf(gain);
    return beyondEach.every((destinations) => destinations.has(destination));
  });
}

/** It is routine, and no entry of the earlier `tool_policy` denies, or may deny, any tool that it covers. */
export function isFreeToTake(tool: string, { labels, before: { toolPolicy } }: Comparison): boolean {
  return labels.isRoutine(tool) && !toolPolicy.denials.overlaps(tool) && !toolPolicy.unreadable.overlaps(tool);
}

export const NEW_HOLDER_RULES: Rules<NewHolderGain> = {
  tool_taken: { kind: "tool", permission: permissionToUse, explain: newTool },
};
