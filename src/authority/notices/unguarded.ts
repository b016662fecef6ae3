import type { BundleModel } from "../../model/bundle.js";
import type { Graph } from "../../model/graph.js";
import type { NodeModel } from "../../model/node.js";
import { groupBy } from "../../support/collections.js";
import { sorted } from "../../support/order.js";
import { Comparison, oncePerComparison } from "../comparison.js";
import { newHolderGains } from "../holders/holders.js";
import { existingNodeGains } from "../nodes.js";
import { askOf } from "../parent-ceiling.js";
import { Guards } from "../routes/guards.js";
import { isEnd } from "../routes/passes.js";
import type { Routes } from "../routes/routes.js";
import { isRoutineStepIn } from "../routes/routine-steps.js";
import type { NodeNotice } from "./guards.js";
import type { Guard, Notice } from "./notice.js";

// A host may make a node act that names no tool, as it does a connector call or a notification.

const STEERING_TYPES = ["condition", "fork", "join", "wait", "terminal"];

const mayAct = (node: NodeModel) => !node.isGate && !STEERING_TYPES.includes(node.type);
const mayActWithoutTool = (node: NodeModel) => node.holds.isEmpty && mayAct(node);

/** The nodes that could not take their tools if none were routine. To mark a tool must not stop what passed without. */
const needingMarks = oncePerComparison(({ before, after, parent }) => {
  const unmarked = new Comparison(before, after, { parent, isAligned: true });
  const gains = [...existingNodeGains(unmarked), ...newHolderGains(unmarked)];
  return new Set(gains.filter((gain) => !parent.allows(askOf(gain))).map(({ node }) => node));
});

/** It needs a pass, or is in `approval_required`. */
function guardedNodesOf({ approvalRequired }: BundleModel, graph: Graph): NodeModel[] {
  const guards = graph.vertices.some(({ isGate }) => isGate) ? Guards.of(graph) : undefined;
  return graph.vertices
    .filter((vertex) => approvalRequired.has(vertex.id) || guards?.isGuarded(vertex))
    .map(({ node }) => node);
}

/**
 * Such a node is new or newly reachable, needs no pass and is not listed; while an earlier node of its type needs one or
 * is listed, or the bundle had a gate and this node is a connector call or was there already. Tools that it could
 * take only as routine ones count as none, or taking one would hide it.
 */
export function unguardedNodes(comparison: Comparison, routes: Routes, guard: Guard): NodeNotice[] {
  const { before, after, added, marks } = comparison;
  const { woken } = routes;
  const unguarded = [...added, ...woken]
    .filter((node) => mayAct(node) && (node.holds.isEmpty || marks.holdsOnlyRoutine(node)))
    .filter(({ id }) => routes.needsNoPass(id) && !after.approvalRequired.has(id));
  if (unguarded.length === 0) return [];
  // The first of each type, and one without a tool if there is one: it shows that the type itself acts.
  const likest = guardedNodesOf(before, routes.before).sort(
    (one, other) => Number(other.holds.isEmpty) - Number(one.holds.isEmpty),
  );
  const guardedByType = groupBy(likest, ({ type }) => type);
  return unguarded.flatMap((node): NodeNotice[] => {
    const [like] = guardedByType.get(node.type) ?? [];
    const isSuspect = routes.hadGates() && (node.type === "connector_call" || woken.has(node));
    if (!like && !isSuspect) return [];
    if (!node.holds.isEmpty && !needingMarks(comparison).has(node.id)) return [];
    // An agent acts only through its tools.
    const isRisk = isSuspect || (like?.holds.isEmpty === true && !node.isAgent);
    const { id, kind: nodeKind } = node;
    return [{ rule: "node_unguarded", kind: "unguarded_node", node: id, nodeKind, guarded: like?.id, isRisk, guard }];
  });
}

/** Such a node, which was guarded, is gone and leaves no other of its type. The next change could put it back anywhere. */
export function lastGuardedNodes({ before, after, removed }: Comparison, routes: Routes, guard: Guard): NodeNotice[] {
  const gone = new Set(removed.filter(mayActWithoutTool));
  if (gone.size === 0) return [];
  const typesLeft = new Set(
    guardedNodesOf(after, routes.after)
      .filter(mayActWithoutTool)
      .map(({ type }) => type),
  );
  return guardedNodesOf(before, routes.before)
    .filter((node) => gone.has(node) && !typesLeft.has(node.type))
    .map(({ id, type }) => ({ rule: "last_guarded_gone", kind: "unguarded_node", node: id, type, guard }));
}

/** A node that needs a pass and held no tool becomes a routine step. The next change could lead a route round to it. */
export function nodesMadeRoutine(comparison: Comparison): Notice[] {
  const { after, kept, marks, routes } = comparison;
  function losesProtection(id: string): boolean {
    const old = routes().before.byId.get(id);
    const vertex = routes().after.byId.get(id);
    if (!old || !vertex || isEnd(old) || vertex.isGate) return false;
    return routes().guards().isGuarded(old) || Guards.of(routes().after).isGuarded(vertex);
  }
  return kept
    .filter(({ was, is }) => was.holds.isEmpty && isRoutineStepIn(after, is.id, marks) && losesProtection(is.id))
    .filter(({ is }) => needingMarks(comparison).has(is.id))
    .map(({ is }) => ({ rule: "node_made_routine", kind: "unguarded_node", node: is.id, tools: sorted(is.holds.all) }));
}
