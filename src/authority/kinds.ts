import type { WideningKind } from "../schema/kinds.js";
import type { Gain } from "./gain.js";

type RuleWithOneKind = Exclude<
  Gain["rule"],
  "newly_asked" | "still_beyond_ceiling" | "limit_widened" | "limit_lifted" | "annotated_limit_lost"
>;

const KIND_OF_RULE: Record<RuleWithOneKind, WideningKind> = {
  tool_granted: "tool",
  tool_handed: "tool",
  tool_taken: "tool",
  manifest_tool_added: "tool",

  roots_share_nothing: "workspace_root",
  tier_raised: "autonomy_tier",
  connector_added: "connector_scope",
  scope_added: "connector_scope",
  command_added: "command_gate",
  worktree_taken: "command_gate",
  approval_unlisted: "approval_required",
  approval_entry_taken: "approval_required",
  holder_unlisted: "approval_required",
  tool_undenied: "tool_policy",
  constraint_loosened: "argument_constraint",
  trigger_widened: "trigger",
  entry_taken: "trigger",

  annotation_changed: "tool_definition",
  tool_redefined: "tool_definition",
  holder_redefines_tool: "tool_definition",
  manifest_tool_redefined: "tool_definition",
  effect_changed: "tool_definition",

  denial_dropped: "approval_policy",
  approval_dropped: "approval_policy",
  auto_approve_added: "approval_policy",
  restricting_rule_dropped: "approval_policy",
  allowing_rule_added: "approval_policy",
  ask_outranks_denial: "approval_policy",
  ask_outranks_reviewers: "approval_policy",
  write_lists_share_nothing: "approval_policy",
  write_list_lifted: "approval_policy",
  write_list_widened: "approval_policy",
  write_list_moved: "approval_policy",

  gate_skipped: "approval_bypass",
  join_runs_early: "approval_bypass",
  holder_skips_gate: "approval_bypass",
  outcome_falls_through: "approval_bypass",
  pass_enters_join: "approval_bypass",
  join_stuck: "approval_bypass",

  exemption_retested: "exemption",
  work_unreviewed: "unreviewed_work",
  work_after_approval: "unreviewed_work",

  data_let_out: "data_flow",
  data_let_through_gate: "data_flow",
  protected_step_changed: "protected",
  protected_step_removed: "protected",

  auth_level_lowered: "auth_level",
  composition_dropped: "composition",
  visibility_changed: "visibility",
  budget_raised: "budget",
  price_lowered: "budget",
  tool_access_widened: "enforcement",
  backend_unenforced: "enforcement",

  unknown_tier_changed: "unranked",
  grant_changed: "unranked",
  unreadable_entry_changed: "unranked",
  unknown_level_changed: "unranked",
  unknown_rule_dropped: "unranked",
  unknown_rule_added: "unranked",
  policy_field_changed: "unranked",
  kind_changed: "unranked",
  outcomes_renamed: "unranked",
  node_setting_changed: "unranked",
  connector_setting_changed: "unranked",
  setup_profile_changed: "unranked",
  bundle_id_changed: "unranked",
  moved_out_of_patterns: "unranked",
  package_permission_added: "unranked",
  bundle_key_changed: "unranked",
  capsule_key_changed: "unranked",
  edge_key_changed: "unranked",
  unknown_auth_level_changed: "unranked",
  unreadable_budget_changed: "unranked",
  backend_changed: "unranked",
  runtime_setting_changed: "unranked",
};

/** The kind under which a report lists a gain. */
export function kindOf(gain: Gain): WideningKind {
  switch (gain.rule) {
    case "newly_asked":
    case "still_beyond_ceiling":
    case "limit_widened":
      return gain.ask.kind;
    case "limit_lifted":
    case "annotated_limit_lost":
      return gain.limit;
    default:
      return KIND_OF_RULE[gain.rule];
  }
}

/** The nodes that have an `approval_bypass`. What else is wrong with a route through one follows from that. */
export function bypassedIn(gains: readonly Gain[]): Set<string> {
  const bypasses = gains.filter((gain) => kindOf(gain) === "approval_bypass");
  return new Set(bypasses.map(({ node }) => node).filter((node) => node !== undefined));
}
