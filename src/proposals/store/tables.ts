import type { Generated, Kysely, OnConflictBuilder, Selectable } from "kysely";
import type { EventType, ProposalStatus, TokenRole, WorkflowState } from "../../schema/orders.js";

// Times are ISO text. JSON is text, since `jsonb` would reorder keys and respell numbers. Free text is JSON too,
// since neither database takes a NUL.
type JsonText = string;

interface TokenTable {
  name: string;
  hash: string;
  role: TokenRole;
  workflows: JsonText;
  created_at: string;
  expires_at: string | null;
  revoked_at: string | null;
}

interface WorkflowTable {
  seq: Generated<number>;
  id: string;
  name: JsonText;
  runtime: string;
  state: Generated<WorkflowState>;
  revision: number;
  hash: string;
  approved_revision: number;
  updated_at: string;
  /** Each approved `unheld_grant` whose tool has had no holder since. */
  unsettled: JsonText;
  /** The last key that is known to have signed its current receipt. */
  keyid: string;
}

export interface RevisionRow {
  workflow: string;
  revision: number;
  hash: string;
  created_at: string;
  proposal: string;
  author: string;
  approved_by: string | null;
  reason: JsonText;
  holders: JsonText;
  receipt: JsonText;
  /** The very bytes that are served, and that the receipt is about. */
  bundle: JsonText;
}

interface ProposalTable {
  seq: Generated<number>;
  id: string;
  workflow: string;
  /** When it was last judged. For a new workflow, it is the name that the proposal gives it. */
  workflow_name: JsonText;
  author: string;
  status: ProposalStatus;
  created_at: string;
  request_id: JsonText | null;
  request_hash: string;
  /** Of the workflow's id and the change, to know a repeat by. */
  change_hash: string;
  /** Of a patch's operations alone, and of the result when it was last judged, to know an unwanted change by. */
  operations_hash: string | null;
  result_hash: string | null;
  seen_before: JsonText;
  /** Why it waited as it arrived, whatever its reasons. The sentence ends its headline. */
  hold: string | null;
  base_revision: number | null;
  /** The revision that was current when it was last judged. */
  judged_revision: number | null;
  approved_revision: number | null;
  revision: number | null;
  /** The hash of the rules under which it was last judged. */
  rules: string;
  review_hash: string | null;
  decision: JsonText;
  headline: JsonText;
  note: JsonText;
  reasons: JsonText;
  /** `null` if the proposal ended as it arrived, and this was too large to keep. */
  change: JsonText;
  /** The brief views. The second is null when the approved revision is the current one. */
  report: JsonText;
  approved_report: JsonText | null;
}

export interface EventRow {
  id: number;
  at: string;
  type: EventType;
  actor: string | null;
  workflow: string | null;
  proposal: string | null;
  revision: number | null;
  summary: JsonText;
  approved_by: string | null;
  reason: JsonText;
  findings: JsonText;
}

export interface DeliveryRow {
  /** The hash of its URL, which is a secret. */
  receiver: string;
  /** It has taken all up to this one. */
  last_event: number;
  /** When the next one was first refused. */
  failing_since: string | null;
  /** Empty unless a replica is sending. That one gives it a new value every few seconds. */
  lease: string;
}

export interface StartRow {
  /** Empty where it is not known. */
  keyid: string;
  rules: string;
  /** Each is 1 if that flag was given. libsql cannot bind a boolean. */
  has_config: number;
  has_ceiling: number;
}

export interface Tables {
  schema_version: { version: number };
  tokens: TokenTable;
  signing_keys: { seq: Generated<number>; keyid: string; public_key: string };
  /** What the operator had set, so that a report can be made again as it stood. */
  rules: { hash: string; settings: JsonText };
  /** One row, once a service has started. */
  newest_start: StartRow;
  workflows: WorkflowTable;
  revisions: RevisionRow;
  /** The revisions in which a node gained or lost a tool. A name can be too long for an index, so it is hashed. */
  tool_changes: { workflow: string; tool_hash: string; revision: number };
  /** Those of the tools that are patterns. */
  tool_patterns: { workflow: string; tool_hash: string; pattern: JsonText };
  proposals: ProposalTable;
  /** A new `request_id` that came with a repeated change, and the proposal that was its answer. */
  repeated_requests: { author: string; request_id: JsonText; request_hash: string; proposal: string };
  /** Those that were pending until the operator's rules refused them, and the workflow's revision then, or 0. */
  suspended_proposals: { id: string; revision: number };
  /** `is_late` is 1 if an event with a lower id has a later time. */
  events: EventRow & { is_late: number };
  /** One row: the highest id, and the latest time. */
  last_event: { id: number; at: string };
  deliveries: DeliveryRow;
  objections: Pick<ProposalTable, "workflow" | "operations_hash" | "result_hash" | "decision"> & {
    proposal: string;
    at: string;
  };
  /** What each author has added on the last day, in UTC, that it added anything. */
  daily_usage: { author: string; day: string; bytes: number };
}

export type Db = Kysely<Tables>;
export type WorkflowRow = Selectable<WorkflowTable>;
export type ProposalRow = Omit<Selectable<ProposalTable>, "seq">;

/** For an insert of a row that may be there already. */
export const keepEarlier = <Table extends keyof Tables>(conflict: OnConflictBuilder<Tables, Table>) =>
  conflict.doNothing();
