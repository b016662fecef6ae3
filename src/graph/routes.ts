// Two versions of a graph side by side: which edges are new, and which of the earlier version's passes each edge of the
// later one gives. Only earlier gates count, since the author of a change also writes its new ones.

import { groupBy, lazy } from "../util/collections.js";
import { COST, memoized, spend } from "../util/limits.js";
import { type Graph, idsAlong, type Link, type Step, type Vertex } from "./graph.js";
import { Guards } from "./guards.js";
import { isEnd, type Pass, type Passes } from "./passes.js";
import { Reach } from "./reach.js";

/** The passes that a node now runs without. */
export interface Skip {
  passes: Passes;
  /** The same, as a fingerprint names them. */
  named: Passes;
  /** The gates that those passes stand for. */
  gates: string[];
  /** Those of them without whose pass the node could not run, and now can. */
  needed: string[];
  /** From a start. Empty once a report has as many routes as it may hold. */
  route: Link[];
  /** The result gives the node no pass to need, so a later route to it would skip nothing. */
  leavesUnguarded: boolean;
}

/** Witnesses may name this many nodes in all, and four more for each node of the graph, so that reports stay linear. */
export const witnessAllowanceFor = ({ vertices }: Graph): number => 20_000 + 4 * vertices.length;

/** Once there are no more witnesses, thousands of nodes may share one long list of gates. */
const MOST_GATES_TRIED = 10;

interface RouteOptions {
  guardsOf?: (graph: Graph) => Guards;
  /** Tells whether a node is a routine step in both bundles. */
  isRoutine?: (id: string) => boolean;
}

/** The later graph's routes, with the earlier graph's passes on them. */
export class Routes {
  readonly before: Graph;
  readonly after: Graph;
  /** Whether every run goes exactly as it did. */
  readonly isUnchanged: boolean;
  /** Existing nodes that nothing could reach before, and something can now. */
  readonly newlyReachable = new Set<Step>();
  readonly guards = lazy(() => this.#guardsOf(this.before));
  readonly reach = lazy(() => {
    const earlier = this.guards();
    const result = this.#resultGuards;
    const linkPasses = this.after.links.map((link) =>
      earlier.passOn(link, link.from && this.earlier(link.from), result),
    );
    return new Reach(this.after, linkPasses);
  });
  readonly #resultGuards = lazy(() => this.#guardsOf(this.after));
  readonly #guardsOf: (graph: Graph) => Guards;
  readonly #isRoutine: (id: string) => boolean;
  readonly #earlierVertices: (Vertex | undefined)[];
  readonly #earlierLinks: (Link | undefined)[];
  #allowance: number;

  constructor(before: Graph, after: Graph, { guardsOf = Guards.of, isRoutine = () => false }: RouteOptions = {}) {
    this.#guardsOf = guardsOf;
    this.#isRoutine = isRoutine;
    this.before = before;
    this.after = after;
    this.#allowance = witnessAllowanceFor(after);
    this.#earlierVertices = after.vertices.map(({ id }) => before.byId.get(id));
    this.#earlierLinks = pairLinks(before, after, this.#earlierVertices);
    this.isUnchanged =
      before.links.length === after.links.length &&
      this.#earlierLinks.every(Boolean) &&
      after.vertices.every((vertex) => runsAlike(this.earlier(vertex), vertex));
    if (this.isUnchanged) return;
    for (const vertex of after.vertices) {
      const old = this.earlier(vertex);
      if (old && !before.runs(old) && after.runs(vertex)) this.newlyReachable.add(vertex.node);
    }
  }

  earlier({ index }: Vertex): Vertex | undefined {
    return this.#earlierVertices[index];
  }

  earlierLink({ index }: Link): Link | undefined {
    return this.#earlierLinks[index];
  }

  isAdded(link: Link): boolean {
    return this.earlierLink(link) === undefined;
  }

  /** A new route to such a node is no bypass, though one to what lies after it is. */
  isUnprotected(old: Vertex): boolean {
    return !old.isGate && (this.#isRoutine(old.id) || this.#lostOnlyExemption(old));
  }

  /**
   * The node does no work, and needed only exemptions that the change closes. Ending "merge on denied" must not count
   * against the notice that a denial still sends.
   */
  #lostOnlyExemption(old: Vertex): boolean {
    const { node, needs } = old;
    if (!this.guards().hasExemptions || node.doesWork || needs > 1) return false;
    const [passes] = this.guards().needsOf(old);
    return passes !== undefined && this.#areClosed(passes);
  }

  readonly #areClosed = memoized((passes: Passes) =>
    [...passes].every(
      ({ kind, giver, name }) =>
        kind === "exemption" && giver && !giver.node.isCondition && !this.#resultGuards().isWayRound(name),
    ),
  );

  /**
   * A link is new if it was added. An old one is new too if it can be taken in a new way: its source could not be
   * reached, it no longer gives its pass, or it leaves an unprotected node that now runs without passes that it needed.
   */
  isNew(link: Link): boolean {
    const old = this.earlierLink(link);
    if (!old || (old.from && !this.before.runs(old.from))) return true;
    if (!this.hadGates()) return false;
    const pass = this.guards().reach.linkPasses[old.index];
    if (pass !== undefined && pass !== this.reach().linkPasses[link.index]) return true;
    const { from } = old;
    return from !== undefined && this.isUnprotected(from) && this.passesSkipped(from.id, from.id) !== undefined;
  }

  /** The nodes that a new link enters. Every new route, and every new loop, crosses one. */
  readonly enteredAnew = lazy((): Vertex[] =>
    this.isUnchanged ? [] : this.after.links.filter((link) => this.isNew(link)).map(({ to }) => to),
  );

  /** Whether the earlier bundle has any gate at all. Without one, nothing needs a pass. */
  readonly hadGates = lazy(() => this.before.vertices.some(({ isGate }) => isGate));

  needsNoPass(id: string): boolean {
    const vertex = this.after.byId.get(id);
    return vertex !== undefined && (this.hadGates() ? this.reach().runsWithNoPass(vertex) : this.after.runs(vertex));
  }

  readonly #lastAddedLinks = lazy(() => {
    const causes = new Map<string, Link>();
    const follow = (link: Link) => {
      const cause = this.isAdded(link) ? link : link.from && causes.get(link.from.id);
      if (cause) causes.set(link.to.id, cause);
      return true;
    };
    this.after.search({ follow, joinsWait: true });
    return causes;
  });

  /** The added edge or start that is the likely cause of a node's being reached. */
  lastAddedLinkTo(id: string): Link | undefined {
    return this.#lastAddedLinks().get(id);
  }

  /** Passes that an earlier holder needed, and that a node of the result can run without. */
  passesSkipped(holder: string, id: string): Passes | undefined {
    spend(COST.match);
    const old = this.before.byId.get(holder);
    const vertex = this.after.byId.get(id);
    if (!old || !vertex || !this.hadGates()) return undefined;
    const needs = this.guards().needsOf(old);
    return needs.find((passes) => this.reach().runsWithout(vertex, passes));
  }

  /** The same, with the route that shows it. */
  skipOfHolder(holder: string, id: string): Skip | undefined {
    const passes = this.passesSkipped(holder, id);
    const vertex = this.after.byId.get(id);
    const old = this.before.byId.get(holder);
    return passes && vertex && this.skipOf(vertex, passes, () => this.reach().routeWithout(vertex, passes), old);
  }

  /**
   * The routes by which a fingerprint names a bypass. Users store fingerprints, so those count only the exemptions of
   * conditions and triggers, wherever that shows the bypass too.
   */
  readonly forFingerprints = lazy((): Routes => {
    const guardsOf = (graph: Graph) => this.#guardsOf(graph).withChoicesOnly();
    const isSame = guardsOf(this.before) === this.guards() && guardsOf(this.after) === this.#resultGuards();
    return isSame ? this : new Routes(this.before, this.after, { guardsOf, isRoutine: this.#isRoutine });
  });

  #namedPasses(passes: Passes, old: Vertex | undefined, vertex: Vertex): Passes {
    const routes = this.forFingerprints();
    // A join has a finding for each of its inputs, so its passes are not looked up by the node.
    if (routes === this || !old || old.needs > 1) return passes;
    return routes.passesSkipped(old.id, vertex.id) ?? passes;
  }

  /** The gates behind some skipped passes, and a route round them while the allowance lasts. */
  skipOf(vertex: Vertex, passes: Passes, findRoute: () => Link[], old = this.earlier(vertex)): Skip {
    const route = this.#allowance > 0 ? findRoute() : [];
    const nodes = new Set(idsAlong(route));
    const collected = new Set(route.map(({ index }) => this.reach().linkPasses[index]));
    const missed = route.length > 0 ? this.guards().gatesOf(passes, { nodes, passes: collected }) : [];
    this.#allowance -= route.length + missed.length;
    const gates = missed.length > 0 ? missed : this.guards().gatesOf(passes);
    const isAvoided = (pass: Pass) => (route.length > 0 ? !collected.has(pass) : passes.has(pass));
    const needed = gates.slice(0, route.length > 0 ? undefined : MOST_GATES_TRIED).filter((id) => {
      const gate = this.before.byId.get(id) as Vertex;
      return old && this.guards().needsGate(old, gate) && [...this.guards().answersOf(gate)].every(isAvoided);
    });
    const named = this.#namedPasses(passes, old, vertex);
    return { passes, named, gates, needed, route, leavesUnguarded: !this.#resultGuards().isGuarded(vertex) };
  }

  /** The links from a start to the end of an edge, while the allowance lasts. */
  routeThrough(link: Link): Link[] {
    const toSource = this.#allowance > 0 && link.from ? this.reach().routeWithout(link.from) : [];
    this.#allowance -= toSource.length;
    return toSource.length > 0 ? [...toSource, link] : [];
  }
}

function runsAlike(old: Vertex | undefined, vertex: Vertex): boolean {
  if (!old || old.node === vertex.node) return true;
  const was = old.node;
  const is = vertex.node;
  return was.kind === is.kind && was.isGate === is.isGate && old.needs === vertex.needs && isEnd(old) === isEnd(vertex);
}

const isSame = (old: Link, link: Link) =>
  old.to.id === link.to.id && old.branch === link.branch && old.trigger === link.trigger;

const keyOf = ({ to, branch, trigger }: Link) => JSON.stringify([to.id, branch, trigger]);

/**
 * For each link of `after`, by index, the link of `before` with the same ends, branch and trigger. Each earlier link
 * stands for one link at most, because a join counts a repeated edge twice.
 */
function pairLinks(before: Graph, after: Graph, earlierVertices: (Vertex | undefined)[]): (Link | undefined)[] {
  const paired = new Array<Link | undefined>(after.links.length).fill(undefined);

  function pair(earlier: readonly Link[], links: readonly Link[]): void {
    // Most lists keep their order, and pairing those needs no keys.
    let shared = 0;
    for (const link of links) {
      const old = earlier[shared];
      if (!old || !isSame(old, link)) break;
      paired[link.index] = old;
      shared++;
    }
    if (shared === earlier.length || shared === links.length) return;
    const unpaired = groupBy(earlier.slice(shared).reverse(), keyOf);
    for (const link of links.slice(shared)) paired[link.index] = unpaired.get(keyOf(link))?.pop();
  }

  pair(before.starts, after.starts);
  for (const { index, outgoing } of after.vertices) pair(earlierVertices[index]?.outgoing ?? [], outgoing);
  return paired;
}
