import type { ApprovalRule } from "../model/approval-rules.js";
import type { CandidateOrigin } from "../model/candidates.js";
import type { TextChange } from "../model/differences.js";
import type { Link } from "../model/graph.js";
import type { OpaqueChange } from "../model/opaque.js";
import type { PackagePermission } from "../model/package-permissions.js";
import type { Question } from "../model/questions.js";
import type { Backend } from "../model/runtime-settings.js";
import type { Ask } from "../model/scope.js";
import type { Constraint } from "../model/terms.js";
import type { Connector, ToolEntry, Trigger } from "../schema/bundle.js";
import type { Edge } from "../schema/graph.js";
import type { Annotations } from "../schema/policies.js";
import { spend } from "../support/budget.js";
import { COST } from "../support/costs.js";
import type { Path } from "../support/pointer.js";
import type { Passes } from "./routes/passes.js";

// Every fact that a rule can find: one case for each rule. `kinds.ts` gives a case its kind, and `explain/` its words.

/** One thing that is newly possible. Read backwards, it is one thing given up. */
export type Gain = (AskGain | TermGain | NodeGain | RouteGain | ReviewGain | MarkGain | EditGain | RuntimeGain) &
  Gainer;

/** Whose gain it is. */
export interface Gainer {
  /** Without one, it is the bundle's, or that of the workflow's own policies. */
  node?: string;
  /** For a gain of the workflow's policies: the first node that inherits it. */
  heir?: string;
  /** For a new holder: the tool that it has on these terms, and the earlier holder that it falls short of. */
  holding?: { tool: string; like?: string };
  /** For a node that nothing could reach before: the new edge or start that leads to it. */
  wokenBy?: Path;
}

/** The bundle as a whole asks for more. */
export type AskGain =
  | { rule: "newly_asked"; ask: Ask; source: Path; exceedsCeiling: boolean; onlyConfines: boolean }
  | { rule: "still_beyond_ceiling"; ask: Ask; source: Path }
  | { rule: "tier_raised"; from: string; to: string; ask: Ask | undefined }
  | ({ rule: "unknown_tier_changed" } & TextChange)
  | { rule: "connector_added"; connector: Connector; index: number }
  | { rule: "scope_added"; connector: Connector; index: number; scope: string; position: number }
  | { rule: "command_added"; command: string; index: number }
  | { rule: "worktree_taken"; policy: string | undefined }
  | { rule: "approval_unlisted"; entry: string }
  | { rule: "approval_entry_taken"; node: string }
  | { rule: "tool_granted"; tool: string }
  | { rule: "tool_undenied"; tool: string }
  | ({ rule: "grant_changed"; tool: string } & TextChange)
  | ({ rule: "unreadable_entry_changed"; tool: string } & TextChange);

/** One set of terms admits more than another: a node's than its own earlier ones, or than an earlier holder's. */
export type TermGain =
  | { rule: "limit_lifted"; limit: LimitName; from: unknown; isSealed: boolean }
  | { rule: "limit_widened"; ask: Ask; from: unknown }
  | { rule: "annotated_limit_lost"; limit: "side_effect_level" | "capability"; from: unknown; to: unknown }
  | { rule: "roots_share_nothing"; from: unknown; to: unknown }
  | ({ rule: "unknown_level_changed" } & TextChange)
  | { rule: "constraint_loosened"; tool: string; constraint: Constraint; heirs: Constraint[] }
  | { rule: "annotation_changed"; tool: string; from: Annotations | undefined; to: Annotations | undefined }
  | ({ rule: "denial_dropped" } & DroppedPattern)
  | ({ rule: "approval_dropped" } & DroppedPattern)
  | { rule: "auto_approve_added"; pattern: string }
  | RuleGain
  | { rule: "write_list_lifted"; from: readonly string[] }
  | { rule: "write_list_widened"; pattern: string }
  | { rule: "write_list_moved"; pattern: string }
  | { rule: "write_lists_share_nothing"; pattern: string }
  | ({ rule: "policy_field_changed"; field: string } & TextChange);

/** The approval rules loosen. */
export type RuleGain =
  | { rule: "restricting_rule_dropped"; dropped: ApprovalRule; replacements: ApprovalRule[] }
  | { rule: "allowing_rule_added"; added: ApprovalRule }
  | { rule: "ask_outranks_denial"; ask: CandidateOrigin; outranked: unknown }
  | { rule: "ask_outranks_reviewers"; ask: CandidateOrigin; outranked: unknown }
  | { rule: "unknown_rule_dropped"; dropped: ApprovalRule }
  | { rule: "unknown_rule_added"; added: ApprovalRule };

/** Read-only roots are grants, so they are no limit that could be lifted. */
export type LimitName = Exclude<Ask["kind"], "read_only_root">;

export interface DroppedPattern {
  pattern: string;
  /** A tool that the pattern covered, and nothing does now. */
  tool: string;
  /** What is left of it in each list. */
  left: { autoDeny: string[]; requireApproval: string[] };
}

/** A node gains outside its two policies. */
export type NodeGain =
  | { rule: "tool_handed"; tool: string }
  | { rule: "tool_taken"; tool: string }
  | { rule: "tool_redefined"; tool: string }
  | { rule: "holder_redefines_tool"; tool: string }
  | { rule: "holder_unlisted"; tool: string }
  | ({ rule: "kind_changed" } & TextChange)
  | ({ rule: "outcomes_renamed" } & TextChange)
  | ({ rule: "node_setting_changed" } & OpaqueChange);

/** A route skips an approval. */
export type RouteGain =
  | { rule: "gate_skipped"; node: string; skip: Skip; departures: Link[]; addedLinks: Link[] }
  | { rule: "join_runs_early"; node: string; skip: Skip; needs: number; newInputs: Link[]; addedLinks: Link[] }
  | { rule: "holder_skips_gate"; tool: string; skip: Skip }
  | { rule: "outcome_falls_through"; node: string; gate: string; outcomes: string[]; route: Link[] }
  | { rule: "pass_enters_join"; node: string; gate: string; link: Link; route: Link[] }
  | { rule: "join_stuck"; node: string; addedLinks: Link[] };

/** The passes that a node now runs without. */
export interface Skip {
  passes: Passes;
  /** The same, as a fingerprint names them. */
  named: Passes;
  /** The gates that those passes stand for. */
  gates: string[];
  /** Those of them without whose pass the node could not run, and now can. */
  needed: string[];
  /** From a start. Empty once a report has as many routes as it may hold. */
  route: Link[];
  /** The result gives the node no pass to need, so a later route to it would skip nothing. */
  leavesUnguarded: boolean;
}

/** Every route keeps its gates, and they see less. */
export type ReviewGain =
  | { rule: "exemption_retested"; node: string; parts: string[]; from: Question; to: Question }
  | ({ rule: "work_unreviewed"; node: string } & NewFlows)
  | { rule: "work_after_approval"; node: string; tools: string[]; work: SomeOf; checksum: string; addedLinks: Link[] };

/** A change goes against what the operator marked. */
export type MarkGain =
  | ({ rule: "data_let_out"; node: string } & NewFlows)
  | ({ rule: "data_let_through_gate"; node: string } & NewFlows)
  | { rule: "protected_step_changed"; node: string; parts: string[]; from: Question; to: Question }
  | { rule: "protected_step_removed"; node: string };

/** The flows that newly end at one node. */
export interface NewFlows {
  /** Each tool of the node that newly follows others. Those may be thousands, so a checksum stands for them. */
  follows: { tool: string; checksum: string }[];
  /** What the first of them follows. */
  firstSources: SomeOf;
  flow: Flow | undefined;
}

/** The first few names of a set that may be large. */
export interface SomeOf {
  some: string[];
  count: number;
}

/** How one tool follows another. There is none once a report has as many routes as it may hold. */
export interface Flow {
  /** The earlier tool and the later. */
  tools: string[];
  /** From one holder to the other. It is empty if one node holds both. */
  route: Link[];
  addedLinks: Link[];
}

/** A new start, or what only a direct edit can change. */
export type EditGain =
  | { rule: "trigger_widened"; from: Trigger | undefined; to: Trigger; index: number }
  | { rule: "entry_taken"; node: string; from: string }
  | { rule: "manifest_tool_added"; tool: string; to: ToolEntry; index: number }
  | { rule: "manifest_tool_redefined"; tool: string; from: ToolEntry | undefined; to: ToolEntry; index: number }
  | ({ rule: "connector_setting_changed"; connector: Connector; index: number } & OpaqueChange)
  | ({ rule: "setup_profile_changed" } & TextChange)
  | ({ rule: "bundle_id_changed" } & TextChange)
  | { rule: "moved_out_of_patterns"; file: string }
  | ({ rule: "package_permission_added" } & PackagePermission)
  | ({ rule: "bundle_key_changed" } & OpaqueChange)
  | ({ rule: "capsule_key_changed"; capsule: string } & OpaqueChange)
  | ({ rule: "edge_key_changed"; edge: Edge; index: number } & TextChange);

/** What other runtimes add. */
export type RuntimeGain =
  | { rule: "auth_level_lowered"; tool: string; from: unknown; to: string }
  | ({ rule: "unknown_auth_level_changed"; tool: string } & TextChange)
  | { rule: "composition_dropped"; tool: string }
  | { rule: "effect_changed"; tool: string; from: unknown[]; to: unknown[] }
  | { rule: "visibility_changed"; from: unknown; to: unknown }
  | { rule: "budget_raised"; budget: string; from: number; to: number | undefined }
  | ({ rule: "unreadable_budget_changed"; budget: string } & TextChange)
  | { rule: "price_lowered"; price: string; from: number; to: number; cap: number }
  | { rule: "tool_access_widened"; from: unknown; to: unknown }
  | { rule: "backend_unenforced"; backend: Backend }
  | ({ rule: "backend_changed"; backend: Backend } & TextChange)
  | ({ rule: "runtime_setting_changed" } & OpaqueChange);

/** Says whose gains these are. They are paid for here, where a few shared terms can become many gains. */
export function gainedBy(gainer: Gainer, gains: readonly (TermGain | NodeGain | RouteGain)[]): Gain[] {
  spend(gains.length * COST.gain);
  return gains.map((gain) => Object.assign({}, gain, gainer));
}
