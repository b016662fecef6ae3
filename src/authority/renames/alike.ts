import type { Graph, Vertex } from "../../model/graph.js";
import { spend } from "../../support/budget.js";
import { groupBy } from "../../support/collections.js";
import { COST } from "../../support/costs.js";
import { memoized } from "../../support/memo.js";
import { type NodePairs, tiesOf } from "./pairs.js";
import { Partition } from "./partition.js";

/** A neighbour with more edges than this suggests no partners, or a hub would make every pair a candidate. */
const MOST_SUGGESTED = 32;

/**
 * Pairs unpaired nodes that have the same key: first those that stand in the same place, by their details if
 * several do; then those with the most neighbours in common, then by sort order. Each pair tells its neighbours apart in turn.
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
