import { annotationEntries, type NodeModel } from "../../model/node.js";
import { type Ask, hasLimit } from "../../model/scope.js";
import type { Terms } from "../../model/terms.js";
import { valueAt } from "../../support/pointer.js";
import type { Comparison } from "../comparison.js";
import { type Gain, type Gainer, gainedBy, type NodeGain, type RouteGain, type TermGain } from "../gain.js";
import { opaqueGainsOnArrival } from "../opaque-nodes.js";
import { isFreeToTake } from "../routine-tools.js";
import { limitGains } from "../terms/limits.js";
import { outrankingAsks } from "../terms/outranking.js";
import { destinationOf, fieldOf } from "../terms/traits.js";
import { writeListGains } from "../terms/write-list.js";
import { ClosestHolderFinder, type Shortfall } from "./closest.js";
import { newHoldersOf } from "./new-holders.js";
import { definitionGains, selfGranted } from "./terms.js";

const PLACES: Ask["kind"][] = ["capability", "workspace_root", "read_only_root"];

/**
 * The third promise: there is no gain exactly when whoever newly holds a tool holds it under the limits and approvals
 * of a node that already did. A node that nothing could reach before holds all of its tools newly.
 */
export function newHolderGains(comparison: Comparison): Gain[] {
  const routes = comparison.routes();
  const finder = ClosestHolderFinder.for(comparison);
  return newHoldersOf(comparison).flatMap(({ node, tools, isArrival }) => {
    const gainer = {
      node: node.id,
      wokenBy: routes.wokenBy(node.id),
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
function routineToolsTaken(comparison: Comparison, { holds }: NodeModel, tools: string[]): NodeGain[] {
  const free = new Set(tools.filter((tool) => isFreeToTake(tool, comparison)));
  return free.size === 0 ? [] : holds.all.flatMap((tool) => (free.has(tool) ? { rule: "tool_taken", tool } : []));
}

/**
 * Reachable nodes held the tool: the closest must cover the new holder, which must also need that node's passes, unless
 * the tool is routine.
 */
function holdingGains(comparison: Comparison, node: NodeModel, { tool, closest }: Precedent, gainer: Gainer): Gain[] {
  if (!closest) return firstHolderGains(comparison, node, tool, gainer);
  const like = closest.holder.id;
  const skip = comparison.marks.isRoutine(tool) ? undefined : comparison.routes().skipOfHolder(like, node.id);
  const bypass: RouteGain[] = skip ? [{ rule: "holder_skips_gate", tool, skip }] : [];
  return gainedBy({ holding: { tool, like }, ...gainer }, [...closest.gains, ...bypass]);
}

/**
 * None did: the tool is a gain unless it is routine or `tool_policy` granted it, and then it is held by name only. Either
 * way, the write list, capabilities and roots must admit no more than those that the earlier workflow's own policies set.
 */
function firstHolderGains(comparison: Comparison, node: NodeModel, tool: string, gainer: Gainer): Gain[] {
  const { sharedTerms: shared, toolPolicy } = comparison.before;
  const ofTool: NodeGain[] =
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
