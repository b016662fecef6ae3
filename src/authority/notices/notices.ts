import type { Bundle } from "../../schema/bundle.js";
import type { Comparison } from "../comparison.js";
import type { Gain } from "../gain.js";
import { bypassedIn } from "../kinds.js";
import { approvedStepNotices } from "./approved-steps.js";
import { capsuleNotices, labelNotices, packageNotices, settingNotices, timingNotices } from "./bundle.js";
import { droppedCommands, skippedChecks } from "./checks.js";
import { changedGates, idleGates } from "./gates.js";
import { type NodeNotice, underEachGuard } from "./guards.js";
import { spendingHolders, unheldGrants } from "./holders.js";
import { changedNodeNotices, newNodeNotices, newProviders, removedCaps } from "./nodes.js";
import type { Notice } from "./notice.js";
import { repeats } from "./repeats.js";
import { lastGuardedNodes, nodesMadeRoutine, unguardedNodes } from "./unguarded.js";
import { weakenedChecks } from "./weakened-checks.js";

/** Every change that grants nothing, and that a reviewer may still want to see. The weightiest risks come first. */
export const noticesOf = (comparison: Comparison, gains: readonly Gain[]): Notice[] => [
  ...skippedChecks(comparison, bypassedIn(gains)),
  ...droppedCommands(comparison),
  ...unlessProtected(gains, [
    ...weakenedChecks(comparison),
    ...approvedStepNotices(comparison),
    ...removedCaps(comparison),
  ]),
  ...repeats(comparison),
  ...changedGates(comparison),
  ...newProviders(comparison),
  ...comparison.kept.flatMap(({ was, is }) => changedNodeNotices(was, is)),
  ...comparison.added.flatMap(newNodeNotices),
  ...spendingHolders(comparison),
  ...capsuleNotices(comparison),
  ...labelNotices(comparison),
  ...timingNotices(comparison),
  ...settingNotices(comparison),
  ...packageNotices(comparison),
  ...underEachGuard(comparison, unguardedNodes),
  ...underEachGuard(comparison, lastGuardedNodes),
  ...nodesMadeRoutine(comparison),
  ...unheldGrants(comparison),
  ...idleGates(comparison),
];

/** A change to a protected step has its finding already. A denial in the bundle's policy is no change to the step. */
function unlessProtected(gains: readonly Gain[], notices: NodeNotice[]): Notice[] {
  const changed = new Set(gains.flatMap((gain) => (gain.rule === "protected_step_changed" ? gain.node : [])));
  const isOutsideNode = (notice: Notice) => notice.rule === "check_disarmed" && notice.loss.field[2] !== notice.node;
  return notices.filter((notice) => !changed.has(notice.node) || isOutsideNode(notice));
}

/** The notices about the result as a whole, which may have lost its signature to the patch. */
export function resultNotices(before: Bundle, result: Bundle, hasEffect: boolean): Notice[] {
  if (!hasEffect) return [{ rule: "no_effect", kind: "no_effect" }];
  return before.signature && !result.signature ? [{ rule: "signature_removed", kind: "signature_removed" }] : [];
}
