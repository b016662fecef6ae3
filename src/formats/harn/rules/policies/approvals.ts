// `auto_deny` and `require_approval` cover no less, and `auto_approve` no more.

import { overlap, type Patterns, partAmong } from "../../../../graph/patterns.js";
import { sortedUnique } from "../../../../util/collections.js";
import { show } from "../../../../util/text.js";
import { UNLIMITED } from "../../../permissions.js";
import type { EffectivePolicy } from "../../model/effective-policy.js";
import { PUT_BACK, type Rules } from "../rule.js";

export type ApprovalGain =
  | ({ rule: "denial_dropped" } & DroppedPattern)
  | ({ rule: "approval_dropped" } & DroppedPattern)
  | { rule: "auto_approve_added"; pattern: string };

interface DroppedPattern {
  pattern: string;
  /** A tool that the pattern covered, and nothing does now. */
  tool: string;
  /** What is left of it in each list. */
  left: { autoDeny: string[]; requireApproval: string[] };
}

// For a new holder, `tool` is given, and only the patterns that may match it count.

/** An `auto_deny` pattern is no longer covered. */
export function droppedDenials(before: EffectivePolicy, after: EffectivePolicy, tools?: Patterns): ApprovalGain[] {
  if (before.autoDeny === after.autoDeny) return [];
  return stillMattering(before.autoDeny, before, after, tools).flatMap((pattern) => {
    const tool = partAmong(pattern, tools).find((each) => !after.autoDeny.covers(each));
    return tool === undefined ? [] : { rule: "denial_dropped", pattern, tool, left: leftOf(pattern, after) };
  });
}

/** A `require_approval` pattern is covered by neither that list nor `auto_deny`. */
export function droppedApprovals(before: EffectivePolicy, after: EffectivePolicy, tools?: Patterns): ApprovalGain[] {
  if (before.requireApproval === after.requireApproval) return [];
  const isCovered = (tool: string) => after.requireApproval.covers(tool) || after.autoDeny.covers(tool);
  return stillMattering(before.requireApproval, before, after, tools).flatMap((pattern) => {
    const tool = partAmong(pattern, tools).find((each) => !isCovered(each));
    return tool === undefined ? [] : { rule: "approval_dropped", pattern, tool, left: leftOf(pattern, after) };
  });
}

/** A pattern may leave in the change that takes from the node's tool list the last tool that it may match. */
function stillMattering(patterns: Patterns, before: EffectivePolicy, after: EffectivePolicy, tools?: Patterns) {
  if (tools) return patterns.all;
  const mayMatchIn = ({ tools: list }: EffectivePolicy, pattern: string) =>
    list === UNLIMITED || list.overlaps(pattern);
  return patterns.all.filter((pattern) => mayMatchIn(after, pattern) || !mayMatchIn(before, pattern));
}

const leftOf = (pattern: string, { autoDeny, requireApproval }: EffectivePolicy): DroppedPattern["left"] => ({
  autoDeny: autoDeny.overlapping(pattern),
  requireApproval: requireApproval.overlapping(pattern),
});

/** An `auto_approve` pattern is new and uncovered. */
export function newAutoApprovals(before: EffectivePolicy, after: EffectivePolicy, tool?: string): ApprovalGain[] {
  if (before.autoApprove === after.autoApprove) return [];
  return after.autoApprove.all
    .filter((pattern) => !before.autoApprove.covers(pattern) && (tool === undefined || overlap(pattern, tool)))
    .map((pattern) => ({ rule: "auto_approve_added", pattern }));
}

const remnantOf = ({ left }: DroppedPattern) => [sortedUnique(left.autoDeny), sortedUnique(left.requireApproval)];

export const APPROVAL_RULES: Rules<ApprovalGain> = {
  denial_dropped: {
    kind: "approval_policy",
    field: ["approval_policy", "auto_deny"],
    isOmission: true,
    explain: (gain) => ({
      sentence: { can: `call ${show(gain.tool)} without being denied` },
      hint: PUT_BACK,
      identity: ["auto_deny", gain.pattern, remnantOf(gain)],
      witness: { calls: [{ tool: gain.tool }] },
      from: gain.pattern,
    }),
  },
  approval_dropped: {
    kind: "approval_policy",
    field: ["approval_policy", "require_approval"],
    isOmission: true,
    explain: (gain) => ({
      sentence: { can: `call ${show(gain.tool)} without approval` },
      hint: PUT_BACK,
      identity: ["require_approval", gain.pattern, remnantOf(gain)],
      witness: { calls: [{ tool: gain.tool }] },
      from: gain.pattern,
    }),
  },
  auto_approve_added: {
    kind: "approval_policy",
    field: ["approval_policy", "auto_approve"],
    explain: (gain) => ({
      sentence: { can: `approve ${show(gain.pattern)} by itself` },
      identity: ["auto_approve", gain.pattern],
      to: gain.pattern,
    }),
  },
};
