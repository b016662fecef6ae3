import type { Edge } from "../schema/graph.js";
import { spend } from "../support/budget.js";
import { addTo, groupBy } from "../support/collections.js";
import { COST } from "../support/costs.js";

type End = "from" | "to";

const ENDS: End[] = ["from", "to"];

/** An edge's place in the list. */
export interface EdgeSlot {
  edge: Edge;
  /** The operation that added it. */
  author?: number;
  isRemoved?: boolean;
}

/** A workflow's edges under edit. No operation reads more than the edges of the nodes that it names. */
export class EdgeList {
  readonly #slots: EdgeSlot[];
  readonly #byEnd: Partial<Record<End, Map<string, EdgeSlot[]>>> = {};
  isChanged = false;

  constructor(edges: readonly Edge[]) {
    this.#slots = edges.map((edge) => ({ edge }));
  }

  get slots(): EdgeSlot[] {
    return this.#slots.filter(({ isRemoved }) => !isRemoved);
  }

  #index(end: End): Map<string, EdgeSlot[]> {
    this.#byEnd[end] ??= groupBy(this.#slots, ({ edge }) => edge[end] ?? "");
    return this.#byEnd[end];
  }

  /** The edges that have this node at that end. */
  at(end: End, id: string): EdgeSlot[] {
    const slots = this.#index(end).get(id) ?? [];
    spend(slots.length);
    return slots.filter(({ isRemoved }) => !isRemoved);
  }

  add(edge: Edge, author: number): void {
    const slot = { edge, author };
    this.#slots.push(slot);
    for (const end of ENDS) {
      const index = this.#byEnd[end];
      if (index) addTo(index, edge[end] ?? "", slot);
    }
    this.isChanged = true;
  }

  remove(slot: EdgeSlot): void {
    slot.isRemoved = true;
    this.isChanged = true;
  }

  renameNode(id: string, newId: string): void {
    for (const end of ENDS) {
      const slots = this.at(end, id);
      spend(slots.length * COST.match);
      for (const slot of slots) slot.edge = { ...slot.edge, [end]: newId };
      this.#index(end).set(newId, [...this.at(end, newId), ...slots]);
      this.#index(end).delete(id);
      this.isChanged ||= slots.length > 0;
    }
  }
}
