import type { Comparison } from "../comparison.js";
import type { Routes } from "../routes/routes.js";
import type { Guard, Notice } from "./notice.js";

export type NodeNotice = Notice & { node: string };

/**
 * Looks with only the real gates, and then with the protected steps as gates too. A protected step asks nobody, so it
 * may add a notice and never hides one.
 */
export function underEachGuard(
  comparison: Comparison,
  find: (comparison: Comparison, routes: Routes, guard: Guard) => NodeNotice[],
): NodeNotice[] {
  const ofGates = find(comparison, comparison.approvalRoutes(), "gate");
  if (comparison.protectedSteps.size === 0) return ofGates;
  const told = new Set(ofGates.map(({ node }) => node));
  return [...ofGates, ...find(comparison, comparison.routes(), "protected_step").filter(({ node }) => !told.has(node))];
}
