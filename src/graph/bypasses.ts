import { COST, spend } from "../util/limits.js";
import { type Link, linksOnward, type Vertex } from "./graph.js";
import { isEnd, type Passes } from "./passes.js";
import type { Routes, Skip } from "./routes.js";

/** A node that a run can now get to without passes that it needed. */
type Bypass = { node: string; skip: Skip; addedLinks: Link[] } & (
  | { isJoin: false /** Where the new routes leave the old ones. */; departures: Link[] }
  | { isJoin: true; needs: number; newInputs: Link[] }
);

/**
 * The nodes that a run can now get to without an approval that they needed. Withhold any set of passes: a node that
 * could not be reached without them must still be out of reach. In draft → review → send, withholding review's pass
 * cuts `send` off. After an edge from `draft` to `send` it does not, so that is a bypass. With joins there may be a
 * rare one too many, and never one too few.
 *
 * No search over sets is needed. The first node on a route to break the rule is entered by a new link, and it is safe
 * exactly when every route to it collects one of its last passes.
 */
export function findBypasses(routes: Routes): Bypass[] {
  if (routes.isUnchanged || !routes.hadGates()) return [];
  const gains: Bypass[] = [];
  for (const vertex of routes.after.vertices) {
    const old = routes.earlier(vertex);
    if (!old || !isProtected(routes, old) || !isEnteredAnew(routes, vertex)) continue;
    const isJoin = old.needs > 1 || vertex.needs > 1;
    for (const passes of routes.guards().needsOf(old)) {
      if (!routes.reach().runsWithout(vertex, passes)) continue;
      const gain = isJoin ? joinBypass(routes, vertex, passes) : nodeBypass(routes, vertex, passes);
      if (gain) gains.push(gain);
    }
  }
  return gains;
}

/** It needed some pass. A node that only marks an outcome may always be reached in a new way. */
const isProtected = (routes: Routes, old: Vertex) =>
  routes.guards().isGuarded(old) && !isEnd(old) && !routes.isUnprotected(old);

const needsFewerInputs = (routes: Routes, vertex: Vertex) => vertex.needs < (routes.earlier(vertex)?.needs ?? 0);

/** A new edge or start enters it, or it needs fewer inputs. */
const isEnteredAnew = (routes: Routes, vertex: Vertex) =>
  needsFewerInputs(routes, vertex) || vertex.incoming.some((link) => routes.isNew(link));

/** A join is bypassed if it waits for fewer inputs than it did, or if a new input can run without these passes. */
function joinBypass(routes: Routes, join: Vertex, passes: Passes): Bypass | undefined {
  const newInputs = join.incoming.filter((link) => routes.isNew(link));
  const addedInputs = newInputs.filter((link) => routes.isAdded(link));
  const isOpen = (link: Link) => routes.reach().takesWithout(link, passes);
  if (!needsFewerInputs(routes, join) && !newInputs.some(isOpen)) return undefined;
  const shown = addedInputs.find(isOpen);
  const findRoute = () => (shown ? routeEndingIn(routes, [shown], passes) : routes.reach().routeWithout(join, passes));
  const skip = routes.skipOf(join, passes, findRoute);
  const addedLinks = [...skip.route.filter((link) => routes.isAdded(link)).reverse(), ...addedInputs];
  return { isJoin: true, node: join.id, skip, needs: join.needs, newInputs, addedLinks };
}

/** Undefined if the new links only leave nodes that are bypassed themselves. One new edge is then one finding. */
function nodeBypass(routes: Routes, target: Vertex, passes: Passes): Bypass | undefined {
  const { departures, detour } = traceDetour(routes, target, passes);
  if (departures.length === 0) return undefined;
  const skip = routes.skipOf(target, passes, () => routeEndingIn(routes, detour, passes));
  const addedLinks = detour.toReversed().filter((link) => routes.isAdded(link));
  const named = namedDepartures(routes, target, skip, departures);
  return { isJoin: false, node: target.id, skip, departures: named, addedLinks };
}

/** A fingerprint names every departure, so that no new way round can ride on the waiver of another. */
function namedDepartures(routes: Routes, target: Vertex, { named }: Skip, departures: Link[]): Link[] {
  if (routes.forFingerprints() === routes) return departures;
  return [...new Set([...traceDetour(routes.forFingerprints(), target, named).departures, ...departures])];
}

function routeEndingIn(routes: Routes, links: Link[], withheld: Passes): Link[] {
  const departure = links[0]?.from;
  return departure ? [...routes.reach().routeWithout(departure, withheld), ...links] : links;
}

interface Detours {
  /** The links at which a new route leaves the part of the graph that could already run without the passes. */
  departures: Link[];
  /** The links from one departure to the node, by way of an added link if there is such a way. */
  detour: Link[];
}

/**
 * Finds where each new route to `target` leaves the old ones. It walks back along new links, and on through any node
 * that gets no finding of its own: one that could not run before, or that needs no protection.
 */
function traceDetour(routes: Routes, target: Vertex, withheld: Passes): Detours {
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
