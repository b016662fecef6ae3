import type { Comparison } from "../../authority/comparison.js";
import type { Vertex } from "../../model/graph.js";
import type { NodeModel } from "../../model/node.js";
import { withoutRenames } from "../../patch/diff.js";
import type { Finding } from "../../schema/findings.js";
import type { GraphDiff } from "../../schema/report.js";
import { type Diagram, type DiagramStatus, MOST_FINDINGS, MOST_NODES, plainNodes, WHOLE_UP_TO } from "./diagram.js";
import { edgesAmong } from "./edges.js";
import { proofOf } from "./proof.js";
import { changedTriggers } from "./triggers.js";

/** How much to draw: the whole graph if it is small, the changed part, or only what the findings are about. */
export type Extent = "whole" | "changed" | "findings";

function statusesIn(diff: GraphDiff, { after }: Comparison): Map<string, DiagramStatus> {
  return new Map<string, DiagramStatus>([
    ...diff.updated_capsules.map((id) => [after.spec.prompt_capsules?.[id]?.node_id ?? "", "changed"] as const),
    ...diff.updated_nodes.map((id) => [id, "changed"] as const),
    ...diff.renamed_nodes.map(({ to }) => [to, "changed"] as const),
    ...diff.added_nodes.map((id) => [id, "added"] as const),
    ...diff.removed_nodes.map((id) => [id, "removed"] as const),
  ]);
}

function neighboursOf(vertex: Vertex | undefined): (string | undefined)[] {
  const { incoming = [], outgoing = [] } = vertex ?? {};
  return [...incoming.slice(0, 2).map(({ from }) => from?.id), ...outgoing.slice(0, 2).map(({ to }) => to.id)];
}

/** A change, with the routes of these findings. */
export function diagramOfChange(
  comparison: Comparison,
  written: GraphDiff,
  findings: readonly Finding[],
  extent: Extent,
): Diagram {
  const { before, after } = comparison;
  const diff = withoutRenames(written);
  const proofs = findings.slice(0, MOST_FINDINGS).map(proofOf);
  const statuses = statusesIn(diff, comparison);
  const triggers = changedTriggers(comparison, proofs);
  const total = after.nodes.length + diff.removed_nodes.length;

  // The most telling first, since only so many are drawn.
  const ofFindings = [
    ...proofs.flatMap(({ node_id, route, gates }) => [node_id, ...route.slice(-2), ...gates.slice(0, 2), route[0]]),
    ...triggers.filter((trigger) => trigger.findings.length > 0).map(({ to }) => to),
  ];
  const ofChange = [
    ...triggers.map(({ to }) => to),
    ...statuses.keys(),
    ...[...diff.added_edges, ...diff.removed_edges].flatMap(({ from, to }) => [from, to]),
    ...(extent === "whole" && total <= WHOLE_UP_TO ? after.graph.byId.keys() : []),
    ...[...statuses.keys()].slice(0, MOST_NODES).flatMap((id) => neighboursOf(after.graph.byId.get(id))),
  ];
  const shown = new Map<string, NodeModel>();
  for (const id of extent === "findings" ? ofFindings : [...ofFindings, ...ofChange]) {
    const node = id == null || shown.size >= MOST_NODES ? undefined : (after.node(id) ?? before.node(id));
    if (node) shown.set(node.id, node);
  }

  const involved = proofs.map(({ node_id, route, gates }) => new Set([node_id, ...route, ...gates]));
  const nodes = plainNodes(shown.values(), comparison).map((node) => ({
    ...node,
    status: statuses.get(node.id) ?? "same",
    findings: involved.flatMap((ids, index) => (ids.has(node.id) ? [index] : [])),
  }));
  const routes = proofs.map(({ route }) => route);
  const edges = edgesAmong(new Set(shown.keys()), comparison, diff, routes);
  for (const edge of edges) edge.isOnlyOnFlows = edge.findings.every((index) => proofs[index]?.gates.length === 0);
  return { nodes, edges, triggers: triggers.filter(({ to }) => shown.has(to)), total };
}
