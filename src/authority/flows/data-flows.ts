import type { Vertex } from "../../model/graph.js";
import { type Patterns, partAmong } from "../../model/patterns.js";
import { spend } from "../../support/budget.js";
import { remember } from "../../support/collections.js";
import { COST } from "../../support/costs.js";
import { sorted } from "../../support/order.js";
import { EMPTY_SET, type SharedSet, union, unionOf } from "../../support/shared-set.js";
import type { Comparison } from "../comparison.js";
import { OpenRoutes } from "./open-routes.js";
import { type Outlet, Outlets } from "./outlets.js";
import { ToolSets } from "./tool-sets.js";
import { Upstream } from "./upstream.js";

/** The outlets of one node, in sort order, each with the private tools that it follows unreviewed. */
export interface Exit {
  vertex: Vertex;
  outlets: (Outlet & { sources: SharedSet })[];
}

/**
 * The result's data flows: exactly the pairs of a private tool and another, outward one that follows it unreviewed, or
 * that the same node holds. Every reachable holder counts, whether it acts or not.
 */
export class DataFlows {
  readonly open: OpenRoutes;
  /** Sets of the private tools that the result holds. */
  readonly sets: ToolSets;
  /** Each after those that lead to it. */
  readonly exits: Exit[];
  readonly #privateTools = new Map<string, SharedSet>();

  constructor({ after, marks, approvalRoutes }: Comparison, allowance?: number) {
    const privatePartOf = partFinder(marks.private);
    const outwardPartOf = partFinder(marks.outward);
    const holders = after.graph.vertices.filter((vertex) => !vertex.node.holds.isEmpty && after.graph.runs(vertex));
    const held = [...new Set(holders.flatMap(({ node }) => node.holds.all))];
    // A waived bypass must not hide the flow that it opens, so no node is left out as bypassed.
    this.open = new OpenRoutes(approvalRoutes(), new Set(), allowance);
    this.sets = new ToolSets(held.flatMap(privatePartOf));
    for (const tool of held) this.#privateTools.set(tool, this.sets.setOf(privatePartOf(tool)));

    const outlets = new Outlets(after);
    const upstream = new Upstream((link) => this.open.isOpen(link), this.toolsOf);
    const outwardToolsOf = ({ node }: Vertex) => sorted(outlets.usableBy(node).flatMap(outwardPartOf));
    this.exits = upstream.inOrder(holders.filter((vertex) => outwardToolsOf(vertex).length > 0)).flatMap((vertex) => {
      const seen = union(upstream.toolsBefore(vertex), this.toolsOf(vertex));
      if (seen === EMPTY_SET) return [];
      const open = outwardToolsOf(vertex).flatMap((tool) => outlets.at(vertex, tool) ?? []);
      return { vertex, outlets: open.map((each) => ({ ...each, sources: this.sets.otherThan(each.tool, seen) })) };
    });
  }

  /** The private tools that a node holds. */
  readonly toolsOf = ({ node }: Vertex): SharedSet =>
    unionOf(node.holds.all.map((tool) => this.#privateTools.get(tool)));
}

/** Tells what of a held tool is marked. Holding a pattern is holding each marked tool that it may match. */
function partFinder(marked: Patterns): (held: string) => string[] {
  const known = new Map<string, string[]>();
  return (held) => {
    const part = remember(known, held, () => partAmong(held, marked));
    spend(part.length * COST.match);
    return part;
  };
}

export const marksDataFlows = ({ marks }: Comparison): boolean => !marks.private.isEmpty && !marks.outward.isEmpty;
