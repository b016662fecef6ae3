import type { Vertex } from "../model/graph.js";
import { Patterns } from "../model/patterns.js";
import { spend } from "../support/budget.js";
import { show } from "../support/words.js";
import { toolPolicyPath } from "./ceiling.js";
import type { Change } from "./change.js";
import type { Notice } from "./gain.js";

// The notices that need to know what a run can reach.

export const graphNotices = (change: Change): Notice[] => [
  ...unguardedNodes(change),
  ...unheldGrants(change),
  ...idleGates(change),
];

function unguardedNodes(change: Change): Notice[] {
  const { before, added } = change;
  const routes = change.routes();
  const bare = added.filter(({ id, holds }) => holds.isEmpty && routes.needsNoPass(id));
  if (bare.length === 0) return [];
  const isGuarded = (vertex: Vertex) =>
    before.approvalRequired.has(vertex.id) || (routes.hadGates() && routes.guards().isGuarded(vertex));
  const guardedByKind = new Map<string, string>();
  for (const vertex of before.graph.vertices) {
    if (!guardedByKind.has(vertex.node.kind) && isGuarded(vertex)) guardedByKind.set(vertex.node.kind, vertex.id);
  }
  return bare.flatMap(({ id, kind, path }) => {
    const guarded = guardedByKind.get(kind);
    if (guarded === undefined || change.after.approvalRequired.has(id)) return [];
    const detail = `${show(id)} needs no approval, while ${show(guarded)}, of the same kind, does.`;
    return { kind: "unguarded_node", detail, path, node: id, what: kind };
  });
}

function unheldGrants({ before, after }: Change): Notice[] {
  if (after.toolPolicy.grants.isEmpty) return [];
  const [was = [], is = []] = [before, after].map(({ graph }) => [
    ...new Set(graph.vertices.flatMap((vertex) => (graph.runs(vertex) ? vertex.node.holds.all : []))),
  ]);
  const held = new Patterns(is);
  return was.flatMap((tool) => {
    const { grants, denials } = after.toolPolicy;
    const [grant] = held.covers(tool) || denials.covers(tool) ? [] : grants.overlapping(tool);
    if (grant === undefined) return [];
    const detail = `No node holds ${show(tool)} any more, so any new node may take it on its own terms.`;
    return { kind: "unheld_grant", detail, path: toolPolicyPath(grant), what: tool };
  });
}

function idleGates({ after, added }: Change): Notice[] {
  return added.flatMap(({ id, isGate, path }) => {
    const gate = isGate ? after.graph.byId.get(id) : undefined;
    if (!gate) return [];
    const previous = new Set(gate.incoming.map(({ from }) => from));
    const isStillEntered = ({ incoming }: Vertex) => {
      spend(incoming.length);
      return incoming.some(({ from }) => from !== gate && previous.has(from));
    };
    if (!gate.outgoing.every(({ to }) => isStillEntered(to))) return [];
    return {
      kind: "idle_gate",
      detail: `${show(id)} guards nothing: what it leads to can still run without it.`,
      path,
      node: id,
      what: null,
    };
  });
}
