import { valueAt } from "../../../util/values.js";
import { type Ask, hasLimit } from "../../permissions.js";
import { type Comparison, newHoldersOf } from "../comparison.js";
import type { Terms } from "../model/effective-policy.js";
import { annotationEntries, type NodeModel } from "../model/node.js";
import type { BypassGain } from "./bypasses.js";
import { ClosestHolderFinder, type ClosestHolderGain, type Shortfall, selfGranted } from "./closest-holder.js";
import { newTool } from "./existing-nodes.js";
import { type NodeSettingGain, opaqueGainsOnArrival } from "./node-settings.js";
import { outrankingAsks } from "./policies/approval-rules.js";
import { destinationOf, fieldOf, type TermGain } from "./policies/index.js";
import { limitGains } from "./policies/limits.js";
import { definitionGains, type ToolGain } from "./policies/tools.js";
import { writeListGains } from "./policies/write-list.js";
import { type Gainer, gainedBy, permissionToUse, type Rules } from "./rule.js";

export type NewHolderGain = { rule: "tool_taken"; tool: string };

/** Most of what a new holder can gain is found by the rules of other files. */
type HolderGain = (NewHolderGain | ClosestHolderGain | TermGain | NodeSettingGain | BypassGain) & Gainer;

const PLACES: Ask["kind"][] = ["capability", "workspace_root", "read_only_root"];

/**
 * The third promise: there is no gain exactly when whoever newly holds a tool holds it under the limits and approvals
 * of a node that already did. A node that nothing could reach before holds all of its tools newly.
 */
export function newHolderGains(comparison: Comparison): HolderGain[] {
  const finder = ClosestHolderFinder.for(comparison);
  return newHoldersOf(comparison).flatMap(({ node, tools, isArrival }) => {
    const gainer = {
      node: node.id,
      wokenBy: comparison.wokenBy(node.id),
    };
    const precedents = tools.map((tool) => ({ tool, closest: finder.closestTo(node, tool) }));
    const ofTools = [
      ...gainedBy(gainer, routineToolsTaken(comparison, node, tools)),
      ...precedents.flatMap((precedent) => holdingGains(comparison, node, precedent, gainer)),
    ];
    if (!isArrival) return ofTools;
    const ofNode = [
      ...opaqueGainsOnArrival(node),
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
 * Reachable nodes held the tool: the closest must cover the new holder, which must also need that node's passes, unless
 * the tool is routine.
 */
function holdingGains(
  comparison: Comparison,
  node: NodeModel,
  { tool, closest }: Precedent,
  gainer: Gainer,
): HolderGain[] {
  if (!closest) return firstHolderGains(comparison, node, tool, gainer);
  const like = closest.holder.id;
  const skip = comparison.marks.isRoutine(tool) ? undefined : comparison.routes().skipOfHolder(like, node.id);
  const bypass: BypassGain[] = skip ? [{ rule: "holder_skips_gate", tool, skip }] : [];
  return gainedBy({ holding: { tool, like }, ...gainer }, [...closest.gains, ...bypass]);
}

/**
 * None did: the tool is a gain unless it is routine or `tool_policy` granted it, and then it is held by name only. Either
 * way, the write list, capabilities and roots must admit no more than those that the earlier workflow's own policies set.
 */
function firstHolderGains(comparison: Comparison, node: NodeModel, tool: string, gainer: Gainer): HolderGain[] {
  const { sharedTerms: shared, toolPolicy } = comparison.before;
  const ofTool: (NewHolderGain | ToolGain)[] =
    toolPolicy.isGranted(tool) || isFreeToTake(tool, comparison)
      ? definitionGains(annotationEntries(shared, tool), node, tool)
      : [{ rule: "tool_taken", tool }];
  const ofTerms = [...beyondWorkflow(shared, node.terms), ...outrankingAsks(shared, node.terms)];
  return [...gainedBy(gainer, ofTool), ...gainedBy({ holding: { tool }, ...gainer }, ofTerms)];
}

function beyondWorkflow(shared: Terms, terms: Terms): TermGain[] {
  const limited = PLACES.filter((kind) => hasLimit(shared, kind));
  return [...limitGains(shared, terms, limited), ...writeListGains(shared, terms)];
}

/** A node that holds no tool must also keep within those. What it merely inherits is reported on the workflow. */
function bareNodeGains({ before }: Comparison, { holds, terms, spec }: NodeModel): TermGain[] {
  if (!holds.isEmpty) return [];
  const isOwn = (gain: TermGain) => Object.keys(valueAt(spec, fieldOf(gain)) ?? {}).length > 0;
  return beyondWorkflow(before.sharedTerms, terms).filter(isOwn);
}

/** What a new node grants itself, unless the earlier workflow or one of its closest holders had it too. */
function sharedWithNone({ before, after }: Comparison, node: NodeModel, precedents: Precedent[]): TermGain[] {
  // What it merely inherits from the result's workflow is reported there.
  const own = selfGranted(after.sharedTerms, node.terms);
  if (own.length === 0) return own;
  const references = new Set([before.sharedTerms, ...precedents.flatMap(({ closest }) => closest?.holder.terms ?? [])]);
  const beyondEach = [...references].map((terms) => new Set(selfGranted(terms, node.terms).map(destinationOf)));
  return own.filter((gain) => {
    const destination = destinationOf(gain);
    return beyondEach.every((destinations) => destinations.has(destination));
  });
}

/** It is routine, and no entry of the earlier `tool_policy` denies, or may deny, any tool that it covers. */
export function isFreeToTake(tool: string, { marks, before: { toolPolicy } }: Comparison): boolean {
  return marks.isRoutine(tool) && !toolPolicy.denials.overlaps(tool) && !toolPolicy.unreadable.overlaps(tool);
}
export const NEW_HOLDER_RULES: Rules<NewHolderGain> = {
  tool_taken: {
    kind: "tool",
    permission: permissionToUse,
    explain: newTool,
  },
};
