import type { Link, Vertex } from "../../model/graph.js";
import type { NodeModel } from "../../model/node.js";
import { isExact } from "../../model/patterns.js";
import { spend } from "../../support/budget.js";
import { lazy } from "../../support/collections.js";
import { COST } from "../../support/costs.js";
import { sorted } from "../../support/order.js";
import { EMPTY_SET, intersection, type SharedSet, without } from "../../support/shared-set.js";
import type { Comparison } from "../comparison.js";
import type { Flow, ReviewGain } from "../gain.js";
import { isReviewed } from "../routes/passes.js";
import { type Routes, witnessAllowanceFor } from "../routes/routes.js";
import { actingInResult } from "./acting.js";
import { EarlierFlows } from "./earlier-flows.js";
import { ToolSets } from "./tool-sets.js";
import { Upstream } from "./upstream.js";

const MOST_NAMED = 3;

/**
 * A gate can stay on every route and no longer see the work. There is a gain exactly when a tool that followed another,
 * and never unreviewed, now follows it unreviewed, by a route on which no node is in `bypassed`.
 */
export function unreviewedWork(comparison: Comparison, bypassed: ReadonlySet<string>): ReviewGain[] {
  return comparison.routes().hadGates() ? new FlowComparison(comparison, bypassed).gains() : [];
}

class FlowComparison {
  readonly #comparison: Comparison;
  readonly #routes: Routes;
  readonly #bypassed: ReadonlySet<string>;
  readonly #sets = lazy(() => new ToolSets(this.#comparison.before, this.#comparison.after));
  readonly #earlier = lazy(() => new EarlierFlows(this.#comparison.before, this.#sets()));
  readonly #upstream = new Upstream(
    (link) => this.#isOpen(link),
    ({ node }) => this.#sets().setOf(this.#actingToolsOf(node)),
  );
  #allowance: number;

  constructor(comparison: Comparison, bypassed: ReadonlySet<string>) {
    this.#comparison = comparison;
    this.#routes = comparison.routes();
    this.#bypassed = bypassed;
    this.#allowance = witnessAllowanceFor(comparison.after.graph);
  }

  gains(): ReviewGain[] {
    const holders = this.#afterChanges().filter(({ node }) => !node.holds.isEmpty);
    return this.#upstream.inOrder(holders).flatMap((vertex) => this.#gainAt(vertex) ?? []);
  }

  #counts(vertex: Vertex | undefined): vertex is Vertex {
    return vertex !== undefined && this.#routes.after.runs(vertex) && !this.#bypassed.has(vertex.id);
  }

  /** An edge that work passes unreviewed. An exemption is no review, and a new gate gives none. */
  #isOpen(link: Link): boolean {
    return this.#counts(link.from) && this.#counts(link.to) && !isReviewed(link, this.#routes.earlier(link.from));
  }

  /** The nodes that open edges lead to from something that changed. No other can follow anything new. */
  #afterChanges(): Vertex[] {
    const routes = this.#routes;
    const wasReviewed = (link: Link) => {
      const old = routes.earlierLink(link);
      return !old || isReviewed(old, old.from);
    };
    const opened = routes.isUnchanged
      ? []
      : routes.after.links.filter((link) => wasReviewed(link) && this.#isOpen(link));
    const nodes = [...this.#comparison.withOtherPolicies, ...routes.woken].map(({ id }) => routes.after.byId.get(id));
    const region = new Set([...nodes.filter((vertex) => this.#counts(vertex)), ...opened.map(({ to }) => to)]);
    for (const { outgoing } of region) {
      spend(COST.flowLink * outgoing.length);
      for (const link of outgoing) if (this.#isOpen(link)) region.add(link.to);
    }
    return [...region];
  }

  #actingToolsOf(node: NodeModel): string[] {
    const isActing = actingInResult(this.#comparison);
    return this.#sets()
      .heldBy(node)
      .filter((tool) => isActing(node, tool));
  }

  #gainAt(vertex: Vertex): ReviewGain | undefined {
    const sets = this.#sets();
    const found = sorted(this.#actingToolsOf(vertex.node)).flatMap((tool) => {
      // The two tools must differ, as two that one pattern covers may.
      const others = without(this.#upstream.toolsBefore(vertex), sets.setOf(isExact(tool) ? [tool] : []));
      const sources = others === EMPTY_SET ? others : this.#earlier().alwaysReviewed(others, vertex.node, tool);
      return sources === EMPTY_SET ? [] : { tool, sources };
    });
    const [first] = found;
    if (!first) return undefined;
    const follows = found.map(({ tool, sources }) => ({
      tool,
      checksum: sets.checksumOf(sources).toString(16),
      count: Number(sets.countOf(sources)),
      firstFew: sets.firstOf(sources, MOST_NAMED),
    }));
    return {
      rule: "work_unreviewed",
      node: vertex.id,
      follows,
      flow: this.#flowInto(vertex, first.tool, first.sources),
    };
  }

  /** From the nearest holder of one of `sources`, while the allowance lasts. */
  #flowInto(target: Vertex, tool: string, sources: SharedSet): Flow | undefined {
    const onward = new Map<Vertex, Link | undefined>([[target, undefined]]);
    for (const vertex of onward.keys()) {
      this.#allowance -= 1;
      if (this.#allowance < 0) break;
      const held = vertex === target ? EMPTY_SET : intersection(this.#upstream.toolsOf(vertex), sources);
      if (held !== EMPTY_SET) {
        const route: Link[] = [];
        for (let link = onward.get(vertex); link; link = onward.get(link.to)) route.push(link);
        const addedLinks = route.filter((link) => this.#routes.isAdded(link));
        return { tools: [...this.#sets().firstOf(held, 1), tool], route, addedLinks };
      }
      spend(COST.flowLink * vertex.incoming.length);
      for (const link of vertex.incoming) {
        if (link.from && !onward.has(link.from) && this.#isOpen(link)) onward.set(link.from, link);
      }
    }
    return undefined;
  }
}
