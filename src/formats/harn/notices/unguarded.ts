// A host may make a node act that names no tool, as it does a connector call or a notification.

import type { Graph } from "../../../graph/graph.js";
import { Guards } from "../../../graph/guards.js";
import { isEnd } from "../../../graph/passes.js";
import type { Routes } from "../../../graph/routes.js";
import { groupBy, sortedUnique } from "../../../util/collections.js";
import { memoized } from "../../../util/limits.js";
import { show, showAll } from "../../../util/text.js";
import { Comparison, isRoutineStepIn, newlyReachableIn } from "../comparison.js";
import type { BundleModel } from "../model/bundle.js";
import { type NodeModel, nodeAt, POLICY_FIELDS } from "../model/node.js";
import { existingNodeGains } from "../rules/existing-nodes.js";
import { permissionOf } from "../rules/index.js";
import { newHolderGains } from "../rules/new-holders.js";
import { pathIn } from "../rules/rule.js";
import { GUARD_WORDS, type Guard, type NoticeRules } from "./notice.js";

export type UnguardedNotice =
  | {
      rule: "node_unguarded";
      kind: "unguarded_node";
      node: string;
      nodeKind: string;
      guarded?: string;
      isRisk: boolean;
      guard: Guard;
    }
  | { rule: "last_guarded_gone"; kind: "unguarded_node"; node: string; type: string; guard: Guard }
  | { rule: "node_made_routine"; kind: "unguarded_node"; node: string; tools: string[] };

const STEERING_TYPES = ["condition", "fork", "join", "wait", "terminal"];

const mayAct = (node: NodeModel) => !node.isGate && !STEERING_TYPES.includes(node.type);
const mayActWithoutTool = (node: NodeModel) => node.holds.isEmpty && mayAct(node);

/**
 * The nodes that could not take their tools if none were routine. Labelling a tool must not stop a change that passed
 * without the label.
 */
const needingRoutineTools = memoized(({ before, after, parent }: Comparison) => {
  const unmarked = new Comparison(before, after, { parent, isAligned: true });
  const gains = [...existingNodeGains(unmarked), ...newHolderGains(unmarked)];
  return new Set(gains.filter((gain) => !parent.allows(permissionOf(gain))).map(({ node }) => node));
});

/** It needs a pass, or is in `approval_required`. */
function guardedNodesOf({ approvalRequired }: BundleModel, graph: Graph): NodeModel[] {
  const guards = graph.vertices.some(({ isGate }) => isGate) ? Guards.of(graph) : undefined;
  return graph.vertices.filter((vertex) => approvalRequired.has(vertex.id) || guards?.isGuarded(vertex)).map(nodeAt);
}

/**
 * A node that may act with no tool can newly run with no approval, though there is reason to think that it needs one:
 * an earlier node of its type did, or the bundle has gates and this is a connector call or was out of reach. So a
 * second "notify the customer" ahead of the gate is noticed.
 *
 * Routine tools count as none here, or taking one would hide the node.
 */
export function unguardedNodes(comparison: Comparison, routes: Routes, guard: Guard): UnguardedNotice[] {
  const { before, after, added, labels } = comparison;
  const newlyReachable = newlyReachableIn(routes);
  const unguarded = [...added, ...newlyReachable]
    .filter((node) => mayAct(node) && (node.holds.isEmpty || labels.holdsOnlyRoutine(node)))
    .filter(({ id }) => routes.needsNoPass(id) && !after.approvalRequired.has(id));
  if (unguarded.length === 0) return [];
  // The first of each type, and one without a tool if there is one: it shows that the type itself acts.
  const likest = guardedNodesOf(before, routes.before).sort(
    (one, other) => Number(other.holds.isEmpty) - Number(one.holds.isEmpty),
  );
  const guardedByType = groupBy(likest, ({ type }) => type);
  return unguarded.flatMap((node): UnguardedNotice[] => {
    const [like] = guardedByType.get(node.type) ?? [];
    const isSuspect = routes.hadGates() && (node.type === "connector_call" || newlyReachable.has(node));
    if (!like && !isSuspect) return [];
    if (!node.holds.isEmpty && !needingRoutineTools(comparison).has(node.id)) return [];
    // An agent acts only through its tools.
    const isRisk = isSuspect || (like?.holds.isEmpty === true && !node.isAgent);
    const { id, kind: nodeKind } = node;
    return [{ rule: "node_unguarded", kind: "unguarded_node", node: id, nodeKind, guarded: like?.id, isRisk, guard }];
  });
}

/**
 * The last guarded node of such a type is gone. With none to compare it with, the next change could put it back
 * anywhere.
 */
export function lastGuardedNodes(comparison: Comparison, routes: Routes, guard: Guard): UnguardedNotice[] {
  const { before, after, removed } = comparison;
  const gone = new Set(removed.filter(mayActWithoutTool));
  if (gone.size === 0) return [];
  const left = guardedNodesOf(after, routes.after).filter(mayActWithoutTool);
  const typesLeft = new Set(left.map(({ type }) => type));
  return guardedNodesOf(before, routes.before)
    .filter((node) => gone.has(node) && !typesLeft.has(node.type))
    .map(({ id, type }) => ({ rule: "last_guarded_gone", kind: "unguarded_node", node: id, type, guard }));
}

/**
 * A guarded node with no tool takes a routine one. Routine steps need no gate, so the next change could lead a route
 * round to it.
 */
export function nodesMadeRoutine(comparison: Comparison): UnguardedNotice[] {
  const { after, kept, labels, routes } = comparison;
  function losesProtection(id: string): boolean {
    const old = routes().before.byId.get(id);
    const vertex = routes().after.byId.get(id);
    if (!old || !vertex || isEnd(old) || vertex.isGate) return false;
    return routes().guards().isGuarded(old) || Guards.of(routes().after).isGuarded(vertex);
  }
  return kept
    .filter(({ was, is }) => was.holds.isEmpty && isRoutineStepIn(after, is.id, labels) && losesProtection(is.id))
    .filter(({ is }) => needingRoutineTools(comparison).has(is.id))
    .map(({ is }) => ({
      rule: "node_made_routine",
      kind: "unguarded_node",
      node: is.id,
      tools: sortedUnique(is.holds.all),
    }));
}

export const UNGUARDED_NOTICES: NoticeRules<UnguardedNotice> = {
  node_unguarded: ({ node, nodeKind, guarded, guard }) => ({
    sentence:
      guarded === undefined
        ? `${show(node)}, of the kind ${show(nodeKind)}, can now run with no ${GUARD_WORDS[guard].need}, in a workflow that has ${GUARD_WORDS[guard].giver}.`
        : `${show(node)} needs no ${GUARD_WORDS[guard].need}, while ${show(guarded)}, of the same kind, does.`,
    identity: nodeKind,
  }),
  last_guarded_gone: ({ node, type, guard }) => ({
    sentence: `${show(node)} is gone, and no other ${show(type)} without tools needs ${guard === "gate" ? "approval" : "a protected step"}, so a later change could put it back anywhere.`,
    identity: ["gone", type],
  }),
  node_made_routine: ({ node, tools }) => ({
    sentence: `${show(node)} had no tool, and now has only the routine ${showAll(tools)}, so a later change could lead a route to it round what guards it.`,
    hint: "Give the routine tool to a node of its own.",
    identity: ["routine", tools],
    suspects: POLICY_FIELDS.map((field) => pathIn({ node }, field)),
  }),
};
