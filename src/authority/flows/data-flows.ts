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

/** An outlet, with the private tools that it follows unreviewed. */
interface FedOutlet extends Outlet {
  sources: SharedSet;
}

interface DataFlows {
  /** A node's are in sort order, and come after those of the nodes that lead to it. */
  outlets: FedOutlet[];
  open: OpenRoutes;
  /** Sets of the private tools that are held. */
  sets: ToolSets;
  /** The private tools that a node holds. */
  toolsOf: (holder: Vertex) => SharedSet;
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
  // A waived bypass must not hide the flow that it opens, so no node is left out as bypassed.
  const open = new OpenRoutes(approvalRoutes(), new Set(), allowance);
  const upstream = new Upstream((link) => open.isOpen(link), toolsOf);
  const outlets = new Outlets(after);
  const outwardPartOf = partFinder(marks.outward);
  const outwardToolsOf = ({ node }: Vertex) => sorted(outlets.usableBy(node).flatMap(outwardPartOf));

  function fedOutletsOf(vertex: Vertex): FedOutlet[] {
    const seen = union(upstream.toolsBefore(vertex), toolsOf(vertex));
    if (seen === EMPTY_SET) return [];
    return outwardToolsOf(vertex)
      .flatMap((tool) => outlets.at(vertex, tool) ?? [])
      .map((outlet) => ({ ...outlet, sources: sets.otherThan(outlet.tool, seen) }));
  }

  const senders = reachable.filter((vertex) => outwardToolsOf(vertex).length > 0);
  return { outlets: upstream.inOrder(senders).flatMap(fedOutletsOf), open, sets, toolsOf };
}

function privateToolsAmong(holders: readonly Vertex[], marked: Patterns): Pick<DataFlows, "sets" | "toolsOf"> {
  const held = [...new Set(holders.flatMap(({ node }) => node.holds.all))];
  const privatePartOf = partFinder(marked);
  const sets = new ToolSets(held.flatMap(privatePartOf));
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
