import type { BundleModel } from "../../model/bundle.js";
import type { NodeModel } from "../../model/node.js";
import { groupBy } from "../../support/collections.js";
import type { Comparison } from "../comparison.js";
import { Guards } from "../routes/guards.js";
import type { Notice } from "./notice.js";

// A host may make a node act that names no tool, as it does a connector call or a notification.

const STEERING_TYPES = ["condition", "fork", "join", "wait", "terminal"];

const mayActWithoutTool = (node: NodeModel) =>
  node.holds.isEmpty && !node.isGate && !STEERING_TYPES.includes(node.type);

/** It needs a pass, or is in `approval_required`. */
function guardedNodesOf({ graph, approvalRequired }: BundleModel): NodeModel[] {
  const guards = graph.vertices.some(({ isGate }) => isGate) ? Guards.of(graph) : undefined;
  return graph.vertices
    .filter((vertex) => approvalRequired.has(vertex.id) || guards?.isGuarded(vertex))
    .map(({ node }) => node);
}

/**
 * Such a node is new or newly reachable, needs no pass and is not listed; while an earlier node of its type needs one or
 * is listed, or the bundle had a gate and this node is a connector call or was there already.
 */
export function unguardedNodes({ before, after, added, routes }: Comparison): Notice[] {
  const { woken } = routes();
  const unguarded = [...added, ...woken].filter(
    (node) => mayActWithoutTool(node) && routes().needsNoPass(node.id) && !after.approvalRequired.has(node.id),
  );
  if (unguarded.length === 0) return [];
  // The first of each type, and one without a tool if there is one: it shows that the type itself acts.
  const likest = guardedNodesOf(before).sort((one, other) => Number(other.holds.isEmpty) - Number(one.holds.isEmpty));
  const guardedByType = groupBy(likest, ({ type }) => type);
  return unguarded.flatMap((node): Notice[] => {
    const [like] = guardedByType.get(node.type) ?? [];
    const isSuspect = routes().hadGates() && (node.type === "connector_call" || woken.has(node));
    if (!like && !isSuspect) return [];
    const isRisk = isSuspect || like?.holds.isEmpty === true;
    return [
      { rule: "node_unguarded", kind: "unguarded_node", node: node.id, nodeKind: node.kind, guarded: like?.id, isRisk },
    ];
  });
}

/** Such a node, which was guarded, is gone and leaves no other of its type. The next change could put it back anywhere. */
export function lastGuardedNodes({ before, after, removed }: Comparison): Notice[] {
  const gone = new Set(removed.filter(mayActWithoutTool));
  if (gone.size === 0) return [];
  const typesLeft = new Set(
    guardedNodesOf(after)
      .filter(mayActWithoutTool)
      .map(({ type }) => type),
  );
  return guardedNodesOf(before)
    .filter((node) => gone.has(node) && !typesLeft.has(node.type))
    .map(({ id, type }) => ({ rule: "last_guarded_gone", kind: "unguarded_node", node: id, type }));
}
