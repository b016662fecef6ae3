import { type Link, linksOnward, type Vertex } from "../../model/graph.js";
import { spend } from "../../support/budget.js";
import { COST } from "../../support/costs.js";
import { isEnd, type Passes } from "./passes.js";
import type { Routes } from "./routes.js";

export interface Detours {
  /** The links at which a new route to the node leaves what could already run without the passes. */
  departures: Link[];
  /** The links from one departure to the node, by way of an added link if there is such a way. */
  detour: Link[];
}

/**
 * Finds every departure, by walking back from `target` along new links, and through the nodes that have no gain of their
 * own to answer for the route: those that could not run, and unprotected ones.
 */
export function traceDetour(routes: Routes, target: Vertex, withheld: Passes): Detours {
  const reach = routes.reach();
  const earlierReach = routes.guards().reach;
  const isPassedThrough = (old: Vertex) =>
    !earlierReach.runs(old) || (routes.isUnprotected(old) && !earlierReach.runsWithout(old, withheld));
  const onward = new Map<Vertex, Link | undefined>([[target, undefined]]);
  const departures: Link[] = [];
  for (const vertex of onward.keys()) {
    spend(COST.traceLink * vertex.incoming.length);
    for (const link of vertex.incoming) {
      if ((vertex === target && !routes.isNew(link)) || !reach.takesWithout(link, withheld)) continue;
      const old = link.from && routes.earlier(link.from);
      if (link.from && (!old || isPassedThrough(old))) {
        if (!onward.has(link.from)) onward.set(link.from, link);
      } else if (!old || isEnd(old) || earlierReach.runsWithout(old, withheld)) departures.push(link);
    }
  }
  const leadsOnByAdded = new Map<Vertex, boolean>();
  const takesAdded = (link: Link | undefined) =>
    link !== undefined && (routes.isAdded(link) || leadsOnByAdded.get(link.to) === true);
  for (const [vertex, link] of onward) leadsOnByAdded.set(vertex, takesAdded(link));
  const novel = departures.find(takesAdded);
  const [first] = departures;
  // An older route may go round the same gate, and lose its exemption by an edge that was added further back.
  const mayHaveLostExemption = !novel && first && !(first.from && routes.earlier(first.from)?.isGate);
  const detour =
    (mayHaveLostExemption && wayFromAddedLink(routes, target, withheld)) || linksOnward(novel ?? first, onward);
  return { departures, detour };
}

/** The links to a node from the nearest added one, on a route that collects none of these passes. */
function wayFromAddedLink(routes: Routes, target: Vertex, withheld: Passes): Link[] | undefined {
  const onward = new Map<Vertex, Link | undefined>([[target, undefined]]);
  for (const { incoming } of onward.keys()) {
    spend(COST.traceLink * incoming.length);
    for (const link of incoming.filter((each) => routes.reach().takesWithout(each, withheld))) {
      if (routes.isAdded(link)) return linksOnward(link, onward);
      if (link.from && !onward.has(link.from)) onward.set(link.from, link);
    }
  }
  return undefined;
}
