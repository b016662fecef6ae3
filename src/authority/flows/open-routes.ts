import { type Link, linksOnward, type Vertex } from "../../model/graph.js";
import type { NodeModel } from "../../model/node.js";
import { spend } from "../../support/budget.js";
import { COST } from "../../support/costs.js";
import { isReviewed } from "../routes/passes.js";
import { type Routes, witnessAllowanceFor } from "../routes/routes.js";

/** The result's edges that work passes unreviewed. An exemption is no review, and a new gate gives none. */
export class OpenRoutes {
  readonly #routes: Routes;
  readonly #bypassed: ReadonlySet<string>;
  #allowance: number;

  /** A node in `bypassed` has a finding of its own, so no route leads through it. */
  constructor(routes: Routes, bypassed: ReadonlySet<string>, allowance = witnessAllowanceFor(routes.after)) {
    this.#routes = routes;
    this.#bypassed = bypassed;
    this.#allowance = allowance;
  }

  #counts(vertex: Vertex | undefined): vertex is Vertex {
    return vertex !== undefined && this.#routes.after.runs(vertex) && !this.#bypassed.has(vertex.id);
  }

  isOpen(link: Link): boolean {
    return this.#counts(link.from) && this.#counts(link.to) && !isReviewed(link, this.#routes.earlier(link.from));
  }

  addedAmong(links: readonly Link[]): Link[] {
    return links.filter((link) => this.#routes.isAdded(link));
  }

  /** Every new flow passes one of these: a node that is changed or woken, or that a newly open edge enters. */
  changedAmong(changed: readonly NodeModel[]): Vertex[] {
    const routes = this.#routes;
    const wasClosed = (link: Link) => {
      const old = routes.earlierLink(link);
      return !old || isReviewed(old, old.from);
    };
    const opened = routes.isUnchanged ? [] : routes.after.links.filter((link) => wasClosed(link) && this.isOpen(link));
    const vertices = [...changed, ...routes.woken].map(({ id }) => routes.after.byId.get(id));
    return [...vertices.filter((vertex) => this.#counts(vertex)), ...opened.map(({ to }) => to)];
  }

  /** These nodes, and all that lead to them, or all that they lead to. */
  spread(vertices: readonly Vertex[], way: "incoming" | "outgoing"): Vertex[] {
    const found = new Set(vertices);
    for (const vertex of found) {
      spend(COST.flowLink * vertex[way].length);
      for (const link of vertex[way]) if (link.from && this.isOpen(link)) found.add(link.from).add(link.to);
    }
    return [...found];
  }

  /**
   * The target, and then each node that leads to it, nearest first, with a way to get its route. It ends early once a
   * report has as many routes as it may hold.
   */
  *waysInto(target: Vertex): Generator<{ source: Vertex; route: () => Link[] }> {
    const onward = new Map<Vertex, Link | undefined>([[target, undefined]]);
    for (const vertex of onward.keys()) {
      if (this.#allowance < 0) return;
      yield { source: vertex, route: () => linksOnward(onward.get(vertex), onward) };
      this.#allowance -= vertex.incoming.length;
      for (const link of vertex.incoming) {
        if (link.from && !onward.has(link.from) && this.isOpen(link)) onward.set(link.from, link);
      }
    }
  }
}
