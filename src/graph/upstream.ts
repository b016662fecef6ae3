// What lies before each node, on a graph that may have cycles.

import { COST, spend } from "../util/limits.js";
import { EMPTY_SET, intersection, type SharedSet, union, unionOf, without } from "../util/shared-set.js";
import type { Link, Vertex } from "./graph.js";

/** Nodes of which each leads to every other; or else one node. */
export interface Component {
  members: Vertex[];
  /** Higher than that of every component that leads to it. */
  rank: number;
}

/** A node on the way back from the one that was asked about. */
interface Frame {
  vertex: Vertex;
  nextLink: number;
  /** Its place among the open nodes, and the lowest place that it is known to be led to from. */
  place: number;
  lowest: number;
}

/** The cycles among some of a graph's edges. It is Tarjan's algorithm run backwards, and only as far as it is asked. */
export class Components {
  /** Those found so far, by rank. */
  readonly found: Component[] = [];
  readonly #follows: (edge: Link) => boolean;
  readonly #byVertex = new Map<Vertex, Component>();

  constructor(follows: (edge: Link) => boolean) {
    this.#follows = follows;
  }

  /** The source of a link, if it is an edge that is followed. */
  sourceOf(link: Link): Vertex | undefined {
    return link.from && this.#follows(link) ? link.from : undefined;
  }

  of(vertex: Vertex): Component {
    if (!this.#byVertex.has(vertex)) this.#explore(vertex);
    return this.#byVertex.get(vertex) as Component;
  }

  isOnCycle(vertex: Vertex): boolean {
    return this.of(vertex).members.length > 1 || vertex.incoming.some((link) => this.sourceOf(link) === vertex);
  }

  #explore(start: Vertex): void {
    const open: Vertex[] = [];
    const places = new Map<Vertex, number>();
    const frames: Frame[] = [];
    const enter = (vertex: Vertex) => {
      spend(COST.flowLink * (1 + vertex.incoming.length));
      places.set(vertex, open.length);
      frames.push({ vertex, nextLink: 0, place: open.length, lowest: open.length });
      open.push(vertex);
    };
    enter(start);
    for (let frame = frames.at(-1); frame; frame = frames.at(-1)) {
      const link = frame.vertex.incoming[frame.nextLink++];
      if (link) {
        const source = this.sourceOf(link);
        if (!source || this.#byVertex.has(source)) continue;
        const place = places.get(source);
        if (place === undefined) enter(source);
        else frame.lowest = Math.min(frame.lowest, place);
        continue;
      }
      frames.pop();
      const caller = frames.at(-1);
      if (frame.lowest === frame.place) this.#close(open.splice(frame.place));
      else if (caller) caller.lowest = Math.min(caller.lowest, frame.lowest);
    }
  }

  #close(members: Vertex[]): void {
    const component = { members, rank: this.found.length };
    this.found.push(component);
    for (const member of members) this.#byVertex.set(member, component);
  }
}

/** Each node brings a set, such as its tools. This gathers the sets of the other nodes that lead to one. */
export class Upstream {
  readonly ownOf: (vertex: Vertex) => SharedSet;
  readonly #components: Components;
  readonly #before = new Map<Vertex, SharedSet>();
  /** By rank: what a component and those before it bring. */
  readonly #leaving: SharedSet[] = [];

  constructor(follows: (edge: Link) => boolean, ownOf: (vertex: Vertex) => SharedSet) {
    this.#components = new Components(follows);
    this.ownOf = ownOf;
  }

  before(vertex: Vertex): SharedSet {
    const { rank } = this.#components.of(vertex);
    while (this.#leaving.length <= rank) this.#settle(this.#components.found[this.#leaving.length] as Component);
    return this.#before.get(vertex) ?? EMPTY_SET;
  }

  beforeAny(vertices: readonly Vertex[]): SharedSet {
    return unionOf(this.inOrder(vertices).map((vertex) => this.before(vertex)));
  }

  /** Each after those that lead to it. In this order, each one's set is much like the last one's. */
  inOrder(vertices: readonly Vertex[]): Vertex[] {
    const ranked = vertices.map((vertex) => ({ vertex, rank: this.#components.of(vertex).rank }));
    return ranked.sort((one, other) => one.rank - other.rank).map(({ vertex }) => vertex);
  }

  #settle({ members }: Component): void {
    let entering: SharedSet = EMPTY_SET;
    let held: SharedSet = EMPTY_SET;
    let heldTwice: SharedSet = EMPTY_SET;
    const owned = members.map((member) => [member, this.ownOf(member)] as const);
    for (const [{ incoming }, own] of owned) {
      for (const link of incoming) {
        const source = this.#components.sourceOf(link);
        if (source) entering = union(entering, this.#leaving[this.#components.of(source).rank] ?? EMPTY_SET);
      }
      heldTwice = union(heldTwice, intersection(held, own));
      held = union(held, own);
    }
    this.#leaving.push(union(entering, held));
    // On a cycle each member is before every other, but a node does not follow itself.
    for (const [member, own] of owned) {
      this.#before.set(member, union(entering, without(held, without(own, heldTwice))));
    }
  }
}
