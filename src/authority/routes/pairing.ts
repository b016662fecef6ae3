import type { Graph, Link, Vertex } from "../../model/graph.js";
import { groupBy } from "../../support/collections.js";

const isSame = (old: Link, link: Link) =>
  old.to.id === link.to.id && old.branch === link.branch && old.trigger === link.trigger;

const keyOf = ({ to, branch, trigger }: Link) => JSON.stringify([to.id, branch, trigger]);

/**
 * For each link of `after`, by index, the link of `before` with the same ends, branch and trigger. Each earlier link
 * stands for one link at most, because a join counts a repeated edge twice.
 */
export function pairLinks(
  before: Graph,
  after: Graph,
  earlierVertices: readonly (Vertex | undefined)[],
): (Link | undefined)[] {
  const paired = new Array<Link | undefined>(after.links.length).fill(undefined);

  function pair(earlier: readonly Link[], links: readonly Link[]): void {
    // Most lists keep their order, and pairing those needs no keys.
    let shared = 0;
    for (const link of links) {
      const old = earlier[shared];
      if (!old || !isSame(old, link)) break;
      paired[link.index] = old;
      shared++;
    }
    if (shared === earlier.length || shared === links.length) return;
    const unpaired = groupBy(earlier.slice(shared).reverse(), keyOf);
    for (const link of links.slice(shared)) paired[link.index] = unpaired.get(keyOf(link))?.pop();
  }

  pair(before.starts, after.starts);
  for (const { index, outgoing } of after.vertices) pair(earlierVertices[index]?.outgoing ?? [], outgoing);
  return paired;
}
