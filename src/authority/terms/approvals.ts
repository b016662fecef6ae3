import { overlap, Patterns, partAmong } from "../../model/patterns.js";
import { UNLIMITED } from "../../model/scope.js";
import type { Terms } from "../../model/terms.js";
import type { DroppedPattern, TermGain } from "../gain.js";
import { outrankingAsks } from "./outranking.js";
import { addedRules, droppedRules } from "./rules.js";

// For a new holder, `tool` is given, and only the patterns that may match it count.

/** There is no gain exactly when every call that `before` denies or holds is still denied, or held for the same people. */
export function restrictionsGone(before: Terms, after: Terms, tool?: string): TermGain[] {
  const tools = tool === undefined ? undefined : new Patterns([tool]);
  return [
    ...droppedDenials(before, after, tools),
    ...droppedApprovals(before, after, tools),
    ...droppedRules(before, after),
    ...outrankingAsks(before, after),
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
  return stillMattering(before.autoDeny, before, after, tools).flatMap((pattern) => {
    const tool = partAmong(pattern, tools).find((each) => !after.autoDeny.covers(each));
    return tool === undefined ? [] : { rule: "denial_dropped", pattern, tool, left: leftOf(pattern, after) };
  });
}

/** A `require_approval` pattern is covered by neither that list nor `auto_deny`. */
function droppedApprovals(before: Terms, after: Terms, tools: Patterns | undefined): TermGain[] {
  if (before.requireApproval === after.requireApproval) return [];
  const isCovered = (tool: string) => after.requireApproval.covers(tool) || after.autoDeny.covers(tool);
  return stillMattering(before.requireApproval, before, after, tools).flatMap((pattern) => {
    const tool = partAmong(pattern, tools).find((each) => !isCovered(each));
    return tool === undefined ? [] : { rule: "approval_dropped", pattern, tool, left: leftOf(pattern, after) };
  });
}

/** A pattern may leave in the change that takes from the node's tool list the last tool that it may match. */
function stillMattering(
  patterns: Patterns,
  before: Terms,
  after: Terms,
  tools: Patterns | undefined,
): readonly string[] {
  if (tools) return patterns.all;
  const mayMatchIn = ({ tools: list }: Terms, pattern: string) => list === UNLIMITED || list.overlaps(pattern);
  return patterns.all.filter((pattern) => mayMatchIn(after, pattern) || !mayMatchIn(before, pattern));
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
