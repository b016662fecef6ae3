import { leadingTo, ledToFrom, type Vertex } from "../../model/graph.js";
import type { NodeModel } from "../../model/node.js";
import { sorted } from "../../support/order.js";
import { EMPTY_SET, type SharedSet } from "../../support/shared-set.js";
import type { Comparison } from "../comparison.js";
import type { ReviewGain } from "../gain.js";
import { actingInResult } from "./acting.js";
import { EarlierFlows } from "./earlier-flows.js";
import { heldToolsIn } from "./held-tools.js";
import { NameSets } from "./name-sets.js";
import { newFlowsInto } from "./new-flows.js";
import { OpenRoutes } from "./open-routes.js";
import { Upstream } from "./upstream.js";

/**
 * The fifth promise. There is a gain exactly when a tool that followed another, and never unreviewed, now follows it
 * unreviewed, by a route on which no node is in `bypassed`.
 */
export function unreviewedWork(comparison: Comparison, bypassed: ReadonlySet<string>): ReviewGain[] {
  const { before, after } = comparison;
  const routes = comparison.approvalRoutes();
  if (!routes.hadGates()) return [];
  const open = new OpenRoutes(routes, { bypassed });
  const heldBy = heldToolsIn(before, after);
  const isActing = actingInResult(comparison);
  const actingToolsOf = ({ node }: Vertex) => heldBy(node).filter((tool) => isActing(node, tool));
  const actsAtAll = (node: NodeModel) => heldBy(node).some((tool) => isActing(node, tool));
  // A node that does not act is at neither end of a flow, so its policies bear on none.
  const changed = open.changedAmong(comparison.withOtherPolicies.filter(actsAtAll));
  const holders = [...ledToFrom(changed, open.isOpen)].filter(({ node }) => actsAtAll(node));
  if (holders.length === 0) return [];

  // Only a tool from before a change can be newly followed.
  const sets = new NameSets([...leadingTo(changed, open.isOpen)].flatMap(actingToolsOf));
  const earlier = new EarlierFlows(comparison, (node) => sets.setOf(heldBy(node)));
  const upstream = new Upstream(open.isOpen, (vertex) => sets.setOf(actingToolsOf(vertex)));

  function newSourcesOf(vertex: Vertex, tool: string): SharedSet {
    const others = sets.otherThan(tool, upstream.before(vertex));
    return others === EMPTY_SET ? others : earlier.alwaysReviewed(others, vertex.node, tool);
  }

  // A node does not follow itself.
  const toolsOf = (source: Vertex, target: Vertex) => (source === target ? EMPTY_SET : upstream.ownOf(source));
  return upstream.inOrder(holders).flatMap((vertex): ReviewGain[] => {
    const followings = sorted(actingToolsOf(vertex)).map((tool) => ({ tool, sources: newSourcesOf(vertex, tool) }));
    const flows = newFlowsInto(vertex, followings, { open, sets, toolsOf });
    return flows ? [{ rule: "work_unreviewed", node: vertex.id, ...flows }] : [];
  });
}
