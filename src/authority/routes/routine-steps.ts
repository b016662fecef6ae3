import type { BundleModel } from "../../model/bundle.js";
import type { Marks } from "../../model/marks.js";
import { runsCommands } from "../opaque-nodes.js";

/** The node holds only routine tools, and has no other part to play. */
export function isRoutineStepIn(bundle: BundleModel, id: string, marks: Marks): boolean {
  const node = marks.routine.isEmpty ? undefined : bundle.node(id);
  if (!node || !marks.holdsOnlyRoutine(node) || node.tools.unreadable.length > 0) return false;
  const steers = node.isGate || node.kind === "condition" || node.kind === "join";
  return !steers && !bundle.approvalRequired.has(id) && !runsCommands(node);
}
