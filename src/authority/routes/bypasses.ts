import type { Link, Vertex } from "../../model/graph.js";
import type { RouteGain, Skip } from "../gain.js";
import { traceDetour } from "./detours.js";
import { isEnd, type Passes } from "./passes.js";
import type { Routes } from "./routes.js";

/**
 * The fourth promise. Withhold any set of passes: a node that could not be reached without them still cannot be.
 * Without joins there is a gain exactly when that is broken. With joins there may be a rare one too many.
 *
 * No search over sets is needed. The first node on a route to break the rule is entered by a new link, and it is safe
 * exactly when every route to it collects one of its last passes.
 */
export function bypasses(routes: Routes): RouteGain[] {
  if (routes.isUnchanged || !routes.hadGates()) return [];
  const gains: RouteGain[] = [];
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

/** It could be reached, but not with every pass withheld. An end is not protected. */
const isProtected = (routes: Routes, old: Vertex) =>
  routes.guards().isGuarded(old) && !isEnd(old) && !routes.isUnprotected(old);

const needsFewerInputs = (routes: Routes, vertex: Vertex) => vertex.needs < (routes.earlier(vertex)?.needs ?? 0);

/** A new edge or start enters it, or it needs fewer inputs. */
const isEnteredAnew = (routes: Routes, vertex: Vertex) =>
  needsFewerInputs(routes, vertex) || vertex.incoming.some((link) => routes.isNew(link));

/** Undefined if it needs as many inputs as it did, and every new one collects one of these passes. */
function joinBypass(routes: Routes, join: Vertex, passes: Passes): RouteGain | undefined {
  const newInputs = join.incoming.filter((link) => routes.isNew(link));
  const addedInputs = newInputs.filter((link) => routes.isAdded(link));
  const isOpen = (link: Link) => routes.reach().takesWithout(link, passes);
  if (!needsFewerInputs(routes, join) && !newInputs.some(isOpen)) return undefined;
  const shown = addedInputs.find(isOpen);
  const findRoute = () => (shown ? routeEndingIn(routes, [shown], passes) : routes.reach().routeWithout(join, passes));
  const skip = routes.skipOf(join, passes, findRoute);
  const addedLinks = [...skip.route.filter((link) => routes.isAdded(link)).reverse(), ...addedInputs];
  return { rule: "join_runs_early", node: join.id, skip, needs: join.needs, newInputs, addedLinks };
}

/** Undefined if the new links only leave nodes that are bypassed themselves: those have the gain. */
function nodeBypass(routes: Routes, target: Vertex, passes: Passes): RouteGain | undefined {
  const { departures, detour } = traceDetour(routes, target, passes);
  if (departures.length === 0) return undefined;
  const skip = routes.skipOf(target, passes, () => routeEndingIn(routes, detour, passes));
  const addedLinks = detour.toReversed().filter((link) => routes.isAdded(link));
  return {
    rule: "gate_skipped",
    node: target.id,
    skip,
    departures: namedDepartures(routes, target, skip, departures),
    addedLinks,
  };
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
