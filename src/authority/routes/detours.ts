import type { Link, Vertex } from "../../model/graph.js";
import { spend } from "../../support/budget.js";
import { COST } from "../../support/costs.js";
import { isEnd, type Pass, type Passes } from "./passes.js";
import type { Routes } from "./routes.js";

export interface Detours {
  /** The links at which a new route to the node leaves what could already run without the passes. */
  departures: Link[];
  /** The links from the first departure to the node. */
  detour: Link[];
}

/** Finds every departure, by walking back from `target` along new links and through nodes that could not run. */
export function traceDetour(routes: Routes, target: Vertex, withheld: Passes): Detours {
  const reach = routes.reach();
  const earlierReach = routes.guards().reach;
  const isTaken = ({ index, from }: Link) =>
    !withheld.has(reach.labels[index] as Pass) && (!from || reach.runsWithout(from, withheld));
  const onward = new Map<Vertex, Link | undefined>([[target, undefined]]);
  const departures: Link[] = [];
  for (const vertex of onward.keys()) {
    spend(COST.traceLink * vertex.incoming.length);
    for (const link of vertex.incoming) {
      if ((vertex === target && !routes.isNew(link)) || !isTaken(link)) continue;
      const old = link.from && routes.earlier(link.from);
      if (link.from && !(old && earlierReach.runs(old))) {
        if (!onward.has(link.from)) onward.set(link.from, link);
      } else if (!old || isEnd(old) || earlierReach.runsWithout(old, withheld)) departures.push(link);
    }
  }
  const detour: Link[] = [];
  for (let link = departures[0]; link; link = onward.get(link.to)) detour.push(link);
  return { departures, detour };
}
