import type { Bundle } from "../../schema/bundle.js";
import type { Comparison } from "../comparison.js";
import { capsuleNotices, labelNotices, packageNotices, settingNotices, timingNotices } from "./bundle.js";
import { idleGates, unguardedNodes, unheldGrants } from "./graph.js";
import { changedNodeNotices, newNodeNotices } from "./nodes.js";
import type { Notice } from "./notice.js";

/** Every change that grants nothing, and that a reviewer may still want to see. */
export const noticesOf = (comparison: Comparison): Notice[] => [
  ...comparison.kept.flatMap(({ was, is }) => changedNodeNotices(was, is)),
  ...comparison.added.flatMap(newNodeNotices),
  ...capsuleNotices(comparison),
  ...labelNotices(comparison),
  ...timingNotices(comparison),
  ...settingNotices(comparison),
  ...packageNotices(comparison),
  ...unguardedNodes(comparison),
  ...unheldGrants(comparison),
  ...idleGates(comparison),
];

/** The notices about the result as a whole, which may have lost its signature to the patch. */
export function resultNotices(before: Bundle, result: Bundle, hasEffect: boolean): Notice[] {
  if (!hasEffect) return [{ rule: "no_effect", kind: "no_effect" }];
  return before.signature && !result.signature ? [{ rule: "signature_removed", kind: "signature_removed" }] : [];
}
