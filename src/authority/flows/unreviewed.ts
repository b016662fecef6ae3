import type { Vertex } from "../../model/graph.js";
import { isExact } from "../../model/patterns.js";
import { sorted } from "../../support/order.js";
import { EMPTY_SET, intersection, type SharedSet, without } from "../../support/shared-set.js";
import type { Comparison } from "../comparison.js";
import type { Flow, ReviewGain } from "../gain.js";
import { actingInResult } from "./acting.js";
import { EarlierFlows } from "./earlier-flows.js";
import { heldToolsIn } from "./held-tools.js";
import { OpenRoutes } from "./open-routes.js";
import { ToolSets } from "./tool-sets.js";
import { Upstream } from "./upstream.js";

const MOST_NAMED = 3;

/**
 * The fifth promise. There is a gain exactly when a tool that followed another, and never unreviewed, now follows it
 * unreviewed, by a route on which no node is in `bypassed`.
 */
export function unreviewedWork(comparison: Comparison, bypassed: ReadonlySet<string>): ReviewGain[] {
  const { before, after } = comparison;
  const routes = comparison.approvalRoutes();
  if (!routes.hadGates()) return [];
  const open = new OpenRoutes(routes, bypassed);
  const changed = open.changedAmong(comparison.withOtherPolicies);
  const heldBy = heldToolsIn(before, after);
  const isActing = actingInResult(comparison);
  const actingToolsOf = ({ node }: Vertex) => heldBy(node).filter((tool) => isActing(node, tool));
  const holders = open.spread(changed, "outgoing").filter((vertex) => actingToolsOf(vertex).length > 0);
  if (holders.length === 0) return [];

  // Only a tool from before a change can be newly followed.
  const sets = new ToolSets(open.spread(changed, "incoming").flatMap(actingToolsOf));
  const earlier = new EarlierFlows(comparison, (node) => sets.setOf(heldBy(node)));
  const upstream = new Upstream(
    (link) => open.isOpen(link),
    (vertex) => sets.setOf(actingToolsOf(vertex)),
  );

  function newSourcesOf(vertex: Vertex, tool: string): SharedSet {
    // The two tools must differ, as two that one pattern covers may.
    const others = without(upstream.toolsBefore(vertex), sets.setOf(isExact(tool) ? [tool] : []));
    return others === EMPTY_SET ? others : earlier.alwaysReviewed(others, vertex.node, tool);
  }

  function flowInto(vertex: Vertex, tool: string, sources: SharedSet): Flow | undefined {
    const sourcesAt = (each: Vertex) => intersection(upstream.toolsOf(each), sources);
    const route = open.routeInto(vertex, (each) => sourcesAt(each) !== EMPTY_SET);
    const source = route[0]?.from;
    const addedLinks = route.filter((link) => routes.isAdded(link));
    return source && { tools: [...sets.firstOf(sourcesAt(source), 1), tool], route, addedLinks };
  }

  return upstream.inOrder(holders).flatMap((vertex): ReviewGain[] => {
    const found = sorted(actingToolsOf(vertex))
      .map((tool) => ({ tool, sources: newSourcesOf(vertex, tool) }))
      .filter(({ sources }) => sources !== EMPTY_SET);
    const [first] = found;
    if (!first) return [];
    const follows = found.map(({ tool, sources }) => ({ tool, checksum: sets.checksumOf(sources).toString(16) }));
    const firstSources = { some: sets.firstOf(first.sources, MOST_NAMED), count: Number(sets.countOf(first.sources)) };
    return [
      {
        rule: "work_unreviewed",
        node: vertex.id,
        follows,
        firstSources,
        flow: flowInto(vertex, first.tool, first.sources),
      },
    ];
  });
}
