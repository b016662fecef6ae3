import type { Comparison } from "../authority/comparison.js";
import { labelOf } from "../bundle/export.js";
import { fullEdge, type Graph, routeTo, type Vertex } from "../model/graph.js";
import type { NodeModel } from "../model/node.js";
import { withoutRenames } from "../patch/diff.js";
import type { Witness } from "../schema/findings.js";
import type { Edge } from "../schema/graph.js";
import type { GraphDiff, Report } from "../schema/report.js";
import { remember } from "../support/collections.js";

export type DiagramStatus = "added" | "changed" | "removed" | "same";

/** How much to draw: the whole graph if it is small, or only ever the changed part. */
export type Extent = "whole" | "changed";

export interface DiagramNode {
  id: string;
  label: string;
  kind: string;
  status: DiagramStatus;
  isGate: boolean;
  isProtected: boolean;
  isStart: boolean;
  /** The widenings that it is part of, by index. */
  findings: number[];
}

export interface DiagramEdge {
  from: string;
  to: string;
  label: string | null;
  status: DiagramStatus;
  /** The widenings whose route takes it, by index. */
  findings: number[];
  /** Those are all flows, which skip no gate. */
  isOnlyOnFlows?: boolean;
  /** It stands for this many nodes of a route that are not drawn. */
  skips?: number;
}

export interface Diagram {
  nodes: DiagramNode[];
  edges: DiagramEdge[];
  /** How many nodes there are in all, drawn or not. */
  total: number;
}

// Laying out more takes seconds, and nobody can read the result.
const WHOLE_UP_TO = 24;
const MOST_NODES = 40;
const MOST_EDGES = 120;
export const MOST_FINDINGS = 40;

export function diagramOf(comparison: Comparison, report: Report, extent: Extent): Diagram {
  const { before, after } = comparison;
  const diff = withoutRenames(report.graph_diff);
  const widening = report.capability_delta.widening.slice(0, MOST_FINDINGS);
  const proofs = widening.map(({ node_id, witness }) => ({ node_id, ...routeIn(witness) }));
  const involved = proofs.map(({ node_id, route, gates }) => new Set([node_id, ...route, ...gates]));
  const statuses = new Map<string, DiagramStatus>([
    ...diff.updated_capsules.map((id) => [after.spec.prompt_capsules?.[id]?.node_id ?? "", "changed"] as const),
    ...diff.updated_nodes.map((id) => [id, "changed"] as const),
    ...diff.renamed_nodes.map(({ to }) => [to, "changed"] as const),
    ...diff.added_nodes.map((id) => [id, "added"] as const),
    ...diff.removed_nodes.map((id) => [id, "removed"] as const),
  ]);
  const total = after.nodes.length + diff.removed_nodes.length;

  // The most telling first, since only so many are drawn.
  const wanted = [
    ...proofs.flatMap(({ node_id, route, gates }) => [node_id, ...route.slice(-2), ...gates.slice(0, 2), route[0]]),
    ...statuses.keys(),
    ...[...diff.added_edges, ...diff.removed_edges].flatMap(({ from, to }) => [from, to]),
    ...(extent === "whole" && total <= WHOLE_UP_TO ? after.graph.byId.keys() : []),
    ...[...statuses.keys()].slice(0, MOST_NODES).flatMap((id) => neighboursOf(after.graph.byId.get(id))),
  ];
  const shown = new Map<string, NodeModel>();
  for (const id of wanted) {
    const node = id == null || shown.size >= MOST_NODES ? undefined : (after.node(id) ?? before.node(id));
    if (node) shown.set(node.id, node);
  }

  const starts = new Set(after.graph.starts.map(({ to }) => to.id));
  const nodes = [...shown.values()].map((node) => ({
    id: node.id,
    label: labelOf(node),
    kind: node.kind,
    status: statuses.get(node.id) ?? "same",
    isGate: node.isGate,
    isProtected: comparison.protectedSteps.has(node.id),
    isStart: starts.has(node.id),
    findings: involved.flatMap((ids, index) => (ids.has(node.id) ? [index] : [])),
  }));
  const routes = proofs.map(({ route }) => route);
  const edges = edgesAmong(new Set(shown.keys()), comparison, diff, routes);
  for (const edge of edges) edge.isOnlyOnFlows = edge.findings.every((index) => proofs[index]?.gates.length === 0);
  return { nodes, edges, total };
}

function routeIn(witness: Witness | null): { route: string[]; gates: string[] } {
  if (witness && "route" in witness) return witness;
  return { route: witness && "flow" in witness ? witness.flow : [], gates: [] };
}

function neighboursOf(vertex: Vertex | undefined): (string | undefined)[] {
  const { incoming = [], outgoing = [] } = vertex ?? {};
  return [...incoming.slice(0, 2).map(({ from }) => from?.id), ...outgoing.slice(0, 2).map(({ to }) => to.id)];
}

const pairOf = (from: string | undefined, to: string | undefined) => JSON.stringify([from, to]);
const keyOf = (edge: Edge) => JSON.stringify(fullEdge(edge));

function edgesAmong(
  shown: ReadonlySet<string>,
  comparison: Comparison,
  diff: GraphDiff,
  routes: string[][],
): DiagramEdge[] {
  const hops = routes.map((route) => new Set(route.slice(1).map((to, index) => pairOf(route[index], to))));
  const isShown = ({ from = "", to = "" }: Edge) => shown.has(from) && shown.has(to);
  const added = new Set(diff.added_edges.map(keyOf));
  const addedPairs = new Set(diff.added_edges.map(({ from, to }) => pairOf(from, to)));
  const drawn = ({ from = "", to = "", branch, label }: Edge, status: DiagramStatus): DiagramEdge => {
    // Of two edges between the same nodes, the new one is the bypass.
    const mayBeOnRoute = status === "added" || (status === "same" && !addedPairs.has(pairOf(from, to)));
    const findings = hops.flatMap((pairs, index) => (mayBeOnRoute && pairs.has(pairOf(from, to)) ? [index] : []));
    return { from, to, label: branch ?? label ?? null, status, findings };
  };
  const all = [
    ...comparison.after.edges.filter(isShown).map((edge) => drawn(edge, added.has(keyOf(edge)) ? "added" : "same")),
    ...diff.removed_edges.filter(isShown).map((edge) => drawn(edge, "removed")),
    ...gapsAmong(shown, comparison.before.graph, routes),
  ];
  const interest = ({ findings, status }: DiagramEdge) => Number(findings.length > 0) * 2 + Number(status !== "same");
  if (all.length > MOST_EDGES) all.sort((left, right) => interest(right) - interest(left));
  return all.slice(0, MOST_EDGES);
}

/** The stretches that are not drawn: of each bypass, and of the way that a run took to each node before. */
function gapsAmong(shown: ReadonlySet<string>, earlier: Graph, bypasses: string[][]): DiagramEdge[] {
  const trail = earlier.search();
  const oldRoutes = [...shown].map((id) =>
    routeTo(earlier.byId.get(id), ({ index }) => trail[index]).map(({ to }) => to.id),
  );
  const gaps = new Map<string, DiagramEdge>();
  for (const [index, route] of [...bypasses, ...oldRoutes].entries()) {
    let from: string | undefined;
    let skips: number = 0;
    for (const to of route) {
      if (!shown.has(to)) {
        skips++;
        continue;
      }
      if (from !== undefined && skips > 0) {
        const gap: DiagramEdge = { from, to, label: null, status: "same", findings: [], skips };
        const { findings } = remember(gaps, pairOf(from, to), () => gap);
        if (index < bypasses.length) findings.push(index);
      }
      from = to;
      skips = 0;
    }
  }
  return [...gaps.values()];
}
