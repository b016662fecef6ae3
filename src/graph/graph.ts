// `graph/` answers questions that are the same for any workflow: what can run, which steps need whose approval, and
// which tool follows which. A format describes its nodes as `Step`s, and says which branch is a yes. Nothing here
// recurses, so a long chain cannot overflow the stack.

import type { FullEdge } from "../schema/reports.js";
import { byCodePoint } from "../util/collections.js";
import { COST, spend } from "../util/limits.js";
import type { Patterns } from "./patterns.js";

/** A node of a workflow, as its format describes it. */
export interface Step {
  readonly id: string;
  /** The format's own name for its sort. It is shown and compared, and never interpreted. */
  readonly kind: string;
  readonly label: string;
  /** A person is asked here. */
  readonly isGate: boolean;
  /** It picks a branch by a test, such as "under $500". */
  readonly isCondition: boolean;
  /** It only marks an outcome, if nothing follows it. */
  readonly marksAnEnd: boolean;
  /** The tools that it can call. */
  readonly holds: Patterns;
  /** It changes something in the world, beyond telling someone. */
  readonly doesWork: boolean;
  /** How many of its incoming edges must run before it does. Above 1 only for a join. */
  inputsNeeded(incoming: number): number;
  /** What taking this branch would mean if the step is a gate. `other` is neither, such as "escalate". */
  answerOn(branch: string): "yes" | "no" | "other";
  /** Whether the branch is taken when the step fails. */
  failsOn(branch: string): boolean;
}

/** An edge as a format gives it. One with no branch is taken on any outcome that has no edge of its own. */
export interface GraphEdge {
  from?: string;
  to?: string;
  branch?: string | null;
  label?: string | null;
}

export interface Vertex {
  index: number;
  id: string;
  node: Step;
  /** Whether it counts as a gate in this graph. */
  isGate: boolean;
  /** It does so only because it is a check. */
  isCheck: boolean;
  incoming: Link[];
  outgoing: Link[];
  /** How many incoming edges must run before it does. Above 1 only for a join. */
  needs: number;
}

/** An edge, or a start: a link from nowhere. */
export interface Link {
  index: number;
  from: Vertex | undefined;
  to: Vertex;
  branch: string | null;
  /** The trigger's id, for a start that is not the entry. */
  trigger: string | undefined;
  /** Its place in the list of edges, or of triggers. */
  position: number;
}

/** For each vertex, by index, the link by which a search first ran it. */
export type Trail = (Link | undefined)[];

export interface Search {
  /** Where to begin. The default is every start. */
  from?: readonly Link[];
  follow?: (link: Link) => boolean;
  joinsWait?: boolean;
}

interface GraphSource {
  nodes: readonly Step[];
  edges: readonly GraphEdge[];
  entry?: string;
  /** The other ways in, each with the id of the node that it starts. */
  triggers: readonly { id: string; to: string }[];
}

/** The nodes that count as gates in a graph, though they are none. */
interface StandIns {
  protectedSteps?: ReadonlySet<string>;
  checks?: ReadonlySet<string>;
}

export class Graph {
  readonly vertices: Vertex[] = [];
  readonly byId = new Map<string, Vertex>();
  readonly links: Link[] = [];
  readonly starts: Link[] = [];
  readonly entry: Link | undefined;
  #reached?: Trail;

  /** Edges and triggers that name an unknown node are left out: validation reports them. */
  constructor({ nodes, edges, entry, triggers }: GraphSource, { protectedSteps, checks }: StandIns = {}) {
    for (const node of nodes) {
      const { id } = node;
      const isCheck = checks?.has(id) === true;
      const isGate = node.isGate || isCheck || protectedSteps?.has(id) === true;
      const vertex = { index: this.vertices.length, id, node, isGate, isCheck, incoming: [], outgoing: [], needs: 1 };
      this.vertices.push(vertex);
      this.byId.set(id, vertex);
    }
    for (let position = 0; position < edges.length; position++) {
      const edge = edges[position] as GraphEdge;
      const from = this.byId.get(edge.from ?? "");
      if (from) this.#link(from, edge.to ?? "", edge.branch ?? null, undefined, position);
    }
    for (const vertex of this.vertices) vertex.needs = vertex.node.inputsNeeded(vertex.incoming.length);
    this.entry = entry === undefined ? undefined : this.#link(undefined, entry, null, undefined, 0);
    for (const [position, { id, to }] of triggers.entries()) this.#link(undefined, to, null, id, position);
  }

  #link(from: Link["from"], target: string, branch: Link["branch"], trigger: Link["trigger"], position: number) {
    const to = this.byId.get(target);
    if (!to) return undefined;
    const link: Link = { index: this.links.length, from, to, branch, trigger, position };
    this.links.push(link);
    to.incoming = withOneMore(to.incoming, link);
    if (from) from.outgoing = withOneMore(from.outgoing, link);
    else this.starts.push(link);
    return link;
  }

  /** Breadth first, with a queue, so that no graph is too deep. */
  search({ from = this.starts, follow, joinsWait }: Search = {}): Trail {
    const trail: Trail = new Array(this.vertices.length).fill(undefined);
    const arrivals = new Map<Vertex, number>();
    const queue = [...from];
    for (const link of queue) {
      if (trail[link.to.index] || (follow && !follow(link))) continue;
      if (joinsWait && !arrive(link, arrivals)) continue;
      trail[link.to.index] = link;
      for (const next of link.to.outgoing) queue.push(next);
    }
    spend(queue.length + (this.vertices.length >> 3));
    return trail;
  }

  /** Whether some run can get to the node. */
  runs({ index }: Vertex): boolean {
    this.#reached ??= this.search({ joinsWait: true });
    return this.#reached[index] !== undefined;
  }
}

/** Most nodes have one link at each end, and a push onto an empty list would make room for seventeen. */
function withOneMore(links: Link[], link: Link): Link[] {
  if (links.length === 0) return [link];
  links.push(link);
  return links;
}

/** Counts a link that has run, and tells whether its target now can. A start never waits. */
export function arrive({ from, to }: Link, arrivals: Map<Vertex, number>): boolean {
  if (to.needs === 1 || !from) return true;
  const count = (arrivals.get(to) ?? 0) + 1;
  arrivals.set(to, count);
  return count >= to.needs;
}

/** Whether an edge from one of `sources` enters the node. */
export function isEnteredFrom({ incoming }: Vertex, sources: ReadonlySet<Vertex | undefined>): boolean {
  spend(incoming.length);
  return incoming.some(({ from }) => sources.has(from));
}

/** These nodes, and all from which the links that are followed lead to them. */
export function leadingTo(targets: Iterable<Vertex>, follow?: (link: Link) => boolean): Set<Vertex> {
  const found = new Set(targets);
  for (const { incoming } of found) {
    spend(COST.gatherLink * incoming.length);
    for (const link of incoming) if (link.from && (!follow || follow(link))) found.add(link.from);
  }
  return found;
}

/** These nodes, and all to which the links that are followed lead from them. */
export function ledToFrom(sources: Iterable<Vertex>, follow?: (link: Link) => boolean): Set<Vertex> {
  const found = new Set(sources);
  for (const { outgoing } of found) {
    spend(COST.gatherLink * outgoing.length);
    for (const link of outgoing) if (!follow || follow(link)) found.add(link.to);
  }
  return found;
}

/** The links from a start to `vertex`. */
export function routeTo(vertex: Vertex | undefined, linkInto: (vertex: Vertex) => Link | undefined): Link[] {
  const route: Link[] = [];
  for (let link = vertex && linkInto(vertex); link; link = link.from && linkInto(link.from)) route.push(link);
  spend(route.length);
  return route.reverse();
}

/** The links from `first` to where a backward search began. `onward` has the link by which it found each node. */
export function linksOnward(first: Link | undefined, onward: ReadonlyMap<Vertex, Link | undefined>): Link[] {
  const route: Link[] = [];
  for (let link = first; link; link = onward.get(link.to)) route.push(link);
  return route;
}

/** The nodes that these links pass, in order. */
export function idsAlong(route: readonly Link[]): string[] {
  const source = route[0]?.from;
  return [...(source ? [source.id] : []), ...route.map(({ to }) => to.id)];
}

export function fullEdge({ from = "", to = "", branch = null, label = null }: GraphEdge): FullEdge {
  return { from, to, branch, label };
}

export const byEnds = (left: FullEdge, right: FullEdge): number =>
  byCodePoint(left.from, right.from) || byCodePoint(left.to, right.to);

export const byAllFields = (left: FullEdge, right: FullEdge): number =>
  byEnds(left, right) || byCodePoint(left.branch, right.branch) || byCodePoint(left.label, right.label);

/** The same for two edges that are equal in every field. */
export const edgeKey = (edge: GraphEdge): string => JSON.stringify(fullEdge(edge));
