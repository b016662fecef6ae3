import type { BundleModel } from "../../model/bundle.js";
import type { Link, Vertex } from "../../model/graph.js";
import { Patterns } from "../../model/patterns.js";
import { groupBy, lazy, remember } from "../../support/collections.js";
import { type SharedSet, unionOf } from "../../support/shared-set.js";
import { isReviewed } from "../routes/passes.js";
import type { NameSets } from "./name-sets.js";
import { type Outlet, Outlets } from "./outlets.js";
import { Upstream } from "./upstream.js";

/** Holders of one tool or pattern at which the same calls are stopped, and the private tools that they see. */
interface LikeHolders {
  first: Vertex;
  unreviewed: () => SharedSet;
  atAll: () => SharedSet;
}

/** Which of the result's private tools could already be sent out, and with which tools. */
export class EarlierDataFlows {
  readonly #outlets: Outlets;
  readonly #unreviewed: Upstream;
  readonly #atAll: Upstream;
  readonly #holders = new Map<string, Vertex[]>();
  readonly #usable: Patterns;
  readonly #groups = new Map<string, LikeHolders[]>();
  readonly #known = new Map<string, SharedSet>();

  constructor(before: BundleModel, sets: NameSets) {
    const { graph } = before;
    const reachable = graph.vertices.filter((vertex) => graph.runs(vertex));
    const runs = ({ from }: Link) => from !== undefined && graph.runs(from);
    const toolsOf = privateToolFinder(reachable, sets);
    this.#unreviewed = new Upstream((link) => runs(link) && !isReviewed(link, link.from), toolsOf);
    this.#atAll = new Upstream(runs, toolsOf);
    this.#outlets = new Outlets(before);
    for (const vertex of reachable) {
      for (const tool of this.#outlets.usableBy(vertex.node)) remember(this.#holders, tool, () => []).push(vertex);
    }
    this.#usable = new Patterns([...this.#holders.keys()]);
  }

  /** The private tools that came before an earlier outlet which let through all that this one does. */
  sourcesLike({ tool, stops }: Outlet, way: "unreviewed" | "atAll"): SharedSet {
    return remember(this.#known, JSON.stringify([tool, stops, way]), () => {
      const stopped = new Patterns(stops);
      const isAsOpen = ({ first }: LikeHolders) =>
        this.#outlets.at(first, tool)?.stops.every((stop) => stopped.covers(stop));
      const groups = this.#usable.covering(tool).flatMap((usable) => this.#groupsOf(usable));
      return unionOf(groups.filter(isAsOpen).map((group) => group[way]()));
    });
  }

  #groupsOf(usable: string): LikeHolders[] {
    return remember(this.#groups, usable, () => {
      const groups = groupBy(this.#holders.get(usable) ?? [], (vertex) => this.#outlets.keyOf(vertex));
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
