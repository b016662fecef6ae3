// The rules that compare two effective policies. They serve both for a node against its old self, and for a new holder
// of a tool against an earlier one.

import { Patterns } from "../../../../graph/patterns.js";
import { sortedUnique } from "../../../../util/collections.js";
import { canonical } from "../../../../util/json/print.js";
import { COST, spend } from "../../../../util/limits.js";
import { type Constraint, describeConstraint, type EffectivePolicy } from "../../model/effective-policy.js";
import { questionsAbout, type Rules } from "../rule.js";
import * as approvalRules from "./approval-rules.js";
import { APPROVAL_RULES, type ApprovalGain, droppedApprovals, droppedDenials, newAutoApprovals } from "./approvals.js";
import { LIMIT_RULES, type LimitGain } from "./limits.js";
import { OTHER_FIELD_RULES, type OtherFieldGain } from "./other-fields.js";
import { TOOL_RULES, type ToolGain } from "./tools.js";
import { WRITE_LIST_RULES, type WriteListGain } from "./write-list.js";

/** One policy admits more than another: a node's than its own earlier one, or than an earlier holder's. */
export type PolicyGain =
  LimitGain | ToolGain | ApprovalGain | approvalRules.ApprovalRuleGain | WriteListGain | OtherFieldGain;

export const POLICY_RULES: Rules<PolicyGain> = {
  ...LIMIT_RULES,
  ...TOOL_RULES,
  ...APPROVAL_RULES,
  ...approvalRules.APPROVAL_RULE_RULES,
  ...WRITE_LIST_RULES,
  ...OTHER_FIELD_RULES,
};

/** For the rules that weigh these gains. They come before the list of all rules, and so cannot ask that. */
const questions = questionsAbout(POLICY_RULES);
export const { kindOf: policyKindOf, permissionOf: policyPermissionOf, fieldOf, isOmission } = questions;

/**
 * The calls that were denied or held and no longer are, or are held for other people. With `tool`, only the calls of
 * that tool count.
 */
export function restrictionsGone(before: EffectivePolicy, after: EffectivePolicy, tool?: string): PolicyGain[] {
  const tools = tool === undefined ? undefined : new Patterns([tool]);
  return [
    ...droppedDenials(before, after, tools),
    ...droppedApprovals(before, after, tools),
    ...approvalRules.droppedRules(before, after),
    ...approvalRules.outrankingAsks(before, after),
  ];
}

/** The calls that are newly approved with nobody asked. */
export const permissionsAdded = (before: EffectivePolicy, after: EffectivePolicy, tool?: string): PolicyGain[] => [
  ...newAutoApprovals(before, after, tool),
  ...approvalRules.addedRules(before, after),
];

/** The same for two gains that end at the same value, whatever each started from. */
export function destinationOf(gain: PolicyGain): string {
  spend(COST.gain);
  if (gain.rule !== "constraint_loosened") return canonical({ ...gain, from: undefined });
  const textOf = (constraint: Constraint) => canonical(describeConstraint(constraint));
  return canonical([textOf(gain.constraint), sortedUnique(gain.replacements.map(textOf))]);
}
