// How private data can leave. The operator labels the tools that read it and those that can send it out. A sink is a
// node that holds one of the second sort, and may call it with nobody asked.

import type { CeilingReport, DataFlow } from "../schema/reports.js";
import { byCodePoint, groupBy, lazy, remember, sortedUnique } from "../util/collections.js";
import { COST, memoized, spend, spendOnText } from "../util/limits.js";
import { EMPTY_SET, intersection, type SharedSet, union, unionOf, without } from "../util/shared-set.js";
import { NameSets, type NewFlows, newFlowsInto, OpenRoutes } from "./flows.js";
import type { Graph, Link, Vertex } from "./graph.js";
import { isReviewed } from "./passes.js";
import { Patterns, partAmong } from "./patterns.js";
import type { Routes } from "./routes.js";
import { Upstream } from "./upstream.js";

/** A reachable holder of a tool whose calls go through without a person. */
export interface Sink {
  vertex: Vertex;
  tool: string;
  /** If the tool is a pattern, some of what it covers may still be stopped: by these patterns. */
  stops: string[];
}

/** What a format knows of the calls that one version of a workflow lets through with nobody asked. */
export interface Sinks {
  /** The tools that a node holds and may call. */
  usableBy(vertex: Vertex): string[];
  /** The same for two nodes at which the same calls are stopped. */
  keyOf(vertex: Vertex): string;
  /** Undefined if every call of the tool on this node is denied, or held for approval. */
  at(vertex: Vertex, tool: string): Sink | undefined;
}

/** A private tool's data can newly leave at this node. */
interface NewDataFlow extends NewFlows {
  node: string;
  /** A gate stands in the way, but the two tools did not follow each other at all before. */
  isThroughGate: boolean;
}

export interface DataFlows {
  routes: Routes;
  /** A node's are in sort order, and come after those of the nodes that lead to it. */
  sinks: Sink[];
  /** The private tools that a sink follows, or that its node holds. */
  sourcesOf: (sink: Sink) => SharedSet;
  open: OpenRoutes;
  /** Sets of the private tools that are held. */
  sets: NameSets;
  /** The private tools that a node holds. */
  toolsOf: (holder: Vertex) => SharedSet;
  /** The same, with the routes that collect a gate's pass too. */
  throughGates: () => DataFlows;
}

/** The tools that read private data, and those that can send it out. */
type FlowEnds = Record<"private" | "outward", Patterns>;

/**
 * The later graph's data flows: each pair of a private tool and an outward one that follows it with no approval in
 * between, or that the same node holds. In read_crm → summarize → send_mail, the pair is read_crm and send_mail.
 * Every reachable holder counts, even one that claims only to read.
 */
export function findDataFlows(routes: Routes, labels: FlowEnds, calls: Sinks, allowance?: number): DataFlows {
  const reachable = routes.after.vertices.filter((vertex) => routes.after.runs(vertex));
  const { sets, toolsOf } = privateToolsAmong(reachable, labels.private);

  const outwardPartOf = partFinder(labels.outward);
  const sinksOf = memoized((vertex: Vertex) =>
    sortedUnique(calls.usableBy(vertex).flatMap(outwardPartOf)).flatMap((tool) => calls.at(vertex, tool) ?? []),
  );
  const senders = reachable.filter((vertex) => sinksOf(vertex).length > 0);

  function flows(throughGates: boolean): DataFlows {
    // A waived bypass must not hide the flow that it opens, so no node is left out as bypassed.
    const open = new OpenRoutes(routes, { throughGates, allowance });
    const upstream = new Upstream(open.isOpen, toolsOf);
    const sourcesOf = memoized(({ vertex, tool }: Sink) =>
      sets.otherThan(tool, union(upstream.before(vertex), toolsOf(vertex))),
    );
    const sinks = upstream.inOrder(senders).flatMap(sinksOf);
    return { routes, sinks, sourcesOf, open, sets, toolsOf, throughGates: () => flows(true) };
  }

  return flows(false);
}

function privateToolsAmong(holders: readonly Vertex[], marked: Patterns): Pick<DataFlows, "sets" | "toolsOf"> {
  const held = [...new Set(holders.flatMap(({ node }) => node.holds.all))];
  const privatePartOf = partFinder(marked);
  const sets = new NameSets(held.flatMap(privatePartOf));
  const byHeldTool = new Map(held.map((tool) => [tool, sets.setOf(privatePartOf(tool))]));
  return { sets, toolsOf: ({ node }) => unionOf(node.holds.all.map((tool) => byHeldTool.get(tool))) };
}

/** Tells what of a held tool is marked. Holding a pattern is holding each marked tool that it may match. */
function partFinder(marked: Patterns): (held: string) => string[] {
  const known = new Map<string, string[]>();
  return (held) => {
    const part = remember(known, held, () => partAmong(held, marked));
    spend(part.length * COST.match);
    return part;
  };
}

/**
 * The nodes at which an outward tool follows a private one that it did not follow, or follows it unreviewed where it
 * did not. A gate excuses no new pair, since its approver may be asked about something else.
 */
export function findNewDataFlows(flows: DataFlows, earlierSinks: Sinks): NewDataFlow[] {
  const earlier = new EarlierDataFlows(flows.routes.before, earlierSinks, flows.sets);
  const unreviewed = newFlowsAt(flows, false, (sink) =>
    without(flows.sourcesOf(sink), earlier.sourcesLike(sink, "unreviewed")),
  );
  if (!flows.routes.hadGates()) return unreviewed;
  const gated = flows.throughGates();
  const reviewed = newFlowsAt(gated, true, (sink) => {
    const onlyReviewed = without(gated.sourcesOf(sink), flows.sourcesOf(sink));
    return onlyReviewed === EMPTY_SET ? EMPTY_SET : without(onlyReviewed, earlier.sourcesLike(sink, "atAll"));
  });
  return [...unreviewed, ...reviewed];
}

function newFlowsAt(flows: DataFlows, isThroughGate: boolean, newSourcesOf: (sink: Sink) => SharedSet): NewDataFlow[] {
  return [...groupBy(flows.sinks, ({ vertex }) => vertex)].flatMap(([vertex, sinks]): NewDataFlow[] => {
    const followings = sinks.map((sink) => ({ tool: sink.tool, sources: newSourcesOf(sink) }));
    const found = newFlowsInto(vertex, followings, flows);
    return found ? [{ isThroughGate, node: vertex.id, ...found }] : [];
  });
}

/** Holders of one tool or pattern at which the same calls are stopped, and the private tools that they see. */
interface LikeHolders {
  first: Vertex;
  unreviewed: () => SharedSet;
  atAll: () => SharedSet;
}

/** Which of the result's private tools could already be sent out, and with which tools. */
class EarlierDataFlows {
  readonly #sinks: Sinks;
  readonly #unreviewed: Upstream;
  readonly #atAll: Upstream;
  readonly #holders = new Map<string, Vertex[]>();
  readonly #usable: Patterns;
  readonly #groups = new Map<string, LikeHolders[]>();
  readonly #known = new Map<string, SharedSet>();

  constructor(graph: Graph, sinks: Sinks, sets: NameSets) {
    const reachable = graph.vertices.filter((vertex) => graph.runs(vertex));
    const runs = ({ from }: Link) => from !== undefined && graph.runs(from);
    const toolsOf = privateToolFinder(reachable, sets);
    this.#unreviewed = new Upstream((link) => runs(link) && !isReviewed(link, link.from), toolsOf);
    this.#atAll = new Upstream(runs, toolsOf);
    this.#sinks = sinks;
    for (const vertex of reachable) {
      for (const tool of this.#sinks.usableBy(vertex)) remember(this.#holders, tool, () => []).push(vertex);
    }
    this.#usable = new Patterns([...this.#holders.keys()]);
  }

  /**
   * The private tools whose data could already leave by this tool, at a sink that stopped no more calls than this one
   * does.
   */
  sourcesLike({ tool, stops }: Sink, way: "unreviewed" | "atAll"): SharedSet {
    return remember(this.#known, JSON.stringify([tool, stops, way]), () => {
      const stopped = new Patterns(stops);
      const isAsOpen = ({ first }: LikeHolders) =>
        this.#sinks.at(first, tool)?.stops.every((stop) => stopped.covers(stop));
      const groups = this.#usable.covering(tool).flatMap((usable) => this.#groupsOf(usable));
      return unionOf(groups.filter(isAsOpen).map((group) => group[way]()));
    });
  }

  #groupsOf(usable: string): LikeHolders[] {
    return remember(this.#groups, usable, () => {
      const groups = groupBy(this.#holders.get(usable) ?? [], (vertex) => this.#sinks.keyOf(vertex));
      return [...groups.values()].map((holders) => {
        const seenBy = (upstream: Upstream) =>
          lazy(() => unionOf([upstream.beforeAny(holders), ...holders.map(upstream.ownOf)]));
        return { first: holders[0] as Vertex, unreviewed: seenBy(this.#unreviewed), atAll: seenBy(this.#atAll) };
      });
    });
  }
}

/** Tells which members of `sets` one of these nodes surely held. */
function privateToolFinder(holders: readonly Vertex[], sets: NameSets): (holder: Vertex) => SharedSet {
  const held = new Patterns([...new Set(holders.flatMap(({ node }) => node.holds.all))]);
  const covered = new Map<string, string[]>();
  for (const name of sets.names) for (const tool of held.covering(name)) remember(covered, tool, () => []).push(name);
  const byHeldTool = new Map([...covered].map(([tool, names]) => [tool, sets.setOf(names)]));
  return ({ node }) => unionOf(node.holds.all.map((tool) => byHeldTool.get(tool)));
}

/** A thousand tools of each sort can make a million flows. So the list ends once its routes name this many nodes. */
const MOST_NODES_NAMED = 200_000;
/** Each data flow of a bundle once, with a shortest route to the first holder at which it ends. */
export function listDataFlows(all: DataFlows): Pick<CeilingReport, "flows" | "flows_left_out"> {
  const { sinks, sourcesOf, open, sets, toolsOf } = all;
  const flows: DataFlow[] = [];
  let room = MOST_NODES_NAMED;

  function list(target: Vertex, to: string, sources: SharedSet): void {
    let wanted = sources;
    for (const way of open.waysInto(target)) {
      if (wanted === EMPTY_SET || room <= 0) return;
      const found = intersection(toolsOf(way.source), wanted);
      if (found === EMPTY_SET) continue;
      wanted = without(wanted, found);
      const route = [way.source.id, ...way.route().map((link) => link.to.id)];
      const tools = sets.firstOf(found, room / route.length);
      room -= tools.length * route.length;
      for (const from of tools) flows.push({ from, to, route });
    }
  }

  const byTool = new Map<string, SharedSet>();
  for (const sink of sinks) {
    const { vertex, tool } = sink;
    const sources = sourcesOf(sink);
    const listed = byTool.get(tool) ?? EMPTY_SET;
    list(vertex, tool, without(sources, listed));
    byTool.set(tool, union(listed, sources));
  }
  spendOnText(flows);
  const total = [...byTool.values()].reduce((sum, sources) => sum + Number(sets.countOf(sources)), 0);
  flows.sort((one, other) => byCodePoint(one.from, other.from) || byCodePoint(one.to, other.to));
  return { flows, flows_left_out: total - flows.length };
}
