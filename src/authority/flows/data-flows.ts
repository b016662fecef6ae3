import type { Vertex } from "../../model/graph.js";
import { type Patterns, partAmong } from "../../model/patterns.js";
import { spend } from "../../support/budget.js";
import { remember } from "../../support/collections.js";
import { COST } from "../../support/costs.js";
import { memoized } from "../../support/memo.js";
import { sorted } from "../../support/order.js";
import { type SharedSet, union, unionOf } from "../../support/shared-set.js";
import type { Comparison } from "../comparison.js";
import { NameSets } from "./name-sets.js";
import { OpenRoutes } from "./open-routes.js";
import { type Outlet, Outlets } from "./outlets.js";
import { Upstream } from "./upstream.js";

export interface DataFlows {
  /** A node's are in sort order, and come after those of the nodes that lead to it. */
  outlets: Outlet[];
  /** The private tools that an outlet follows, or that its node holds. */
  sourcesOf: (outlet: Outlet) => SharedSet;
  open: OpenRoutes;
  /** Sets of the private tools that are held. */
  sets: NameSets;
  /** The private tools that a node holds. */
  toolsOf: (holder: Vertex) => SharedSet;
  /** The same, with the routes that collect a gate's pass too. */
  throughGates: () => DataFlows;
}

/**
 * The result's data flows: exactly the pairs of a private tool and another, outward one that follows it unreviewed, or
 * that the same node holds. Every reachable holder counts, whether it acts or not. It is undefined unless the operator
 * marks both sorts of tool.
 */
export function dataFlowsOf({ after, marks, approvalRoutes }: Comparison, allowance?: number): DataFlows | undefined {
  if (marks.private.isEmpty || marks.outward.isEmpty) return undefined;
  const reachable = after.graph.vertices.filter((vertex) => after.graph.runs(vertex));
  const { sets, toolsOf } = privateToolsAmong(reachable, marks.private);
  const calls = new Outlets(after);
  const outwardPartOf = partFinder(marks.outward);
  const outletsOf = memoized((vertex: Vertex) =>
    sorted(calls.usableBy(vertex.node).flatMap(outwardPartOf)).flatMap((tool) => calls.at(vertex, tool) ?? []),
  );
  const senders = reachable.filter((vertex) => outletsOf(vertex).length > 0);

  function flows(throughGates: boolean): DataFlows {
    // A waived bypass must not hide the flow that it opens, so no node is left out as bypassed.
    const open = new OpenRoutes(approvalRoutes(), { throughGates, allowance });
    const upstream = new Upstream(open.isOpen, toolsOf);
    const sourcesOf = memoized(({ vertex, tool }: Outlet) =>
      sets.otherThan(tool, union(upstream.before(vertex), toolsOf(vertex))),
    );
    const outlets = upstream.inOrder(senders).flatMap(outletsOf);
    return { outlets, sourcesOf, open, sets, toolsOf, throughGates: () => flows(true) };
  }

  return flows(false);
}

function privateToolsAmong(holders: readonly Vertex[], marked: Patterns): Pick<DataFlows, "sets" | "toolsOf"> {
  const held = [...new Set(holders.flatMap(({ node }) => node.holds.all))];
  const privatePartOf = partFinder(marked);
  const sets = new NameSets(held.flatMap(privatePartOf));
  const byHeldTool = new Map(held.map((tool) => [tool, sets.setOf(privatePartOf(tool))]));
  return { sets, toolsOf: ({ node }) => unionOf(node.holds.all.map((tool) => byHeldTool.get(tool))) };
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
