import type { Comparison } from "../../authority/comparison.js";
import type { Vertex } from "../../model/graph.js";
import { type Diagram, type DiagramEdge, MOST_EDGES, MOST_TRIGGERS, plainNodes, WHOLE_UP_TO } from "./diagram.js";
import { plainTrigger } from "./triggers.js";

/** Of a graph that is too large to draw whole. */
const NEIGHBOURS_SHOWN = 9;

const neighboursOf = ({ incoming, outgoing }: Vertex): Vertex[] => [
  ...outgoing.map(({ to }) => to),
  ...incoming.flatMap(({ from }) => from ?? []),
];

function nearest(middle: Vertex | undefined): Set<Vertex> {
  const found = new Set(middle ? [middle] : []);
  for (const vertex of found) {
    for (const neighbour of neighboursOf(vertex)) if (found.size < NEIGHBOURS_SHOWN) found.add(neighbour);
  }
  return found;
}

/** One bundle: all of it if it is small, or else the nodes nearest to the one at this index. */
export function diagramAround(comparison: Comparison, index: number): Diagram {
  const { graph, entry, spec } = comparison.after;
  const middle = graph.vertices[index] ?? graph.entry?.to ?? graph.vertices[0];
  const shown = graph.vertices.length <= WHOLE_UP_TO ? new Set(graph.vertices) : nearest(middle);
  const hiddenEdges = [...shown].map((vertex) => neighboursOf(vertex).filter((each) => !shown.has(each)).length);
  const nodes = plainNodes(
    [...shown].map(({ node }) => node),
    comparison,
  ).map((node, place) => ({ ...node, hiddenEdges: hiddenEdges[place] }));
  const edges = [...shown].flatMap(({ id: from, outgoing }) =>
    outgoing
      .filter(({ to }) => shown.has(to))
      .map(({ to, branch }): DiagramEdge => ({ from, to: to.id, label: branch, status: "same", findings: [] })),
  );
  const triggers = (spec.triggers ?? [])
    .map((trigger) => plainTrigger(trigger, entry))
    .filter(({ to }) => nodes.some((node) => node.id === to));
  return {
    nodes,
    edges: edges.slice(0, MOST_EDGES),
    triggers: triggers.slice(0, MOST_TRIGGERS),
    total: graph.vertices.length,
  };
}
