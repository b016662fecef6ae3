import type { Ask } from "../model/scope.js";
import type { Constraint } from "../model/terms.js";
import type { Decision } from "../schema/findings.js";

/** Why a check denies or holds a call. One case for each rule. */
export type Objection =
  | { rule: "composer_called_by_tool" }
  | { rule: "backend_unlisted" }
  | { rule: "backend_cannot_enforce"; toolAccess: unknown }
  | { rule: "node_unknown" }
  | { rule: "tool_denied" }
  | { rule: "workflow_excludes_tool" }
  | { rule: "node_excludes_tool" }
  | { rule: "tool_not_held" }
  | { rule: "beyond_limits"; ask: Ask }
  | { rule: "argument_refused"; value: string; constraint: Constraint }
  | { rule: "admins_only" }
  | { rule: "session_unverified" }
  | { rule: "auto_denied" }
  | { rule: "outside_write_list" }
  | { rule: "approval_required_by_policy" }
  | { rule: "approval_required_by_list"; entry: string }
  | { rule: "approval_rule_may_apply" };

/** Reports call a check `gate`. */
export type CheckName = NonNullable<Decision["gate"]>;

/** The decision on one call, and the first check that objected. */
export type Ruling =
  | { decision: "allow" }
  | {
      decision: "hold" | "deny";
      check: CheckName;
      objection: Objection;
      /** It would be held, but a call from inside another tool cannot wait. */
      cannotWait: boolean;
    };
