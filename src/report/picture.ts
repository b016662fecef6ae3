import type { Change } from "../authority/change.js";
import { labelOf } from "../bundle/export.js";
import type { NodeModel } from "../model/node.js";
import type { FullEdge } from "../schema/bundle-reports.js";
import type { Report } from "../schema/report.js";

export type Status = "added" | "changed" | "removed" | "same";

/** How much to draw: the whole graph if it is small, or only ever the changed part. */
export type Reach = "whole" | "changed";

export interface PictureNode {
  id: string;
  label: string;
  kind: string;
  status: Status;
  isGate: boolean;
  isStart: boolean;
  /** The widenings that it is part of, by index. */
  findings: number[];
}

export interface PictureEdge {
  from: string;
  to: string;
  label: string | null;
  status: Status;
  /** The bypasses whose route takes it, by index. */
  findings: number[];
  /** It stands for this many nodes of a route that are not drawn. */
  skips?: number;
}

export interface Picture {
  nodes: PictureNode[];
  edges: PictureEdge[];
  /** How many nodes there are in all, drawn or not. */
  total: number;
}

// Laying out more takes seconds, and nobody can read the result.
const WHOLE_UP_TO = 24;
const MOST_NODES = 40;
const MOST_EDGES = 120;
export const MOST_FINDINGS = 40;
const ROUTE_TAIL = 4;

const pairOf = (from: string | undefined, to: string | undefined) => JSON.stringify([from, to]);

export function pictureOf({ before, after }: Change, report: Report, reach: Reach): Picture {
  const diff = report.graph_diff;
  const widening = report.capability_delta.widening.slice(0, MOST_FINDINGS);
  const routes = widening.map(({ witness }) => (witness && "route" in witness ? witness : { route: [], gates: [] }));
  const involved = widening.map(
    ({ node_id }, index) => new Set([node_id, ...(routes[index]?.route ?? []), ...(routes[index]?.gates ?? [])]),
  );
  const total = after.nodes.length + diff.removed_nodes.length;
  const nodeOf = (id: string) => after.node(id) ?? before.node(id);

  const shown = new Map<string, NodeModel>();
  const draw = (ids: Iterable<string | null | undefined>) => {
    for (const id of ids) {
      const node = id == null || shown.size >= MOST_NODES ? undefined : nodeOf(id);
      if (node) shown.set(node.id, node);
    }
  };
  for (const [index, { route, gates }] of routes.entries()) {
    draw([widening[index]?.node_id, ...route.slice(-ROUTE_TAIL), ...gates.slice(0, ROUTE_TAIL), route[0]]);
  }
  draw([...diff.added_nodes, ...diff.updated_nodes, ...diff.removed_nodes]);
  draw([...diff.added_edges, ...diff.removed_edges].flatMap(({ from, to }) => [from, to]));
  draw(diff.updated_capsules.map((id) => after.spec.prompt_capsules?.[id]?.node_id));
  if (reach === "whole" && total <= WHOLE_UP_TO) draw(after.nodes.map(({ id }) => id));
  for (const id of [...shown.keys()]) {
    const { incoming = [], outgoing = [] } = after.graph.byId.get(id) ?? {};
    draw([...incoming.slice(0, 3).map(({ from }) => from?.id), ...outgoing.slice(0, 3).map(({ to }) => to.id)]);
  }

  const statuses = new Map<string, Status>([
    ...diff.updated_capsules.map((id) => [after.spec.prompt_capsules?.[id]?.node_id ?? "", "changed"] as const),
    ...diff.updated_nodes.map((id) => [id, "changed"] as const),
    ...diff.added_nodes.map((id) => [id, "added"] as const),
    ...diff.removed_nodes.map((id) => [id, "removed"] as const),
  ]);
  const starts = new Set(after.graph.starts.map(({ to }) => to.id));
  const nodes = [...shown.values()].map((node) => ({
    id: node.id,
    label: labelOf(node),
    kind: node.kind,
    status: statuses.get(node.id) ?? "same",
    isGate: node.isGate,
    isStart: starts.has(node.id),
    findings: involved.flatMap((ids, index) => (ids.has(node.id) ? [index] : [])),
  }));
  return {
    nodes,
    edges: edgesAmong(
      shown,
      after.edges,
      diff,
      routes.map(({ route }) => route),
    ),
    total,
  };
}

function edgesAmong(
  shown: ReadonlyMap<string, NodeModel>,
  edges: readonly Partial<FullEdge>[],
  { added_edges, removed_edges }: Report["graph_diff"],
  routes: string[][],
): PictureEdge[] {
  const hops = routes.map((route) => new Set(route.slice(1).map((to, index) => pairOf(route[index], to))));
  const keyOf = ({ from, to, branch = null, label = null }: Partial<FullEdge>) =>
    JSON.stringify([from, to, branch, label]);
  const isShown = ({ from = "", to = "" }: Partial<FullEdge>) => shown.has(from) && shown.has(to);
  const added = new Set(added_edges.map(keyOf));
  const addedPairs = new Set(added_edges.map(({ from, to }) => pairOf(from, to)));
  const drawn = (edge: Partial<FullEdge>, status: Status): PictureEdge => {
    const { from = "", to = "", branch, label } = edge;
    // Of two edges between the same nodes, the new one is the bypass.
    const mayBeOnRoute = status === "added" || (status === "same" && !addedPairs.has(pairOf(from, to)));
    const findings = hops.flatMap((pairs, index) => (mayBeOnRoute && pairs.has(pairOf(from, to)) ? [index] : []));
    return { from, to, label: branch ?? label ?? null, status, findings };
  };
  const gaps = new Map<string, PictureEdge>();
  for (const [index, route] of routes.entries()) {
    const kept = [...route.entries()].filter(([, id]) => shown.has(id));
    for (const [step, [position, to]] of kept.slice(1).entries()) {
      const [earlier = 0, from = ""] = kept[step] ?? [];
      if (position - earlier === 1) continue;
      const gap = gaps.get(pairOf(from, to)) ?? {
        from,
        to,
        label: null,
        status: "same",
        findings: [],
        skips: position - earlier - 1,
      };
      gaps.set(pairOf(from, to), { ...gap, findings: [...gap.findings, index] });
    }
  }
  const all = [
    ...edges.filter(isShown).map((edge) => drawn(edge, added.has(keyOf(edge)) ? "added" : "same")),
    ...removed_edges.filter(isShown).map((edge) => drawn(edge, "removed")),
    ...gaps.values(),
  ];
  const interest = ({ findings, status }: PictureEdge) => Number(findings.length > 0) * 2 + Number(status !== "same");
  return all.length > MOST_EDGES
    ? all.sort((left, right) => interest(right) - interest(left)).slice(0, MOST_EDGES)
    : all;
}
