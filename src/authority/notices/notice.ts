import type { Link } from "../../model/graph.js";
import type { Question } from "../../model/questions.js";
import type { Rewording } from "../../model/text.js";
import type { NoticeKind } from "../../schema/kinds.js";
import type { Path } from "../../support/pointer.js";
import type { Skip } from "../gain.js";

/** A change that grants nothing, and is reported. `risks.ts` says which of them reject. One case for each rule. */
export type Notice =
  | FieldNotice
  | GraphNotice
  | { rule: "signature_removed"; kind: "signature_removed" }
  | { rule: "no_effect"; kind: "no_effect" };

/** One field has another value. */
export type FieldNotice =
  | ({ rule: "node_field_changed"; kind: NoticeKind; node: string; keys: string[] } & ValueChange)
  | ({ rule: "description_changed"; kind: "text"; node: string; tool: string; keys: Path } & ValueChange)
  | ({ rule: "capsule_changed"; kind: "text"; node: string | undefined; capsule: string; key: string } & ValueChange)
  | ({ rule: "label_changed"; kind: "text"; ends: string[]; index: number } & ValueChange)
  | ({ rule: "timing_changed"; kind: "spend"; trigger: string; index: number; key: string } & ValueChange)
  | ({ rule: "bundle_setting_changed"; kind: "spend" | "behavior"; keys: string[] } & ValueChange)
  | ({ rule: "package_changed"; kind: "package"; key: string } & ValueChange);

/** What takes more than one field to see. */
export type GraphNotice =
  | { rule: "holder_spends_more"; kind: "spend"; node: string; tool: string; like: string; caps: string[]; to: unknown }
  | { rule: "provider_named"; kind: "provider"; node: string; provider: string }
  | {
      rule: "node_unguarded";
      kind: "unguarded_node";
      node: string;
      nodeKind: string;
      guarded?: string;
      isRisk: boolean;
      guard: Guard;
    }
  | { rule: "last_guarded_gone"; kind: "unguarded_node"; node: string; type: string; guard: Guard }
  | { rule: "node_made_routine"; kind: "unguarded_node"; node: string; tools: string[] }
  | { rule: "work_repeated"; kind: "repeat"; node: string; tools: string[]; link: Link | undefined; guard?: Guard }
  | { rule: "attempts_added"; kind: "repeat"; node: string; tools: { tool: string; from: number; to: number }[] }
  | ({ rule: "approved_step_reworded"; kind: "approved_step"; node: string; like?: string } & Rewording)
  | ({ rule: "late_step_reworded"; kind: "approved_step"; node: string; step: string } & Rewording)
  | { rule: "approved_step_only_reads"; kind: "approved_step"; node: string; tools: string[]; level: unknown }
  | ({ rule: "check_reworded"; kind: "weakened_check"; node: string; step: string } & Rewording)
  | { rule: "check_disarmed"; kind: "weakened_check"; node: string; step: string; tool: string; loss: ToolLoss }
  | { rule: "cap_removed"; kind: "cap_removed"; node: string; cap: string; from: unknown }
  | ({ rule: "check_skipped"; kind: "skipped_check" } & CheckSkip)
  | { rule: "command_dropped"; kind: "skipped_check"; command: string }
  | { rule: "gate_gone"; kind: "gate_changed"; node: string }
  | { rule: "gate_reworded"; kind: "gate_changed"; node: string; parts: string[]; from: Question; to: Question }
  | { rule: "grant_unheld"; kind: "unheld_grant"; tool: string; grant: string; holder: string }
  | { rule: "routine_tool_unheld"; kind: "unheld_grant"; tool: string; holder: string }
  | { rule: "gate_idle"; kind: "idle_gate"; node: string };

/** What gives the passes that a notice is about. */
export type Guard = "gate" | "protected_step";

/** How a check can do less with a tool. */
export interface ToolLoss {
  how: "gone" | "denied" | "constrained";
  /** The place that says so. */
  field: Path;
  /** The constraints that the tool now has. */
  constraints?: string[];
}

/** What would be a bypass, if checks were gates. */
export interface CheckSkip {
  node: string;
  checks: string[];
  /** Undefined where an outcome of the one check is misread. */
  skip: Skip | undefined;
  route: Link[];
  addedLinks: Link[];
}

export interface ValueChange {
  from: unknown;
  to: unknown;
}

export const SPEND_CAPS = ["max_tokens", "max_iterations", "max_nudges"] as const;

/** A cap is higher, or gone. */
export const wentUp = ({ from, to }: ValueChange): boolean => from != null && (to == null || Number(to) > Number(from));
