import type { Vertex } from "../../model/graph.js";
import { EMPTY_SET, intersection, type SharedSet } from "../../support/shared-set.js";
import type { Flow, NewFlows } from "../gain.js";
import type { NameSets } from "./name-sets.js";
import type { OpenRoutes } from "./open-routes.js";

const MOST_NAMED = 3;

/** A tool of one node, and the tools that it newly follows. */
interface Following {
  tool: string;
  sources: SharedSet;
}

/** How the result's flows are traced. */
interface FlowMap {
  open: OpenRoutes;
  sets: NameSets;
  /** The tools with which a node starts a flow to the target. */
  toolsOf: (source: Vertex, target: Vertex) => SharedSet;
}

/** What a gain says of the flows that newly end at a node. It is undefined exactly when there are none. */
export function newFlowsInto(target: Vertex, followings: readonly Following[], map: FlowMap): NewFlows | undefined {
  const { sets } = map;
  const found = followings.filter(({ sources }) => sources !== EMPTY_SET);
  const [first] = found;
  if (!first) return undefined;
  return {
    follows: found.map(({ tool, sources }) => ({ tool, checksum: sets.checksumOf(sources).toString(16) })),
    firstSources: { some: sets.firstOf(first.sources, MOST_NAMED), count: Number(sets.countOf(first.sources)) },
    flow: nearestFlow(target, first, map),
  };
}

function nearestFlow(target: Vertex, { tool, sources }: Following, { open, sets, toolsOf }: FlowMap): Flow | undefined {
  for (const way of open.waysInto(target)) {
    const tools = intersection(toolsOf(way.source, target), sources);
    if (tools === EMPTY_SET) continue;
    const route = way.route();
    return { tools: [...sets.firstOf(tools, 1), tool], route, addedLinks: open.addedAmong(route) };
  }
  return undefined;
}
