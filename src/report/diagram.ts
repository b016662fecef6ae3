// Picks the nodes and edges that a picture shows. The renderers lay them out.

import type { ChangeOutline, Outline, OutlineTrigger } from "../formats/format.js";
import { edgeKey, type Graph, type GraphEdge, routeTo, type Step, type Vertex } from "../graph/graph.js";
import type { Finding, FullEdge, GraphDiff } from "../schema/reports.js";
import { difference, groupBy, remember } from "../util/collections.js";
import { sameJson } from "../util/json/spelling.js";

export type DiagramStatus = "added" | "changed" | "removed" | "same";

interface DiagramPart {
  status: DiagramStatus;
  /** The findings that it is part of, by index. */
  findings: number[];
}

export interface DiagramNode extends DiagramPart {
  id: string;
  label: string;
  kind: string;
  isGate: boolean;
  isProtected: boolean;
  isStart: boolean;
  /** How many of its edges are not drawn. */
  hiddenEdges?: number;
}

export interface DiagramEdge extends DiagramPart {
  from: string;
  to: string;
  label: string | null;
  /** Its findings are all flows, which skip no gate. */
  isOnlyOnFlows?: boolean;
  /** It stands for this many nodes of a route that are not drawn. */
  skips?: number;
}

export interface DiagramTrigger extends DiagramPart {
  id: string;
  kind: string;
  /** The node that it starts. */
  to: string;
  /** A route that skips a gate begins with it. */
  isBypass: boolean;
}

export interface Diagram {
  nodes: DiagramNode[];
  edges: DiagramEdge[];
  triggers: DiagramTrigger[];
  /** How many nodes there are in all, drawn or not. */
  total: number;
}

// Laying out more takes seconds, and nobody can read the result.
const WHOLE_UP_TO = 24;
const MOST_NODES = 40;
const MOST_EDGES = 120;
const MOST_TRIGGERS = 8;
export const MOST_FINDINGS = 40;

/** The nodes as they are drawn when nothing about them has changed. */
function plainNodes(nodes: Iterable<Step>, { graph, protectedSteps }: Outline): DiagramNode[] {
  const starts = new Set(graph.starts.map(({ to }) => to.id));
  return [...nodes].map((node) => ({
    id: node.id,
    label: node.label,
    kind: node.kind,
    status: "same",
    isGate: node.isGate,
    isProtected: protectedSteps.has(node.id),
    isStart: starts.has(node.id),
    findings: [],
  }));
}

/** What a drawing shows of one finding. */
interface DrawnProof extends Pick<Finding, "node_id" | "pointer"> {
  route: string[];
  /** The gates that the route skips. A flow has none. */
  gates: string[];
}

export function proofOf({ node_id, pointer, witness }: Finding): DrawnProof {
  if (witness && "route" in witness) return { node_id, pointer, ...witness };
  return { node_id, pointer, route: witness && "flow" in witness ? witness.flow : [], gates: [] };
}

/** How much to draw: the whole graph if it is small, the changed part, or only what the findings are about. */
export type Extent = "whole" | "changed" | "findings";

function statusesIn(diff: GraphDiff, reworded: string[]): Map<string, DiagramStatus> {
  return new Map<string, DiagramStatus>([
    ...reworded.map((id) => [id, "changed"] as const),
    ...diff.updated_nodes.map((id) => [id, "changed"] as const),
    ...diff.renamed_nodes.map(({ to }) => [to, "changed"] as const),
    ...diff.added_nodes.map((id) => [id, "added"] as const),
    ...diff.removed_nodes.map((id) => [id, "removed"] as const),
  ]);
}

function someNeighboursOf(vertex: Vertex | undefined): (string | undefined)[] {
  const { incoming = [], outgoing = [] } = vertex ?? {};
  return [...incoming.slice(0, 2).map(({ from }) => from?.id), ...outgoing.slice(0, 2).map(({ to }) => to.id)];
}

/** A change, with the routes of these findings. */
export function diagramOfChange(
  outlines: ChangeOutline,
  written: GraphDiff,
  findings: readonly Finding[],
  extent: Extent,
): Diagram {
  const { before, after } = outlines;
  const diff = withoutRenames(written);
  const proofs = findings.slice(0, MOST_FINDINGS).map(proofOf);
  const statuses = statusesIn(diff, outlines.reworded);
  const triggers = changedTriggers(outlines, proofs);
  const total = after.graph.vertices.length + diff.removed_nodes.length;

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
    ...[...statuses.keys()].slice(0, MOST_NODES).flatMap((id) => someNeighboursOf(after.graph.byId.get(id))),
  ];
  const shown = new Map<string, Step>();
  for (const id of extent === "findings" ? ofFindings : [...ofFindings, ...ofChange]) {
    if (id == null || shown.size >= MOST_NODES) continue;
    const node = (after.graph.byId.get(id) ?? before.graph.byId.get(id))?.node;
    if (node) shown.set(node.id, node);
  }

  const involved = proofs.map(({ node_id, route, gates }) => new Set([node_id, ...route, ...gates]));
  const nodes = plainNodes(shown.values(), after).map((node) => ({
    ...node,
    status: statuses.get(node.id) ?? "same",
    findings: involved.flatMap((ids, index) => (ids.has(node.id) ? [index] : [])),
  }));
  const routes = proofs.map(({ route }) => route);
  const edges = edgesAmong(new Set(shown.keys()), outlines, diff, routes);
  for (const edge of edges) edge.isOnlyOnFlows = edge.findings.every((index) => proofs[index]?.gates.length === 0);
  return { nodes, edges, triggers: triggers.filter(({ to }) => shown.has(to)), total };
}

const pairOf = (from: string | undefined, to: string | undefined) => JSON.stringify([from, to]);
function edgesAmong(shown: Set<string>, outlines: ChangeOutline, diff: GraphDiff, routes: string[][]): DiagramEdge[] {
  const hops = routes.map((route) => new Set(route.slice(1).map((to, index) => pairOf(route[index], to))));
  const isShown = ({ from = "", to = "" }: GraphEdge) => shown.has(from) && shown.has(to);
  const added = new Set(diff.added_edges.map(edgeKey));
  const addedPairs = new Set(diff.added_edges.map(({ from, to }) => pairOf(from, to)));
  const drawn = ({ from = "", to = "", branch, label }: GraphEdge, status: DiagramStatus): DiagramEdge => {
    // Of two edges between the same nodes, the new one is the bypass.
    const mayBeOnRoute = status === "added" || (status === "same" && !addedPairs.has(pairOf(from, to)));
    const findings = hops.flatMap((pairs, index) => (mayBeOnRoute && pairs.has(pairOf(from, to)) ? [index] : []));
    return { from, to, label: branch ?? label ?? null, status, findings };
  };
  const all = [
    ...outlines.after.edges.filter(isShown).map((edge) => drawn(edge, added.has(edgeKey(edge)) ? "added" : "same")),
    ...diff.removed_edges.filter(isShown).map((edge) => drawn(edge, "removed")),
    ...gapsAmong(shown, outlines, routes),
  ];
  const interest = ({ findings, status }: DiagramEdge) => Number(findings.length > 0) * 2 + Number(status !== "same");
  if (all.length > MOST_EDGES) all.sort((left, right) => interest(right) - interest(left));
  return all.slice(0, MOST_EDGES);
}

function routesTo(ids: string[], graph: Graph): string[][] {
  const trail = graph.search();
  return ids.map((id) => routeTo(graph.byId.get(id), ({ index }) => trail[index]).map(({ to }) => to.id));
}

/** The stretches that are not drawn: of each bypass, and of the way to each node. An old node's is its old way. */
function gapsAmong(shown: ReadonlySet<string>, { before, after }: ChangeOutline, bypasses: string[][]): DiagramEdge[] {
  const newNodes = [...shown].filter((id) => !before.graph.byId.has(id));
  const ways = [...routesTo([...shown], before.graph), ...routesTo(newNodes, after.graph)];
  const gaps = new Map<string, DiagramEdge>();
  for (const [index, route] of [...bypasses, ...ways].entries()) {
    let from: string | undefined;
    let skips = 0;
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

function plainTrigger({ id, kind, to }: OutlineTrigger): DiagramTrigger {
  return { id, kind, to, status: "same", findings: [], isBypass: false };
}

/** The triggers that are new or changed, with those first that a finding is about. */
function changedTriggers({ before, after }: ChangeOutline, proofs: DrawnProof[]): DiagramTrigger[] {
  const earlier = groupBy(before.triggers, ({ id }) => id);
  const oldStarts = new Set(before.graph.starts.map(({ to }) => to.id));
  const changed = after.triggers.flatMap((trigger): DiagramTrigger[] => {
    const namesakes = earlier.get(trigger.id) ?? [];
    if (namesakes.some((old) => sameJson(old.definition, trigger.definition))) return [];
    const plain = plainTrigger(trigger);
    const begins = ({ route, gates }: DrawnProof) =>
      gates.length > 0 && route[0] === plain.to && !oldStarts.has(plain.to);
    const isAbout = ({ pointer }: DrawnProof) => `${pointer}/`.startsWith(`${trigger.pointer}/`);
    const findings = proofs.flatMap((proof, index) => (begins(proof) || isAbout(proof) ? [index] : []));
    return [{ ...plain, status: namesakes.length > 0 ? "changed" : "added", findings, isBypass: proofs.some(begins) }];
  });
  const interest = ({ isBypass, findings }: DiagramTrigger) => Number(isBypass) * 2 + Number(findings.length > 0);
  return changed.sort((one, other) => interest(other) - interest(one)).slice(0, MOST_TRIGGERS);
}

// A workflow's own page can be zoomed, so only the time that a layout takes bounds it.
const PAGE = { wholeUpTo: 500, nearest: 100, edges: 2000, triggers: 100 };

const neighboursOf = ({ incoming, outgoing }: Vertex): Vertex[] => [
  ...outgoing.map(({ to }) => to),
  ...incoming.flatMap(({ from }) => from ?? []),
];

function nearest(middle: Vertex | undefined): Set<Vertex> {
  const found = new Set(middle ? [middle] : []);
  for (const vertex of found) {
    for (const neighbour of neighboursOf(vertex)) if (found.size < PAGE.nearest) found.add(neighbour);
  }
  return found;
}

/** One bundle: all of it, or if it is too large the nodes nearest to this one. */
export function diagramAround(outline: Outline, id: string): Diagram {
  const { graph } = outline;
  const middle = graph.byId.get(id) ?? graph.entry?.to ?? graph.vertices[0];
  const shown = graph.vertices.length <= PAGE.wholeUpTo ? new Set(graph.vertices) : nearest(middle);
  const among = [...shown].flatMap(({ outgoing }) => outgoing.filter(({ to }) => shown.has(to)));
  const drawn = new Set(among.slice(0, PAGE.edges));
  const hiddenEdges = [...shown].map(
    ({ incoming, outgoing }) => [...incoming, ...outgoing].filter((link) => link.from && !drawn.has(link)).length,
  );
  const steps = [...shown].map(({ node }) => node);
  const nodes = plainNodes(steps, outline).map((node, place) => ({ ...node, hiddenEdges: hiddenEdges[place] }));
  const edges = [...drawn].map(
    ({ from, to, branch }): DiagramEdge => ({
      from: from?.id ?? "",
      to: to.id,
      label: branch,
      status: "same",
      findings: [],
    }),
  );
  const triggers = outline.triggers.map(plainTrigger).filter(({ to }) => nodes.some((node) => node.id === to));
  const total = graph.vertices.length;
  return { nodes, edges, triggers: triggers.slice(0, PAGE.triggers), total };
}

/** The diff as people read it: a renamed node, and each edge that only follows it, is neither added nor removed. */
export function withoutRenames(diff: GraphDiff): GraphDiff {
  if (diff.renamed_nodes.length === 0) return diff;
  const newIds = new Map(diff.renamed_nodes.map(({ from, to }) => [from, to]));
  const renamed = new Set(newIds.values());
  const idNow = (id: string) => newIds.get(id) ?? id;
  const follow = (edge: FullEdge) => ({ ...edge, from: idNow(edge.from), to: idNow(edge.to) });
  const edges = difference(diff.removed_edges.map(follow), diff.added_edges, edgeKey);
  return {
    ...diff,
    added_nodes: diff.added_nodes.filter((id) => !renamed.has(id)),
    removed_nodes: diff.removed_nodes.filter((id) => !newIds.has(id)),
    added_edges: edges.added,
    removed_edges: edges.removed,
  };
}
