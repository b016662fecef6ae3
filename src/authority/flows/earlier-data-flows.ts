import type { BundleModel } from "../../model/bundle.js";
import type { Link, Vertex } from "../../model/graph.js";
import { Patterns } from "../../model/patterns.js";
import { remember } from "../../support/collections.js";
import { EMPTY_SET, type SharedSet, union, unionOf } from "../../support/shared-set.js";
import { isReviewed } from "../routes/passes.js";
import { type Outlet, Outlets } from "./outlets.js";
import type { ToolSets } from "./tool-sets.js";
import { Upstream } from "./upstream.js";

/** Which of the result's private tools could already be sent out, and with which tools. */
export class EarlierDataFlows {
  readonly #outlets: Outlets;
  readonly #upstream: Upstream;
  readonly #holders = new Map<string, Vertex[]>();
  readonly #usable: Patterns;
  readonly #known = new Map<string, SharedSet>();

  constructor(before: BundleModel, sets: ToolSets) {
    const { graph } = before;
    const reachable = graph.vertices.filter((vertex) => graph.runs(vertex));
    this.#outlets = new Outlets(before);
    for (const vertex of reachable) {
      for (const tool of this.#outlets.usableBy(vertex.node)) remember(this.#holders, tool, () => []).push(vertex);
    }
    this.#usable = new Patterns([...this.#holders.keys()]);

    const held = new Patterns([...new Set(reachable.flatMap(({ node }) => node.holds.all))]);
    const covered = new Map<string, SharedSet>();
    for (const name of sets.names) {
      for (const tool of held.covering(name))
        covered.set(tool, union(covered.get(tool) ?? EMPTY_SET, sets.setOf([name])));
    }
    const isOpen = (link: Link) => link.from !== undefined && graph.runs(link.from) && !isReviewed(link, link.from);
    this.#upstream = new Upstream(isOpen, ({ node }) => unionOf(node.holds.all.map((tool) => covered.get(tool))));
  }

  /** The private tools that came before an earlier outlet which let through all that this one does. */
  sourcesLike({ tool, stops }: Outlet): SharedSet {
    return remember(this.#known, JSON.stringify([tool, stops]), () => {
      const stopped = new Patterns(stops);
      const alike = this.#usable
        .covering(tool)
        .flatMap((usable) => this.#holders.get(usable) ?? [])
        .filter((vertex) => this.#outlets.at(vertex, tool)?.stops.every((stop) => stopped.covers(stop)));
      return unionOf([this.#upstream.toolsBeforeAny(alike), ...alike.map(this.#upstream.toolsOf)]);
    });
  }
}
