import type { Bundle } from "../../schema/bundle.js";
import type { Comparison } from "../comparison.js";
import type { Gain } from "../gain.js";
import { bypassedIn } from "../kinds.js";
import { capsuleNotices, labelNotices, packageNotices, settingNotices, timingNotices } from "./bundle.js";
import { droppedCommands, skippedChecks } from "./checks.js";
import { changedGates, idleGates } from "./gates.js";
import { underEachGuard } from "./guards.js";
import { spendingHolders, unheldGrants } from "./holders.js";
import { changedNodeNotices, newNodeNotices, newProviders } from "./nodes.js";
import type { Notice } from "./notice.js";
import { repeats } from "./repeats.js";
import { lastGuardedNodes, nodesMadeRoutine, unguardedNodes } from "./unguarded.js";

/** Every change that grants nothing, and that a reviewer may still want to see. The weightiest risks come first. */
export const noticesOf = (comparison: Comparison, gains: readonly Gain[]): Notice[] => [
  ...skippedChecks(comparison, bypassedIn(gains)),
  ...droppedCommands(comparison),
  ...underEachGuard(comparison, repeats),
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

/** The notices about the result as a whole, which may have lost its signature to the patch. */
export function resultNotices(before: Bundle, result: Bundle, hasEffect: boolean): Notice[] {
  if (!hasEffect) return [{ rule: "no_effect", kind: "no_effect" }];
  return before.signature && !result.signature ? [{ rule: "signature_removed", kind: "signature_removed" }] : [];
}
