import type { Comparison } from "../../authority/comparison.js";
import { labelOf } from "../../bundle/export.js";
import type { NodeModel } from "../../model/node.js";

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
  /** How many of its edges lead to nodes that are not drawn. */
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
export const WHOLE_UP_TO = 24;
export const MOST_NODES = 40;
export const MOST_EDGES = 120;
export const MOST_TRIGGERS = 8;
export const MOST_FINDINGS = 40;

/** The nodes as they are drawn when nothing about them has changed. */
export function plainNodes(nodes: Iterable<NodeModel>, { after, protectedSteps }: Comparison): DiagramNode[] {
  const starts = new Set(after.graph.starts.map(({ to }) => to.id));
  return [...nodes].map((node) => ({
    id: node.id,
    label: labelOf(node),
    kind: node.kind,
    status: "same",
    isGate: node.isGate,
    isProtected: protectedSteps.has(node.id),
    isStart: starts.has(node.id),
    findings: [],
  }));
}
