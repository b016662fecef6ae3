import { COST, spend } from "../util/limits.js";
import { EMPTY_SET, type SharedSet, singleton, spanFor, union, without } from "../util/shared-set.js";
import { type Graph, type Link, leadingTo, type Vertex } from "./graph.js";
import type { LinkPasses } from "./passes.js";
import type { Routes } from "./routes.js";

/** The least sets of passes with which a run can get to a node: none of them holds another. */
type Ways = readonly SharedSet[];

/** Ten passes have no more such sets. */
const MOST_WAYS = 252;
/** How many pairs of sets may be compared, beside a few for each link. */
const MOST_COMPARED = 2_000_000;

class TooTangled extends Error {}

/**
 * Tells whether a step can now run having passed less than an earlier step had to. The order of the passes is free, so
 * test → scan → ship may become scan → test → ship, but not test → ship. There can be exponentially many sets of
 * passes, and where there are too many the answer is always yes.
 */
export function needsLess(routes: Routes, olds: Vertex[], steps: Vertex[]): (step: Vertex, old: Vertex) => boolean {
  const earlier = routes.guards().reach.linkPasses;
  const current = routes.reach().linkPasses;
  const passes = [...new Set([...earlier, ...current])];
  const span = spanFor(passes.length);
  const sets = new Map(passes.map((pass, number) => [pass, pass ? singleton(number, span) : EMPTY_SET]));
  const setsOn = (linkPasses: LinkPasses) => (link: Link) => sets.get(linkPasses[link.index]) ?? EMPTY_SET;
  try {
    const was = new WayFinder(routes.before, setsOn(earlier)).waysTo(olds);
    const is = new WayFinder(routes.after, setsOn(current)).waysTo(steps);
    return (step, old) => (is.get(step) ?? []).some((way) => !holdsOneOf(way, was.get(old) ?? []));
  } catch (error) {
    if (error instanceof TooTangled) return () => true;
    throw error;
  }
}

function holdsOneOf(way: SharedSet, ways: Ways): boolean {
  spend(ways.length * COST.match);
  return ways.some((other) => without(other, way) === EMPTY_SET);
}

class WayFinder {
  readonly #graph: Graph;
  readonly #passOn: (link: Link) => SharedSet;
  readonly #ways = new Map<Vertex, Ways>();
  #allowance: number;

  constructor(graph: Graph, passOn: (link: Link) => SharedSet) {
    this.#graph = graph;
    this.#passOn = passOn;
    this.#allowance = MOST_COMPARED + 20 * graph.links.length;
  }

  /** Carries the ways along each link, until no node gains one. */
  waysTo(targets: readonly Vertex[]): ReadonlyMap<Vertex, Ways> {
    const region = leadingTo(targets);
    const pending = new Set(this.#graph.starts);
    for (const link of pending) {
      pending.delete(link);
      const { from, to } = link;
      if (!region.has(to)) continue;
      const known = this.#ways.get(to) ?? [];
      const ways = this.#either(known, from && to.needs > 1 ? this.#throughJoin(to) : this.#along(link));
      if (ways === known) continue;
      this.#ways.set(to, ways);
      for (const next of to.outgoing) pending.add(next);
    }
    return this.#ways;
  }

  #along(link: Link): Ways {
    const ways = link.from ? (this.#ways.get(link.from) ?? []) : [EMPTY_SET];
    const pass = this.#passOn(link);
    return ways.map((way) => union(way, pass));
  }

  /** For each count, the ways to have that many inputs run. */
  #throughJoin({ incoming, needs }: Vertex): Ways {
    const inputs = incoming.filter(({ from }) => from);
    let byCount: Ways[] = [[EMPTY_SET]];
    for (const link of inputs) {
      const withInput = (ways: Ways = []) => this.#along(link).flatMap((way) => ways.map((other) => union(way, other)));
      const counts = [...byCount, []].slice(0, needs + 1);
      byCount = counts.map((ways, count) => this.#either(ways, withInput(byCount[count - 1])));
    }
    return byCount[needs] ?? [];
  }

  /** It is `known` itself if `more` adds nothing. */
  #either(known: Ways, more: Ways): Ways {
    let ways = known;
    this.#allowance--;
    for (const way of more) {
      this.#allowance -= 1 + ways.length;
      if (!holdsOneOf(way, ways)) ways = [...ways.filter((other) => without(way, other) !== EMPTY_SET), way];
      if (ways.length > MOST_WAYS) throw new TooTangled();
    }
    if (this.#allowance < 0) throw new TooTangled();
    return ways;
  }
}
