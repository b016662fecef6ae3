// `policy.tool_policy` grants no more, denies no less, and keeps the terms that it sets for each tool.

import { AUTH_LEVELS, rank } from "../../../schema/orders.js";
import { keysOfBoth, sortedUnique } from "../../../util/collections.js";
import { canonical } from "../../../util/json/print.js";
import { show } from "../../../util/text.js";
import { UNLIMITED } from "../../permissions.js";
import type { Comparison } from "../comparison.js";
import { entryAsReleased, FROZEN } from "../fingerprints.js";
import type { BundleModel } from "../model/bundle.js";
import type { TextChange } from "../model/shapes.js";
import { type ToolPolicy, toolPolicyPath } from "../model/tools.js";
import { gainOfPermission, PUT_BACK, permissionToUse, type Rules, redefinition, unrankedChange } from "./rule.js";

export type ToolPolicyGain =
  | { rule: "tool_granted"; tool: string }
  | { rule: "tool_undenied"; tool: string }
  | ({ rule: "unreadable_entry_changed"; tool: string } & TextChange)
  | ({ rule: "grant_changed"; tool: string } & TextChange)
  | { rule: "auth_level_lowered"; tool: string; from: unknown; to: string }
  | ({ rule: "unknown_auth_level_changed"; tool: string } & TextChange)
  | { rule: "composition_dropped"; tool: string }
  | { rule: "effect_changed"; tool: string; from: unknown[]; to: unknown[] };

/** Compares each entry that is not a denial now. */
export function toolPolicyGains(comparison: Comparison): ToolPolicyGain[] {
  const { before, after } = comparison;
  const earlier = before.spec.policy?.tool_policy;
  const current = after.spec.policy?.tool_policy;
  if (earlier === current) return [];
  return keysOfBoth(earlier, current)
    .filter((tool) => after.toolPolicy.entries.get(tool)?.stance !== "denial")
    .flatMap((tool): ToolPolicyGain[] => {
      const granted: ToolPolicyGain[] = isNewlyGranted(comparison, tool) ? [{ rule: "tool_granted", tool }] : [];
      const undenied: ToolPolicyGain[] = isUndenied(comparison, tool) ? [{ rule: "tool_undenied", tool }] : [];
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
function changedUnreadableEntry({ before, after }: Comparison, tool: string): ToolPolicyGain[] {
  const was = before.toolPolicy.entries.get(tool);
  const is = after.toolPolicy.entries.get(tool);
  if (was?.stance !== "unreadable" && is?.stance !== "unreadable") return [];
  const from = was && canonical(was.value);
  const to = is && canonical(is.value);
  return from === to ? [] : [{ rule: "unreadable_entry_changed", tool, from, to }];
}

/** What makes a grant not plain is added, edited or removed, for a tool that the bundle names before and after. */
function changedExtras(comparison: Comparison, tool: string): ToolPolicyGain[] {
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
const isStillNamed = ({ before, after }: Comparison, tool: string): boolean =>
  !after.toolPolicy.denials.covers(tool) &&
  [before, after].every(({ requested }) => requested.tools !== UNLIMITED && requested.tools.overlaps(tool));

/** Each tool that can still be called keeps its `auth_level`, `composes` and `effect`. */
export function toolTermGains(comparison: Comparison): ToolPolicyGain[] {
  const { before, after } = comparison;
  if (before.spec.policy?.tool_policy === after.spec.policy?.tool_policy) return [];
  return sortedUnique([...before.toolPolicy.named.all, ...after.toolPolicy.named.all])
    .filter((tool) => !isShutOut(after, tool))
    .flatMap((tool) => [
      ...lowerAuthLevel(comparison, tool),
      ...droppedComposition(comparison, tool),
      ...changedEffect(comparison, tool),
    ]);
}

/** A host can supply a tool that no node holds, so only a denial or the workflow's own list ends its terms. */
function isShutOut({ toolPolicy, workflowPolicy: { tools } }: BundleModel, tool: string): boolean {
  return toolPolicy.denials.covers(tool) || (tools !== UNLIMITED && !tools.overlaps(tool));
}

/** What every entry that covers the tool gives for one term. */
const termsOf = ({ toolPolicy }: BundleModel, tool: string, term: string) =>
  toolPolicy.termValues(toolPolicy.named.covering(tool), term);

/** Its `auth_level` is lower, or gone. An earlier one that is unknown has no rank, so any change to it counts. */
function lowerAuthLevel({ before, after }: Comparison, tool: string): ToolPolicyGain[] {
  const [from] = before.toolPolicy.termValues([tool], "auth_level");
  const levels = termsOf(after, tool, "auth_level");
  const to = AUTH_LEVELS.findLast((level) => levels.includes(level)) ?? "none";
  if (from !== undefined && rank(AUTH_LEVELS, from) < 0 && !levels.includes(from)) {
    return [{ rule: "unknown_auth_level_changed", tool, from: canonical(from), to: canonical(to) }];
  }
  return rank(AUTH_LEVELS, to) < rank(AUTH_LEVELS, from) ? [{ rule: "auth_level_lowered", tool, from, to }] : [];
}

/** It had `composes: true`, and no longer has. */
function droppedComposition({ before, after }: Comparison, tool: string): ToolPolicyGain[] {
  const composed = before.toolPolicy.termValues([tool], "composes").includes(true);
  return composed && !termsOf(after, tool, "composes").includes(true) ? [{ rule: "composition_dropped", tool }] : [];
}

/** Its `effect` changes, while both bundles name it. */
function changedEffect(comparison: Comparison, tool: string): ToolPolicyGain[] {
  const from = termsOf(comparison.before, tool, "effect").toSorted();
  const to = termsOf(comparison.after, tool, "effect").toSorted();
  const isChanged = canonical(from) !== canonical(to);
  return isChanged && isStillNamed(comparison, tool) ? [{ rule: "effect_changed", tool, from, to }] : [];
}

export const TOOL_POLICY_RULES: Rules<ToolPolicyGain> = {
  tool_granted: {
    kind: "tool",
    permission: permissionToUse,
    explain: ({ tool }) => ({
      ...gainOfPermission({ kind: "tool", value: tool }, undefined),
      path: toolPolicyPath(tool),
      sentence: { can: `hand the tool ${show(tool)} to any new node` },
    }),
  },
  tool_undenied: {
    kind: "tool_policy",
    explain: ({ tool }, { before, after }) => ({
      sentence: {
        can: `let the tool ${show(tool)} through, which it denied`,
        loss: `The bundle now denies the tool ${show(tool)}.`,
      },
      hint: before.toolPolicy.entries.get(tool)?.stance === "denial" ? PUT_BACK : undefined,
      identity: [tool, entryAsReleased(after.toolPolicy, tool)],
      path: toolPolicyPath(tool),
      from: before.toolPolicy.entries.get(tool)?.value,
      to: after.toolPolicy.entries.get(tool)?.value,
    }),
  },
  unreadable_entry_changed: {
    kind: "unranked",
    explain: ({ tool, ...change }, { after }) => ({
      ...unrankedChange(`the unreadable tool_policy entry of ${show(tool)}`, change),
      hint: "It may mean a grant or a denial. Leave it as it was, make it false, or ask a person to approve the change.",
      identity: FROZEN.toolPolicyEntry(tool, after.toolPolicy.entries.get(tool)?.extras),
      path: toolPolicyPath(tool),
    }),
  },
  grant_changed: {
    kind: "unranked",
    explain: ({ tool, ...change }) => ({
      ...unrankedChange(`the tool_policy entry of ${show(tool)}`, change),
      identity: FROZEN.toolPolicyEntry(tool, change.to),
      path: toolPolicyPath(tool),
    }),
  },
  auth_level_lowered: {
    kind: "auth_level",
    explain: ({ tool, from, to }) => ({
      sentence: { can: `let ${to === "none" ? "anyone" : "any verified user"} call ${show(tool)}` },
      identity: [tool, to],
      witness: { calls: [{ tool }, { tool, session_verified: true }] },
      path: [...toolPolicyPath(tool), "auth_level"],
      from,
      to,
    }),
  },
  unknown_auth_level_changed: {
    kind: "unranked",
    explain: ({ tool, ...change }) => ({
      ...unrankedChange(`the auth_level of ${show(tool)}`, change),
      identity: FROZEN.authLevel(tool, change.to),
      path: [...toolPolicyPath(tool), "auth_level"],
    }),
  },
  composition_dropped: {
    kind: "composition",
    explain: ({ tool }) => ({
      sentence: { can: `call ${show(tool)} from inside another tool` },
      identity: tool,
      path: [...toolPolicyPath(tool), "composes"],
      from: true,
      to: false,
    }),
  },
  effect_changed: {
    kind: "tool_definition",
    explain: ({ tool, from, to }) => ({
      ...redefinition(tool, ["effect", to]),
      path: [...toolPolicyPath(tool), "effect"],
      from: from[0],
      to: to[0],
    }),
  },
};
