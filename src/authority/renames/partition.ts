import { canonical } from "../../json/canonical.js";
import type { Vertex } from "../../model/graph.js";
import { spend } from "../../support/budget.js";
import { groupBy, remember } from "../../support/collections.js";
import { COST } from "../../support/costs.js";
import { type NodePairs, tiesOf } from "./pairs.js";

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
export class Partition {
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
