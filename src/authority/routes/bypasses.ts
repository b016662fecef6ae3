import { type Link, pathOfLink, type Vertex } from "../../model/graph.js";
import { ANY_LOST_EDGE, lostEdges } from "../../patch/draft.js";
import { spend } from "../../support/budget.js";
import { COST } from "../../support/costs.js";
import { sorted } from "../../support/order.js";
import type { Gain } from "../gain.js";
import type { Passes } from "./guards.js";
import { choiceOf, isEnd, type Pass } from "./passes.js";
import type { Routes } from "./routes.js";

// The fourth promise. Withhold any set of passes: a node that could not be reached without them still cannot be.
//
// No search over sets is needed. The first node on a route to break the rule is entered by a new link, and it is safe
// exactly when every route to it collects one of its last passes.

const NO_TOOL_HINT = "Lead the new route into the gate, or end it at a separate node for this outcome.";

export function bypasses(routes: Routes): Gain[] {
  if (routes.isUnchanged || !routes.hadGates()) return [];
  const gains: Gain[] = [];
  for (const vertex of routes.after.vertices) {
    const old = routes.earlier(vertex);
    if (!old || !routes.guards().isGuarded(old)) continue;
    if (vertex.needs >= old.needs && !vertex.incoming.some((link) => routes.isNew(link))) continue;
    const skipped = isEnd(old)
      ? []
      : routes
          .guards()
          .needsOf(old)
          .filter((passes) => routes.reach().runsWithout(vertex, passes));
    for (const passes of skipped) {
      const gain =
        old.needs > 1 || vertex.needs > 1 ? joinBypass(routes, vertex, passes) : nodeBypass(routes, vertex, passes);
      if (gain) gains.push({ ...gain, node: vertex.id, hint: vertex.node.holds.isEmpty ? NO_TOOL_HINT : undefined });
    }
  }
  return gains;
}

/** Where the finding points, and which operation is blamed: the added link nearest to the node. */
function placed(routes: Routes, gain: Gain, vertex: Vertex, links: Link[]): Gain {
  const added = links.filter((link) => routes.isAdded(link)).map(pathOfLink);
  const gates = (gain.route?.gates ?? []).slice(0, 8).map((gate) => lostEdges("from", gate));
  return {
    ...gain,
    path: added[0] ?? vertex.node.path,
    causes: [...added.slice(0, 1), lostEdges("to", vertex.id), ...gates, ANY_LOST_EDGE],
  };
}

function joinBypass(routes: Routes, join: Vertex, skipped: Passes): Gain {
  const gain = routes.bypass("run", skipped, () => routes.reach().routeWithout(join, skipped));
  const inputs = join.incoming.filter((link) => routes.isNew(link));
  return placed(routes, { ...gain, what: [gain.what, join.needs, inputs.map(choiceOf).sort()] }, join, inputs);
}

/**
 * Walks back along new links to where they leave what could already run without these passes. If they only leave
 * nodes that are bypassed themselves, that is the finding, and this node has none.
 */
function nodeBypass(routes: Routes, target: Vertex, skipped: Passes): Gain | undefined {
  const reach = routes.reach();
  const earlierReach = routes.guards().reach;
  const onward = new Map<Vertex, Link | undefined>([[target, undefined]]);
  const departures: Link[] = [];
  for (const vertex of onward.keys()) {
    spend(COST.traceLink * vertex.incoming.length);
    for (const link of vertex.incoming) {
      const { from } = link;
      if (skipped.has(reach.labels[link.index] as Pass) || (vertex === target && !routes.isNew(link))) continue;
      if (from && !reach.runsWithout(from, skipped)) continue;
      const old = from && routes.earlier(from);
      if (from && !(old && earlierReach.runs(old))) {
        if (!onward.has(from)) onward.set(from, link);
      } else if (!old || isEnd(old) || earlierReach.runsWithout(old, skipped)) departures.push(link);
    }
  }
  const [first] = departures;
  if (!first) return undefined;
  const detour: Link[] = [];
  for (let link: Link | undefined = first; link; link = onward.get(link.to)) detour.push(link);
  const gain = routes.bypass("run", skipped, () => [
    ...(first.from ? reach.routeWithout(first.from, skipped) : []),
    ...detour,
  ]);
  return placed(routes, { ...gain, what: [gain.what, sorted(departures.map(choiceOf))] }, target, detour.toReversed());
}
