import { addTo } from "../support/collections.js";
import type { Graph } from "./graph.js";
import type { NodeModel } from "./node.js";
import { Patterns } from "./patterns.js";

/** Who holds which tool, among the nodes that a run can reach. */
export interface Holders {
  tools: Patterns;
  /** Each list is in sort order. */
  byTool: ReadonlyMap<string, readonly NodeModel[]>;
}

/** A node whose list only may admit a tool is no precedent for one that surely holds it. */
const surelyHeld = ({ holds, listed }: NodeModel) =>
  holds === listed || listed.isEmpty ? holds.all : holds.all.filter((tool) => listed.covers(tool));

export function holdersIn(graph: Graph): Holders {
  const byTool = new Map<string, NodeModel[]>();
  for (const vertex of graph.vertices) {
    if (!graph.runs(vertex)) continue;
    for (const tool of surelyHeld(vertex.node)) addTo(byTool, tool, vertex.node);
  }
  return { tools: new Patterns([...byTool.keys()]), byTool };
}
