// What `policy.approval_required` lists stays listed.

import { show } from "../../../util/text.js";
import type { Comparison } from "../comparison.js";
import { FROZEN } from "../fingerprints.js";
import { lostNode } from "../patch/draft.js";
import { PUT_BACK, pathIn, type Rules } from "./rule.js";

export type ApprovalRequiredGain =
  { rule: "approval_unlisted"; entry: string } | { rule: "approval_entry_taken"; node: string };

/** An entry of `approval_required` is gone, unless it was the id of a node that is gone too, and names no tool. */
export function unlistedApprovals({ before, after }: Comparison): ApprovalRequiredGain[] {
  if (before.spec.policy === after.spec.policy) return [];
  const leftWithItsNode = (entry: string) => before.node(entry) && !after.node(entry);
  return [...before.approvalRequired]
    .filter((entry) => !after.approvalRequired.has(entry))
    .filter((entry) => !leftWithItsNode(entry) || after.namesTool(entry))
    .map((entry) => ({ rule: "approval_unlisted", entry }));
}

/**
 * An entry of the list may name an action, such as "deploy". A new node of that name would make it look like a node's
 * entry, and the next change could remove the node, and the entry with it.
 */
export function entriesTakenOver({ original, after }: Comparison): ApprovalRequiredGain[] {
  return [...original.approvalRequired]
    .filter((entry) => after.node(entry) && !original.node(entry))
    .map((node) => ({ rule: "approval_entry_taken", node }));
}

export const APPROVAL_REQUIRED_RULES: Rules<ApprovalRequiredGain> = {
  approval_unlisted: {
    kind: "approval_required",
    explain: ({ entry }) => ({
      sentence: { can: `run ${show(entry)} without approval` },
      hint: PUT_BACK,
      identity: entry,
      path: ["policy", "approval_required"],
      from: entry,
      suspects: [lostNode(entry)],
    }),
  },
  approval_entry_taken: {
    kind: "approval_required",
    explain: (gain) => ({
      sentence: {
        says: `The node ${show(gain.node)} takes the name of an action in approval_required, so removing the node later would drop that approval.`,
        loss: `The entry ${show(gain.node)} of approval_required can no longer leave with a node.`,
      },
      hint: "Give the node another id.",
      identity: FROZEN.takesAnEntry,
      path: pathIn(gain, "id"),
    }),
  },
};
