// Pairs removed nodes with added ones, so that a renamed node is compared with its old self.

import { groupBy, remember } from "../util/collections.js";
import { canonical } from "../util/json/print.js";
import { COST, memoized, spend } from "../util/limits.js";
import type { Graph, Vertex } from "./graph.js";

/** A neighbour with more edges than this suggests no partners, or a hub would make every pair a candidate. */
const MOST_SUGGESTED = 32;

/**
 * Pairs unpaired nodes that have the same key: first those that stand in the same place, by their details if several
 * do; then those with the most neighbours in common, then by sort order. Each pair tells its neighbours apart in turn.
 */
export function pairAlike(
  pairs: NodePairs,
  keyOf: (vertex: Vertex) => string | undefined,
  detailsOf: (vertex: Vertex) => string,
): void {
  const keyed = groupBy(pairs.unpaired, keyOf);
  keyed.delete(undefined);
  const partition = new Partition(pairs, [...keyed.values()]);
  partition.splitBy(detailsOf);
  for (const { removed, added } of byNeighboursInCommon(pairs, partition)) partition.tryToPair(removed, added);
  for (const vertex of pairs.unpaired) if (!pairs.isAdded(vertex)) partition.pairWithFirst(vertex);
}

/** The pairs that could still be made and have a neighbour in common, those with the most first. */
function byNeighboursInCommon(pairs: NodePairs, partition: Partition) {
  const neighboursOf = memoized(
    (vertex: Vertex) => new Set(tiesOf(vertex).map(({ neighbour }) => pairs.idOf(neighbour))),
  );
  const candidates = pairs.unpaired
    .filter((vertex) => !pairs.isAdded(vertex))
    .flatMap((removed) => {
      const own = neighboursOf(removed);
      const suggested = new Set([...own].flatMap((id) => suggestedBy(pairs.after, id)));
      return [...suggested]
        .filter((added) => partition.mayPair(removed, added))
        .map((added) => {
          spend(COST.match + own.size);
          return { removed, added, inCommon: [...own].filter((id) => neighboursOf(added).has(id)).length };
        });
    });
  return candidates.sort(
    (one, other) =>
      other.inCommon - one.inCommon || one.removed.index - other.removed.index || one.added.index - other.added.index,
  );
}

/** The nodes beside a node of the result, or with no id, those at its starts. */
function suggestedBy({ byId, starts }: Graph, id: string | undefined): Vertex[] {
  if (id === undefined) return starts.length > MOST_SUGGESTED ? [] : starts.map(({ to }) => to);
  const vertex = byId.get(id);
  const ties = vertex ? tiesOf(vertex) : [];
  return ties.length > MOST_SUGGESTED ? [] : ties.flatMap(({ neighbour }) => neighbour ?? []);
}

/** One edge or start, as seen from a node. A start has no neighbour. */
interface Tie {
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

/** Removed and added nodes that nothing has told apart yet. */
interface Cell {
  name: number;
  removed: Set<Vertex>;
  added: Set<Vertex>;
  /** The added nodes that it began with, the first in sort order on top. */
  waiting: Vertex[];
}

const membersOf = ({ removed, added }: Cell) => [...removed, ...added];

/**
 * Tells equal nodes apart by their edges, as Hopcroft's algorithm does states: a cell splits by how its members are
 * tied to a cell that has just split off. The largest part stays, so that a node moves only log n times.
 *
 * Only a part with as many removed nodes as added ones splits off. So a change made beside a rename leaves the nodes
 * that it touches in doubt, and does not set them against their partners.
 */
class Partition {
  readonly #pairs: NodePairs;
  readonly #cells = new Map<Vertex, Cell>();
  /** The cells whose neighbours have not been told of them yet. */
  readonly #fresh: Cell[] = [];
  #count = 0;

  constructor(pairs: NodePairs, groups: Vertex[][]) {
    this.#pairs = pairs;
    const isTwoSided = (group: Vertex[]) => new Set(group.map((vertex) => pairs.isAdded(vertex))).size === 2;
    for (const group of groups.filter(isTwoSided)) this.#splitOff(group);
    this.#fresh.length = 0;
    this.splitBy(() => "");
  }

  /** Tells nodes apart by their edges, and by this. */
  splitBy(markOf: (vertex: Vertex) => string): void {
    const placeOf = (vertex: Vertex) => tiesOf(vertex).map(({ way, neighbour }) => way + this.#nameOf(neighbour));
    const inDoubt = [...this.#cells.keys()].filter((vertex) => this.#pairs.isUnpaired(vertex));
    this.#split(new Map(inDoubt.map((vertex) => [vertex, [markOf(vertex), ...placeOf(vertex)]])));
    this.#settle();
  }

  mayPair(removed: Vertex, added: Vertex): boolean {
    return this.#pairs.isUnpaired(removed) && this.#cells.get(removed)?.added.has(added) === true;
  }

  tryToPair(removed: Vertex, added: Vertex): void {
    if (!this.mayPair(removed, added)) return;
    this.#splitOff([removed, added]);
    this.#settle();
  }

  pairWithFirst(removed: Vertex): void {
    const waiting = this.#cells.get(removed)?.waiting ?? [];
    while (this.#pairs.isUnpaired(removed) && waiting.length > 0) this.tryToPair(removed, waiting.pop() as Vertex);
  }

  /** A node in a cell goes by that cell. One that is kept or paired goes by its id, and any other by nothing. */
  #nameOf(vertex: Vertex | undefined): string {
    const cell = vertex && this.#cells.get(vertex);
    if (cell) return String(cell.name);
    return vertex && this.#pairs.isUnpaired(vertex) ? "" : canonical(this.#pairs.idOf(vertex));
  }

  #splitOff(vertices: Vertex[]): void {
    const cell: Cell = { name: this.#count++, removed: new Set(), added: new Set(), waiting: [] };
    for (const vertex of vertices) {
      const side = this.#pairs.isAdded(vertex) ? "added" : "removed";
      this.#cells.get(vertex)?.[side].delete(vertex);
      this.#cells.set(vertex, cell);
      cell[side].add(vertex);
    }
    cell.waiting = [...cell.added].sort((one, other) => other.index - one.index);
    const [removed] = cell.removed;
    const [added] = cell.added;
    if (removed && added && vertices.length === 2) this.#pairs.pair(removed, added);
    this.#fresh.push(cell);
  }

  #settle(): void {
    for (const cell of this.#fresh) {
      const ways = new Map<Vertex, string[]>();
      for (const { way, neighbour } of membersOf(cell).flatMap(tiesOf)) {
        spend(COST.gain);
        if (neighbour) remember(ways, neighbour, () => []).push(way);
      }
      this.#split(ways);
    }
    this.#fresh.length = 0;
  }

  /** Splits each cell by these marks. The members that have none are one more part. */
  #split(marks: Map<Vertex, string[]>): void {
    const inDoubt = [...marks.keys()].filter((vertex) => this.#pairs.isUnpaired(vertex));
    for (const [cell, marked] of groupBy(inDoubt, (vertex) => this.#cells.get(vertex))) {
      if (!cell) continue;
      const parts = [...groupBy(marked, (vertex) => marks.get(vertex)?.sort().join()).values()];
      const unmarked = cell.removed.size + cell.added.size - marked.length;
      const largest = parts.reduce((most, part) => (part.length > most.length ? part : most));
      const leaving =
        largest.length <= unmarked
          ? parts
          : [...parts.filter((part) => part !== largest), membersOf(cell).filter((vertex) => !marks.has(vertex))];
      for (const part of leaving) if (this.#isBalanced(part)) this.#splitOff(part);
      if (cell.removed.size === 1 && cell.added.size === 1) this.#splitOff(membersOf(cell));
    }
  }

  #isBalanced(part: Vertex[]): boolean {
    return part.length > 0 && part.filter((vertex) => this.#pairs.isAdded(vertex)).length * 2 === part.length;
  }
}
