import type { BundleModel } from "../../model/bundle.js";
import { isEnteredFrom, type Vertex } from "../../model/graph.js";
import { Patterns } from "../../model/patterns.js";
import type { Comparison } from "../comparison.js";
import type { Notice } from "./notice.js";

// The notices that need to know what a run can reach.

/** A new node holds no tool, needs no pass and is not listed, while an earlier node of its kind needs one or is. */
export function unguardedNodes(comparison: Comparison): Notice[] {
  const { after, added, routes } = comparison;
  const bare = added.filter(
    ({ id, holds }) => holds.isEmpty && routes().needsNoPass(id) && !after.approvalRequired.has(id),
  );
  if (bare.length === 0) return [];
  const guardedByKind = firstGuardedOfEachKind(comparison);
  return bare.flatMap(({ id, kind }) => {
    const guarded = guardedByKind.get(kind);
    if (guarded === undefined) return [];
    return { rule: "node_unguarded", kind: "unguarded_node", node: id, nodeKind: kind, guarded };
  });
}

function firstGuardedOfEachKind({ before, routes }: Comparison): Map<string, string> {
  const isGuarded = (vertex: Vertex) =>
    before.approvalRequired.has(vertex.id) || (routes().hadGates() && routes().guards().isGuarded(vertex));
  const byKind = new Map<string, string>();
  for (const vertex of before.graph.vertices) {
    if (!byKind.has(vertex.node.kind) && isGuarded(vertex)) byKind.set(vertex.node.kind, vertex.id);
  }
  return byKind;
}

/** A tool's last reachable holder gave it up, and `tool_policy` still grants it. */
export function unheldGrants({ before, after }: Comparison): Notice[] {
  const { grants, denials } = after.toolPolicy;
  if (grants.isEmpty) return [];
  const held = new Patterns(heldTools(after));
  return heldTools(before)
    .filter((tool) => !held.covers(tool) && !denials.covers(tool))
    .flatMap((tool) => {
      const [grant] = grants.overlapping(tool);
      return grant === undefined ? [] : { rule: "grant_unheld", kind: "unheld_grant", tool, grant };
    });
}

const heldTools = ({ graph }: BundleModel): string[] => [
  ...new Set(graph.vertices.flatMap((vertex) => (graph.runs(vertex) ? vertex.node.holds.all : []))),
];

/** Each node that a new gate leads to is still entered straight from a node before that gate. */
export function idleGates({ after, added }: Comparison): Notice[] {
  return added
    .flatMap(({ id, isGate }) => (isGate && after.graph.byId.get(id)) || [])
    .filter((gate) => {
      const previous = new Set(gate.incoming.map(({ from }) => from).filter((from) => from !== gate));
      return gate.outgoing.every(({ to }) => isEnteredFrom(to, previous));
    })
    .map(({ id }) => ({ rule: "gate_idle", kind: "idle_gate", node: id }));
}
