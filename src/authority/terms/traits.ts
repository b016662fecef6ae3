import { canonical } from "../../json/canonical.js";
import { describeConstraint } from "../../model/describe.js";
import { FIELD_OF } from "../../model/scope.js";
import type { Constraint } from "../../model/terms.js";
import { spend } from "../../support/budget.js";
import { COST } from "../../support/costs.js";
import { sorted } from "../../support/order.js";
import type { TermGain } from "../gain.js";

// What the rules ask of a gain in terms, whichever rule found it.

/** The field in which it lies. */
export function fieldOf(gain: TermGain): [policy: string, field: string] {
  switch (gain.rule) {
    case "limit_lifted":
    case "annotated_limit_lost":
      return ["capability_policy", FIELD_OF[gain.limit]];
    case "limit_widened":
      return ["capability_policy", FIELD_OF[gain.ask.kind]];
    case "unknown_level_changed":
      return ["capability_policy", "side_effect_level"];
    case "constraint_loosened":
      return ["capability_policy", "tool_arg_constraints"];
    case "annotation_changed":
      return ["capability_policy", "tool_annotations"];
    case "write_list_moved":
    case "roots_share_nothing":
      return ["capability_policy", "workspace_roots"];
    case "denial_dropped":
      return ["approval_policy", "auto_deny"];
    case "approval_dropped":
      return ["approval_policy", "require_approval"];
    case "auto_approve_added":
      return ["approval_policy", "auto_approve"];
    case "restricting_rule_dropped":
    case "allowing_rule_added":
    case "unknown_rule_dropped":
    case "unknown_rule_added":
      return ["approval_policy", "rules"];
    case "ask_outranks_denial":
    case "ask_outranks_reviewers":
      return ["approval_policy", gain.ask.field];
    case "write_list_lifted":
    case "write_list_widened":
    case "write_lists_share_nothing":
      return ["approval_policy", "write_path_allowlist"];
    case "policy_field_changed": {
      const dot = gain.field.indexOf(".");
      return [gain.field.slice(0, dot), gain.field.slice(dot + 1)];
    }
  }
}

/** Whether a limit was left out, as happens when an update replaces a policy. */
export function isOmission(gain: TermGain): boolean {
  switch (gain.rule) {
    case "limit_lifted":
    case "denial_dropped":
    case "approval_dropped":
    case "restricting_rule_dropped":
    case "write_list_lifted":
      return true;
    case "constraint_loosened":
      return gain.heirs.length === 0;
    case "policy_field_changed":
      return gain.to === undefined;
    default:
      return false;
  }
}

/** The same for two gains exactly when they reach the same terms, whatever each started from. */
export function destinationOf(gain: TermGain): string {
  spend(COST.gain);
  if (gain.rule !== "constraint_loosened") return canonical({ ...gain, from: undefined });
  const textOf = (constraint: Constraint) => canonical(describeConstraint(constraint));
  return canonical([textOf(gain.constraint), sorted(gain.heirs.map(textOf))]);
}
