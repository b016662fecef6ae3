import type { Graph, Vertex } from "../../model/graph.js";
import { memoized } from "../../support/memo.js";

/** One edge or start, as seen from a node. A start has no neighbour. */
export interface Tie {
  /** Its direction and branch. */
  way: string;
  neighbour: Vertex | undefined;
}

export const tiesOf = memoized(({ incoming, outgoing }: Vertex): Tie[] => [
  ...incoming.map(({ from, branch, trigger }) => ({
    way: JSON.stringify([trigger === undefined ? "in" : "trigger", branch]),
    neighbour: from,
  })),
  ...outgoing.map(({ to, branch }) => ({ way: JSON.stringify(["out", branch]), neighbour: to })),
]);

/** The removed and the added nodes of a change, and which of them are paired so far. */
export class NodePairs {
  /** The new id of each paired node, by its earlier id. */
  readonly newIds = new Map<string, string>();
  readonly after: Graph;
  readonly #unpaired: Set<Vertex>;
  readonly #added: ReadonlySet<Vertex>;

  constructor(after: Graph, removed: readonly Vertex[], added: readonly Vertex[]) {
    this.after = after;
    this.#unpaired = new Set([...removed, ...added]);
    this.#added = new Set(added);
  }

  /** The removed ones and then the added ones, each in sort order. */
  get unpaired(): Vertex[] {
    return [...this.#unpaired];
  }

  isUnpaired(vertex: Vertex): boolean {
    return this.#unpaired.has(vertex);
  }

  isAdded(vertex: Vertex): boolean {
    return this.#added.has(vertex);
  }

  /** The id that a node of either bundle has in the result, as far as is known. */
  idOf(vertex: Vertex | undefined): string | undefined {
    return vertex && (this.newIds.get(vertex.id) ?? vertex.id);
  }

  pair(removed: Vertex, added: Vertex): void {
    this.newIds.set(removed.id, added.id);
    this.#unpaired.delete(removed);
    this.#unpaired.delete(added);
  }
}
