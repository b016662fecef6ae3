import type { Comparison } from "../../authority/comparison.js";
import { fullEdge, type Graph, routeTo } from "../../model/graph.js";
import type { Edge } from "../../schema/graph.js";
import type { GraphDiff } from "../../schema/report.js";
import { remember } from "../../support/collections.js";
import { type DiagramEdge, type DiagramStatus, MOST_EDGES } from "./diagram.js";

const pairOf = (from: string | undefined, to: string | undefined) => JSON.stringify([from, to]);
const keyOf = (edge: Edge) => JSON.stringify(fullEdge(edge));

export function edgesAmong(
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
    ...gapsAmong(shown, comparison, routes),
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
function gapsAmong(shown: ReadonlySet<string>, { before, after }: Comparison, bypasses: string[][]): DiagramEdge[] {
  const newNodes = [...shown].filter((id) => !before.node(id));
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
