/** Side-effect levels, least authority first. */
export const LEVELS = [
  "none",
  "read_only",
  "workspace_write",
  "process_exec",
  "network_read",
  "network",
  "desktop_control",
] as const;

/** Autonomy tiers, least authority first. */
export const TIERS = ["shadow", "suggest", "act_with_approval", "act_auto"] as const;

/** Sandbox profiles, loosest first. */
export const SANDBOX_PROFILES = ["unrestricted", "workspace_paths", "wasi", "worktree", "os_hardened"] as const;

/** Catch-up modes, fewest runs first. */
export const CATCHUP_MODES = ["none", "latest", "all"] as const;

/** Who may call a tool, most open first. */
export const AUTH_LEVELS = ["none", "end_user", "admin"] as const;

/** Answers to one call, strictest first. */
export const DECISIONS = ["deny", "hold", "allow"] as const;

export const TRIGGER_KINDS = ["github", "cron", "delay", "manual", "webhook", "mcp"] as const;
export const WORKTREE_POLICIES = ["reuse_current", "new_worktree", "host_managed"] as const;
export const VIEWS = ["full", "brief", "verdict"] as const;

export type View = (typeof VIEWS)[number];

/** A value's place in an order, or -1 when it has none. */
export const rank = (order: readonly string[], value: unknown): number => order.indexOf(value as string);

export const isOneOf = <T extends string>(values: readonly T[], value: unknown): value is T => rank(values, value) >= 0;

export const VERDICTS = ["accepted", "widened", "invalid", "not_applied"] as const;

export const PROPOSAL_STATUSES = [
  "pending",
  "applied",
  "rejected",
  "withdrawn",
  "conflict",
  "refused",
  "unchanged",
] as const;
export type ProposalStatus = (typeof PROPOSAL_STATUSES)[number];

export const TOKEN_ROLES = ["agent", "reviewer", "viewer"] as const;
export type TokenRole = (typeof TOKEN_ROLES)[number];

export const WORKFLOW_STATES = ["active", "frozen", "retired"] as const;
export type WorkflowState = (typeof WORKFLOW_STATES)[number];

export const EVENT_TYPES = [
  "proposal.held",
  "proposal.rejected",
  "proposal.withdrawn",
  "revision.applied",
  "workflow.frozen",
  "workflow.retired",
  "workflow.active",
  "token.added",
  "token.rotated",
  "token.revoked",
  "rules.changed",
  "key.changed",
] as const;
export type EventType = (typeof EVENT_TYPES)[number];

/** The kinds of node that Harn knows, each with the `node_type` that its export gives it. */
export const NODE_TYPES: Record<string, string> = {
  stage: "agent",
  agent: "agent",
  subagent: "subagent",
  worker: "subagent",
  wait: "wait",
  waitpoint: "wait",
  delay: "wait",
  approval: "approval",
  hitl: "approval",
  connector: "connector_call",
  connector_call: "connector_call",
  notification: "notification",
  notify: "notification",
  terminal: "terminal",
  success: "terminal",
  failure: "terminal",
  condition: "condition",
  fork: "fork",
  join: "join",
  map: "map",
  reduce: "reduce",
  action: "action",
  verify: "verify",
};

export const KNOWN_KINDS = Object.keys(NODE_TYPES);

export const OUTPUT_FORMATS = ["text", "json", "markdown", "html", "sarif", "github"] as const;
export type OutputFormat = (typeof OUTPUT_FORMATS)[number];
