import { type Link, linksOnward, type Vertex } from "../../model/graph.js";
import type { NodeModel } from "../../model/node.js";
import { spend } from "../../support/budget.js";
import { isReviewed } from "../routes/passes.js";
import { type Routes, witnessAllowanceFor } from "../routes/routes.js";

export interface OpenOptions {
  /** These nodes have a finding of their own, so no route leads through them. */
  bypassed?: ReadonlySet<string>;
  /** A gate's pass is open too. */
  throughGates?: boolean;
  /** How many edges the searches for witnesses may follow in all. */
  allowance?: number;
}

/** The result's edges that work passes unreviewed. An exemption is no review, and a new gate gives none. */
export class OpenRoutes {
  readonly #routes: Routes;
  readonly #bypassed: ReadonlySet<string>;
  readonly #throughGates: boolean;
  #allowance: number;

  constructor(routes: Routes, { bypassed = new Set(), throughGates = false, allowance }: OpenOptions = {}) {
    this.#routes = routes;
    this.#bypassed = bypassed;
    this.#throughGates = throughGates;
    this.#allowance = allowance ?? witnessAllowanceFor(routes.after);
  }

  #counts(vertex: Vertex | undefined): vertex is Vertex {
    return vertex !== undefined && this.#routes.after.runs(vertex) && !this.#bypassed.has(vertex.id);
  }

  readonly isOpen = (link: Link): boolean =>
    this.#counts(link.from) &&
    this.#counts(link.to) &&
    (this.#throughGates || !isReviewed(link, this.#routes.earlier(link.from)));

  addedAmong(links: readonly Link[]): Link[] {
    return links.filter((link) => this.#routes.isAdded(link));
  }

  /** The added links that enter or leave a node; or with none, the nearest on the way to a later one. */
  addedNear(vertex: Vertex, later: Vertex): Link[] {
    spend(vertex.incoming.length + vertex.outgoing.length);
    const own = this.addedAmong([...vertex.incoming, ...vertex.outgoing]);
    if (own.length > 0) return own;
    for (const { source } of this.waysInto(later)) {
      const added = this.addedAmong(source.incoming);
      if (added.length > 0) return added;
    }
    return [];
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
