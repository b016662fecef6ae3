import { type Component, Components } from "../../model/components.js";
import type { Link, Vertex } from "../../model/graph.js";
import { EMPTY_SET, intersection, type SharedSet, union, unionOf, without } from "../../support/shared-set.js";

/** Each node brings a set, such as its tools. This gathers those of the other nodes from which some edges lead to one. */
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
