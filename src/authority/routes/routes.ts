import { type Graph, idsAlong, type Link, pathOfLink, type Vertex } from "../../model/graph.js";
import type { NodeModel } from "../../model/node.js";
import { ANY_LOST_EDGE } from "../../patch/authors.js";
import { spend } from "../../support/budget.js";
import { lazy } from "../../support/collections.js";
import { COST } from "../../support/costs.js";
import { memoized } from "../../support/memo.js";
import type { Path } from "../../support/pointer.js";
import type { Skip } from "../gain.js";
import { Guards } from "./guards.js";
import { pairLinks } from "./pairing.js";
import { isEnd, type Pass, type Passes } from "./passes.js";
import { Reach } from "./reach.js";

/** Witnesses may name this many nodes in all, and four more for each node of the graph, so that reports stay linear. */
export const witnessAllowanceFor = ({ vertices }: Graph): number => 20_000 + 4 * vertices.length;

/** Once there are no more witnesses, thousands of nodes may share one long list of gates. */
const MOST_GATES_TRIED = 10;

interface RouteOptions {
  guardsOf?: (graph: Graph) => Guards;
  /** Tells whether a node is a routine step in both bundles. */
  isRoutine?: (id: string) => boolean;
}

/** The result's routes, labelled with the earlier bundle's passes. */
export class Routes {
  readonly before: Graph;
  readonly after: Graph;
  /** Whether every run goes exactly as it did. */
  readonly isUnchanged: boolean;
  /** Existing nodes that nothing could reach before, and something can now. */
  readonly woken = new Set<NodeModel>();
  readonly guards = lazy(() => this.#guardsOf(this.before));
  readonly reach = lazy(() => {
    const earlier = this.guards();
    const result = this.#resultGuards;
    const labels = this.after.links.map((link) => earlier.passOn(link, link.from && this.earlier(link.from), result));
    return new Reach(this.after, labels);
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
      if (old && !before.runs(old) && after.runs(vertex)) this.woken.add(vertex.node);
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

  /** Such a node of the earlier bundle is not protected, though what lies after it is. */
  isUnprotected(old: Vertex): boolean {
    return !old.isGate && (this.#isRoutine(old.id) || this.#lostOnlyExemption(old));
  }

  /** Ending "merge on denied" must not count against the notice that a denial still sends. */
  #lostOnlyExemption(old: Vertex): boolean {
    const { node, needs } = old;
    if (!this.guards().hasExemptions || node.doesWork || needs > 1) return false;
    const [passes] = this.guards().needsOf(old);
    return passes !== undefined && this.#areClosed(passes);
  }

  readonly #areClosed = memoized((passes: Passes) =>
    [...passes].every(
      ({ kind, giver, name }) =>
        kind === "exemption" && giver && giver.node.kind !== "condition" && !this.#resultGuards().isWayRound(name),
    ),
  );

  /**
   * A link is also new if its source could not be reached earlier, if it no longer gives its pass, or if it leaves an
   * unprotected node that now runs without passes that it needed.
   */
  isNew(link: Link): boolean {
    const old = this.earlierLink(link);
    if (!old || (old.from && !this.before.runs(old.from))) return true;
    if (!this.hadGates()) return false;
    const pass = this.guards().reach.labels[old.index];
    if (pass !== undefined && pass !== this.reach().labels[link.index]) return true;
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

  /** For each node, the last added link on the way to it: the likely cause of its being reached. */
  readonly #lastAddedLinks = lazy(() => {
    const causes = new Map<string, Path>();
    const follow = (link: Link) => {
      const cause = this.isAdded(link) ? pathOfLink(link) : link.from && causes.get(link.from.id);
      if (cause) causes.set(link.to.id, cause);
      return true;
    };
    this.after.search({ follow, joinsWait: true });
    return causes;
  });

  /** For a node that has woken, the edge or start that leads to it. With none, a join lost an input to wait for. */
  wokenBy(id: string): Path | undefined {
    const node = this.after.byId.get(id)?.node;
    return node && this.woken.has(node) ? (this.#lastAddedLinks().get(id) ?? ANY_LOST_EDGE) : undefined;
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
    const collected = new Set(route.map(({ index }) => this.reach().labels[index]));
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
