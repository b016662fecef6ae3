// What the routes that need a store answer.

import { z } from "zod";
import { WorkflowDocument } from "./document.js";
import { count, named, text, texts } from "./fields.js";
import { EVENT_TYPES, PROPOSAL_STATUSES, TOKEN_ROLES, WORKFLOW_STATES } from "./orders.js";
import { PatchOrList } from "./patch.js";
import { approvedFindings } from "./receipt.js";
import { AnyReport, Finding, HolderChange, ProblemSchema, Report } from "./reports.js";

const listOf = <Item extends z.ZodType>(id: string, item: Item) =>
  z.object({ items: z.array(item), next: text.nullable().describe("The next page's cursor.") }).meta({ id });

const decision = z.object({ by: text, reason: text.nullable(), at: text });

export const Caller = named("Caller", {
  name: text,
  role: z.enum(TOKEN_ROLES),
  workflows: texts.nullable().describe("Null unless confined."),
});

const workflowName = text
  .nullable()
  .describe("What its document calls it, which an agent may have chosen. Null in what an older release stored.");

const WorkflowItem = named("WorkflowItem", {
  id: text,
  name: workflowName,
  runtime: text,
  revision: count,
  hash: text,
  state: z.enum(WORKFLOW_STATES),
  updated_at: text,
  pending: count,
});

export const StoredWorkflow = WorkflowItem.extend({
  approved_revision: count.describe("The last revision that a person approved."),
}).meta({ id: "StoredWorkflow" });

const RevisionItem = named("RevisionItem", {
  revision: count,
  hash: text,
  created_at: text,
  proposal: text,
  author: text,
  approved_by: text.nullable(),
  reason: text.nullable(),
  holders: z.array(HolderChange),
  summary: text.describe("What was approved, or else what changed."),
  note: text.nullable().describe("The author's claim. It was not checked."),
  rollback_to: count.nullable().describe("The revision that it went back to."),
});

const Reason = Finding.extend({
  since_revision: count.nullable().describe("The revision against which it was found."),
}).meta({ id: "Reason" });

const ProposalItem = named("ProposalItem", {
  id: text,
  workflow: text,
  workflow_name: workflowName,
  status: z.enum(PROPOSAL_STATUSES),
  headline: text,
  reasons: z.array(Reason).describe("The widenings and risks, against the current and the approved bundle."),
  author: text,
  note: text.nullable().describe("The author's claim. It was not checked."),
  created_at: text,
  base_revision: count.nullable(),
  approved_revision: count.nullable(),
  revision: count.nullable().describe("The revision that it made."),
  review_hash: text.nullable().describe("Send it back to approve. Null unless it is pending."),
  decision: decision.nullable(),
  seen_before: z
    .object({ proposal: text, ...decision.shape })
    .nullable()
    .describe("An earlier proposal of the same change, and the decision that rejected or undid it."),
  url: text,
});

export const Proposal = ProposalItem.extend({
  change: z
    .object({ patch: PatchOrList, bundle: WorkflowDocument, revision: count })
    .partial()
    .nullable()
    .describe("Null if the proposal ended as it arrived, and this was too large to keep."),
  report: Report.describe("The brief view, against the current bundle."),
}).meta({ id: "Proposal" });

const dryRunFields = {
  would_be: z.enum(PROPOSAL_STATUSES).describe("The status that the caller's proposal would get now."),
  earlier_reasons: z.array(Reason).describe("What would also hold it: findings against earlier revisions."),
};

export const DryRunReport = Report.extend(dryRunFields).meta({ id: "DryRunReport" });
export const AnyDryRunReport = AnyReport.extend(dryRunFields).meta({ id: "AnyDryRunReport" });

export const ProposalProblem = ProblemSchema.extend({ proposal: Proposal.optional() }).meta({ id: "ProposalProblem" });

export const AuditEvent = named("AuditEvent", {
  id: count.describe("It rises in the order of commits."),
  at: text,
  type: z.enum(EVENT_TYPES),
  actor: text.nullable().describe("The token that did it. For a revision, that is its author."),
  workflow: text.nullable(),
  proposal: text.nullable(),
  revision: count.nullable(),
  summary: text.describe("In patchgate's words. It never quotes a note."),
  url: text.nullable().describe("The proposal's."),
  approved_by: text.nullable(),
  reason: text.nullable().describe("The reviewer's words."),
  findings: approvedFindings.nullable().describe("For a revision: what was approved, as its receipt has it."),
});

export const Rejections = named("Rejections", { rejected: count.describe("How many proposals were rejected.") });

export const EventList = listOf("EventList", AuditEvent);
export const WorkflowList = listOf("WorkflowList", WorkflowItem);
export const RevisionList = listOf("RevisionList", RevisionItem);
export const ProposalList = listOf("ProposalList", ProposalItem)
  .extend({ total: count.describe("How many match, over all pages.") })
  .meta({ id: "ProposalList" });
export const KeyList = named("KeyList", { keys: z.array(z.object({ keyid: text, public_key: text })) });

export type Caller = z.output<typeof Caller>;
export type ProposalDecision = z.output<typeof decision>;
export type AuditEvent = z.output<typeof AuditEvent>;
export type WorkflowItem = z.output<typeof WorkflowItem>;
export type StoredWorkflow = z.output<typeof StoredWorkflow>;
export type RevisionItem = z.output<typeof RevisionItem>;
export type Reason = z.output<typeof Reason>;
export type ProposalItem = z.output<typeof ProposalItem>;
export type Proposal = z.output<typeof Proposal>;
export type DryRunReport = z.output<typeof DryRunReport>;
export type WorkflowList = z.output<typeof WorkflowList>;
export type KeyList = z.output<typeof KeyList>;
