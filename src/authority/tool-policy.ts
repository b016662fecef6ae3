import { canonical } from "../json/canonical.js";
import { UNLIMITED } from "../model/scope.js";
import type { ToolPolicy } from "../model/tool-policy.js";
import { keysOfBoth } from "../support/order.js";
import type { Comparison } from "./comparison.js";
import type { AskGain } from "./gain.js";

/** There is no gain exactly when `tool_policy` grants no more, denies no less, and keeps what has no order. */
export function toolPolicyGains(comparison: Comparison): AskGain[] {
  const { before, after } = comparison;
  const earlier = before.spec.policy?.tool_policy;
  const current = after.spec.policy?.tool_policy;
  if (earlier === current) return [];
  return keysOfBoth(earlier, current)
    .filter((tool) => after.toolPolicy.entries.get(tool)?.stance !== "denial")
    .flatMap((tool): AskGain[] => {
      const granted: AskGain[] = isNewlyGranted(comparison, tool) ? [{ rule: "tool_granted", tool }] : [];
      const undenied: AskGain[] = isUndenied(comparison, tool) ? [{ rule: "tool_undenied", tool }] : [];
      const unreadable = changedUnreadableEntry(comparison, tool);
      const extras = undenied.length + unreadable.length > 0 ? [] : changedExtras(comparison, tool);
      return [...granted, ...undenied, ...unreadable, ...extras];
    });
}

/** It grants a tool that it did not, even one that a node holds. */
function isNewlyGranted({ before, after }: Comparison, tool: string): boolean {
  return after.toolPolicy.entries.get(tool)?.stance === "grant" && !before.toolPolicy.grants.covers(tool);
}

/** A denial is removed, or becomes anything else. */
function isUndenied({ before: { toolPolicy: was }, after: { toolPolicy: is } }: Comparison, tool: string): boolean {
  const earlier = was.entries.get(tool)?.stance;
  const stance = is.entries.get(tool)?.stance;
  if (earlier === "denial") return stance !== undefined || !is.denials.covers(tool);
  // A grant beside a broader denial may win over it in a host that takes the most exact key.
  return stance === "grant" && earlier !== "grant" && was.denials.covers(tool) && was.grants.covers(tool);
}

/** An unreadable entry is added, edited or removed. */
function changedUnreadableEntry({ before, after }: Comparison, tool: string): AskGain[] {
  const was = before.toolPolicy.entries.get(tool);
  const is = after.toolPolicy.entries.get(tool);
  if (was?.stance !== "unreadable" && is?.stance !== "unreadable") return [];
  const from = was && canonical(was.value);
  const to = is && canonical(is.value);
  return from === to ? [] : [{ rule: "unreadable_entry_changed", tool, from, to }];
}

/** What makes a grant not plain is added, edited or removed, for a tool that the bundle names before and after. */
function changedExtras(comparison: Comparison, tool: string): AskGain[] {
  const from = extrasOf(comparison.before.toolPolicy, tool);
  const to = extrasOf(comparison.after.toolPolicy, tool);
  return from !== to && isStillNamed(comparison, tool) ? [{ rule: "grant_changed", tool, from, to }] : [];
}

/** From the tool's own entry, or else from the patterns that cover it. */
function extrasOf({ entries, grants }: ToolPolicy, tool: string): string | undefined {
  const keys = entries.has(tool) ? [tool] : grants.covering(tool).toSorted();
  const extras = keys.flatMap((key) => entries.get(key)?.extras ?? []);
  return extras.length > 1 ? `[${extras}]` : extras[0];
}

/** Whether both bundles name the tool, and the result does not deny it. */
export const isStillNamed = ({ before, after }: Comparison, tool: string): boolean =>
  !after.toolPolicy.denials.covers(tool) &&
  [before, after].every(({ asked }) => asked.tools !== UNLIMITED && asked.tools.overlaps(tool));
