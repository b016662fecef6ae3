// One tool follows another if a route leads from a holder of the first to a holder of the second. That route is a flow.
// It is unreviewed if it collects no gate's pass: edit → test → deploy is, and edit → review → deploy is not.

import { lazy, sortedUnique } from "../util/collections.js";
import { sha256 } from "../util/json/print.js";
import { spend } from "../util/limits.js";
import {
  EMPTY_SET,
  intersection,
  leastOf,
  type SharedSet,
  singleton,
  spanFor,
  summer,
  unionOf,
  without,
} from "../util/shared-set.js";
import { Dominators } from "./dominators.js";
import { type Graph, type Link, leadingTo, linksOnward, type Step, type Vertex } from "./graph.js";
import type { Guards } from "./guards.js";
import { isDecision, isReviewed } from "./passes.js";
import { isExact } from "./patterns.js";
import type { Reach } from "./reach.js";
import { type Routes, witnessAllowanceFor } from "./routes.js";
import { Upstream } from "./upstream.js";

/** The flows that newly end at one node. */
export interface NewFlows {
  /** Each tool of the node that newly follows others. Those may be thousands, so a checksum stands for them. */
  follows: { tool: string; checksum: string }[];
  /** What the first of them follows. */
  firstSources: SomeOf;
  flow: Flow | undefined;
}

/** The first few names of a set that may be large. */
export interface SomeOf {
  some: string[];
  count: number;
}

/** How one tool follows another. There is none once a report has as many routes as it may hold. */
interface Flow {
  /** The earlier tool and the later. */
  tools: string[];
  /** From one holder to the other. It is empty if one node holds both. */
  route: Link[];
  addedLinks: Link[];
}

/** Sets of some tools, or of some nodes, by name. Any other is left out of them. */
export class NameSets {
  readonly countOf: (set: SharedSet) => bigint;
  /** The same for the same members, whichever other names there are. */
  readonly checksumOf: (set: SharedSet) => bigint;
  /** In sort order. */
  readonly names: readonly string[];
  readonly #span: number;
  readonly #singletons: Map<string, SharedSet>;

  constructor(names: readonly string[]) {
    this.names = sortedUnique(names);
    this.#span = spanFor(this.names.length);
    this.#singletons = new Map(this.names.map((name, number) => [name, singleton(number, this.#span)]));
    const hashes = lazy(() => this.names.map((name) => BigInt(`0x${sha256(name)}`)));
    this.countOf = summer(this.#span, () => 1n);
    this.checksumOf = summer(this.#span, (number) => hashes()[number] ?? 0n);
  }

  setOf(names: readonly string[]): SharedSet {
    return unionOf(names.map((name) => this.#singletons.get(name)));
  }

  /** A flow is between two tools. A pattern stays, since two that it covers may differ. */
  otherThan(tool: string, set: SharedSet): SharedSet {
    return isExact(tool) ? without(set, this.setOf([tool])) : set;
  }

  /** The first few, in sort order. */
  firstOf(set: SharedSet, most: number): string[] {
    const names: string[] = [];
    for (let rest = set; rest !== EMPTY_SET && names.length < most; ) {
      const least = leastOf(rest, this.#span);
      names.push(this.names[least] ?? "");
      rest = without(rest, singleton(least, this.#span));
    }
    return names;
  }
}

interface OpenOptions {
  /** These nodes have a finding of their own, so no route leads through them. */
  bypassed?: ReadonlySet<string>;
  /** A gate's pass is open too. */
  throughGates?: boolean;
  /** How many edges the searches for witnesses may follow in all. */
  allowance?: number;
}

/** The result's edges that work passes unreviewed. An exemption is no review, and a new gate gives none. */
export class OpenRoutes {
  readonly #routes: Routes;
  readonly #bypassed: ReadonlySet<string>;
  readonly #throughGates: boolean;
  #allowance: number;

  constructor(routes: Routes, { bypassed = new Set(), throughGates = false, allowance }: OpenOptions = {}) {
    this.#routes = routes;
    this.#bypassed = bypassed;
    this.#throughGates = throughGates;
    this.#allowance = allowance ?? witnessAllowanceFor(routes.after);
  }

  #counts(vertex: Vertex | undefined): vertex is Vertex {
    return vertex !== undefined && this.#routes.after.runs(vertex) && !this.#bypassed.has(vertex.id);
  }

  readonly isOpen = (link: Link): boolean =>
    this.#counts(link.from) &&
    this.#counts(link.to) &&
    (this.#throughGates || !isReviewed(link, this.#routes.earlier(link.from)));

  addedAmong(links: readonly Link[]): Link[] {
    return links.filter((link) => this.#routes.isAdded(link));
  }

  /** The added links that enter or leave a node; or with none, the nearest on the way to a later one. */
  addedNear(vertex: Vertex, later: Vertex): Link[] {
    spend(vertex.incoming.length + vertex.outgoing.length);
    const own = this.addedAmong([...vertex.incoming, ...vertex.outgoing]);
    if (own.length > 0) return own;
    for (const { source } of this.waysInto(later)) {
      const added = this.addedAmong(source.incoming);
      if (added.length > 0) return added;
    }
    return [];
  }

  /**
   * Every new flow crosses one of these: a node that is changed or newly reachable, or that a newly open edge enters.
   */
  changedAmong(changed: readonly Step[]): Vertex[] {
    const routes = this.#routes;
    const wasClosed = (link: Link) => {
      const old = routes.earlierLink(link);
      return !old || isReviewed(old, old.from);
    };
    const opened = routes.isUnchanged ? [] : routes.after.links.filter((link) => wasClosed(link) && this.isOpen(link));
    const vertices = [...changed, ...routes.newlyReachable].map(({ id }) => routes.after.byId.get(id));
    return [...vertices.filter((vertex) => this.#counts(vertex)), ...opened.map(({ to }) => to)];
  }

  /**
   * The target, and then each node that leads to it, nearest first, with a way to get its route. It ends early once a
   * report has as many routes as it may hold.
   */
  *waysInto(target: Vertex): Generator<{ source: Vertex; route: () => Link[] }> {
    const onward = new Map<Vertex, Link | undefined>([[target, undefined]]);
    for (const vertex of onward.keys()) {
      if (this.#allowance < 0) return;
      yield { source: vertex, route: () => linksOnward(onward.get(vertex), onward) };
      this.#allowance -= vertex.incoming.length;
      for (const link of vertex.incoming) {
        if (link.from && !onward.has(link.from) && this.isOpen(link)) onward.set(link.from, link);
      }
    }
  }
}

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

/** The flows that newly end at a node, or undefined if there are none. */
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

export class Between {
  readonly #graph: Graph;
  readonly #reach: Reach;
  readonly #guards: Guards;

  constructor(graph: Graph, reach: Reach, guards: Guards) {
    this.#graph = graph;
    this.#reach = reach;
    this.#guards = guards;
  }

  readonly isOpen = ({ index, from }: Link): boolean => {
    const pass = this.#reach.linkPasses[index];
    const isFurtherPass = pass && isDecision(pass) && !this.#guards.followsOwnGate(pass);
    return from !== undefined && this.#reach.runs(from) && !isFurtherPass;
  };

  /** On the routes from gates' passes to these steps. */
  dominatorsUpTo(steps: readonly Vertex[]): Dominators {
    const reach = this.#reach;
    const region = leadingTo(steps, this.isOpen);
    const isPass = ({ index, from }: Link) => from && reach.runs(from) && reach.linkPasses[index]?.kind === "answer";
    return new Dominators(this.#graph, {
      from: [...region].flatMap(({ incoming }) => incoming.filter(isPass)),
      follow: (link) => region.has(link.to) && this.isOpen(link),
    });
  }

  /** Tells, for each of those steps, what the nodes between it and a gate bring. */
  ahead(dominators: Dominators, ownOf: (vertex: Vertex) => SharedSet): (step: Vertex) => SharedSet {
    const own = new Map(dominators.vertices.map((vertex) => [vertex, ownOf(vertex)]));
    const upstream = new Upstream(this.isOpen, (vertex) => own.get(vertex) ?? EMPTY_SET);
    const onlyAfter = new Map(own);
    for (const vertex of dominators.vertices.toReversed()) {
      const dominator = dominators.nearestTo(vertex);
      if (dominator) onlyAfter.set(dominator, unionOf([onlyAfter.get(dominator), onlyAfter.get(vertex)]));
    }
    return (step) => without(upstream.before(step), onlyAfter.get(step) ?? EMPTY_SET);
  }
}
