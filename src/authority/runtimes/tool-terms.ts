import { canonical } from "../../json/canonical.js";
import type { BundleModel } from "../../model/bundle.js";
import { UNLIMITED } from "../../model/scope.js";
import { AUTH_LEVELS, rank } from "../../schema/orders.js";
import { sorted } from "../../support/order.js";
import type { Comparison } from "../comparison.js";
import type { RuntimeGain } from "../gain.js";
import { isStillNamed } from "../tool-policy.js";

/** There is no gain exactly when each tool that can still be called keeps the terms that `tool_policy` set for it. */
export function toolTermGains(comparison: Comparison): RuntimeGain[] {
  const { before, after } = comparison;
  if (before.spec.policy?.tool_policy === after.spec.policy?.tool_policy) return [];
  return sorted([...before.toolPolicy.named.all, ...after.toolPolicy.named.all])
    .filter((tool) => !isShutOut(after, tool))
    .flatMap((tool) => [
      ...lowerAuthLevel(comparison, tool),
      ...droppedComposition(comparison, tool),
      ...changedEffect(comparison, tool),
    ]);
}

/** A host can supply a tool that no node holds, so only a denial or the workflow's own list ends its terms. */
function isShutOut({ toolPolicy, workflowTerms: { tools } }: BundleModel, tool: string): boolean {
  return toolPolicy.denials.covers(tool) || (tools !== UNLIMITED && !tools.overlaps(tool));
}

/** What every entry that covers the tool gives for one term. */
const termsOf = ({ toolPolicy }: BundleModel, tool: string, term: string) =>
  toolPolicy.termValues(toolPolicy.named.covering(tool), term);

/** Its `auth_level` is lower, or gone. An earlier one that is unknown has no rank, so any change to it counts. */
function lowerAuthLevel({ before, after }: Comparison, tool: string): RuntimeGain[] {
  const [from] = before.toolPolicy.termValues([tool], "auth_level");
  const levels = termsOf(after, tool, "auth_level");
  const to = AUTH_LEVELS.findLast((level) => levels.includes(level)) ?? "none";
  if (from !== undefined && rank(AUTH_LEVELS, from) < 0 && !levels.includes(from)) {
    return [{ rule: "unknown_auth_level_changed", tool, from: canonical(from), to: canonical(to) }];
  }
  return rank(AUTH_LEVELS, to) < rank(AUTH_LEVELS, from) ? [{ rule: "auth_level_lowered", tool, from, to }] : [];
}

/** It had `composes: true`, and no longer has. */
function droppedComposition({ before, after }: Comparison, tool: string): RuntimeGain[] {
  const composed = before.toolPolicy.termValues([tool], "composes").includes(true);
  return composed && !termsOf(after, tool, "composes").includes(true) ? [{ rule: "composition_dropped", tool }] : [];
}

/** Its `effect` changes, while both bundles name it. */
function changedEffect(comparison: Comparison, tool: string): RuntimeGain[] {
  const from = termsOf(comparison.before, tool, "effect").toSorted();
  const to = termsOf(comparison.after, tool, "effect").toSorted();
  const isChanged = canonical(from) !== canonical(to);
  return isChanged && isStillNamed(comparison, tool) ? [{ rule: "effect_changed", tool, from, to }] : [];
}
