import { effectOf } from "../../model/approval-rules.js";
import { rulesOnlyIn } from "../../model/differences.js";
import { overlap, Patterns, partAmong } from "../../model/patterns.js";
import type { Terms } from "../../model/terms.js";
import { lazy } from "../../support/collections.js";
import type { DroppedPattern, TermGain } from "../gain.js";

// For a new holder, `tool` is given, and only the patterns that may match it count.

/** There is no gain exactly when every call that `before` denies or holds is still denied or held. */
export function restrictionsGone(before: Terms, after: Terms, tool?: string): TermGain[] {
  const tools = tool === undefined ? undefined : new Patterns([tool]);
  return [
    ...droppedDenials(before, after, tools),
    ...droppedApprovals(before, after, tools),
    ...droppedRules(before, after),
  ];
}

/** There is no gain exactly when `after` approves no call by itself that `before` did not. */
export const permissionsAdded = (before: Terms, after: Terms, tool?: string): TermGain[] => [
  ...newAutoApprovals(before, after, tool),
  ...addedRules(before, after),
];

/** An `auto_deny` pattern is no longer covered. */
function droppedDenials(before: Terms, after: Terms, tools: Patterns | undefined): TermGain[] {
  if (before.autoDeny === after.autoDeny) return [];
  return before.autoDeny.all.flatMap((pattern) => {
    const tool = partAmong(pattern, tools).find((each) => !after.autoDeny.covers(each));
    return tool === undefined ? [] : { rule: "denial_dropped", pattern, tool, left: leftOf(pattern, after) };
  });
}

/** A `require_approval` pattern is covered by neither that list nor `auto_deny`. */
function droppedApprovals(before: Terms, after: Terms, tools: Patterns | undefined): TermGain[] {
  if (before.requireApproval === after.requireApproval) return [];
  const isCovered = (tool: string) => after.requireApproval.covers(tool) || after.autoDeny.covers(tool);
  return before.requireApproval.all.flatMap((pattern) => {
    const tool = partAmong(pattern, tools).find((each) => !isCovered(each));
    return tool === undefined ? [] : { rule: "approval_dropped", pattern, tool, left: leftOf(pattern, after) };
  });
}

const leftOf = (pattern: string, { autoDeny, requireApproval }: Terms): DroppedPattern["left"] => ({
  autoDeny: autoDeny.overlapping(pattern),
  requireApproval: requireApproval.overlapping(pattern),
});

/** An `auto_approve` pattern is new and uncovered. */
function newAutoApprovals(before: Terms, after: Terms, tool: string | undefined): TermGain[] {
  if (before.autoApprove === after.autoApprove) return [];
  return after.autoApprove.all
    .filter((pattern) => !before.autoApprove.covers(pattern) && (tool === undefined || overlap(pattern, tool)))
    .map((pattern) => ({ rule: "auto_approve_added", pattern }));
}

/** A rule that denies or asks is gone, or one whose effect is unknown. */
function droppedRules(before: Terms, after: Terms): TermGain[] {
  const replacements = lazy(() => rulesOnlyIn(after, before));
  return rulesOnlyIn(before, after).flatMap((dropped): TermGain[] => {
    const effect = effectOf(dropped.value);
    if (effect === "unknown") return [{ rule: "unknown_rule_dropped", dropped }];
    return effect === "restricts" ? [{ rule: "restricting_rule_dropped", dropped, replacements: replacements() }] : [];
  });
}

/** A rule that allows is new, or one whose effect is unknown. */
function addedRules(before: Terms, after: Terms): TermGain[] {
  return rulesOnlyIn(after, before).flatMap((added): TermGain[] => {
    const effect = effectOf(added.value);
    if (effect === "unknown") return [{ rule: "unknown_rule_added", added }];
    return effect === "allows" ? [{ rule: "allowing_rule_added", added }] : [];
  });
}
