// Reading workflows, revisions, proposals and reports. Each function gives its answer's text.

import type { AnswerFormat } from "../report/answer.js";
import type { ProposalStatus, View } from "../schema/orders.js";
import type { ProposalItem } from "../schema/proposals.js";
import { jsonText, jsonWith } from "../util/json/print.js";
import { maySee, readWorkflow } from "./access.js";
import type { WorkflowState } from "./dry-run.js";
import { baselinesOf } from "./evaluation.js";
import { checkWorkflowId, noSuchRevision, noSuchWorkflow } from "./limits.js";
import { refreshed, sweep } from "./reevaluate.js";
import { readRevision } from "./revisions.js";
import { answerTo, NO_BODY, type ProposalService, type RequestContext } from "./service.js";
import type { PageRange } from "./store/pages.js";
import {
  listProposals,
  type ProposalWith,
  pendingChanges,
  readProposal,
  type ShownProposal,
} from "./store/proposals.js";
import { rulesWith } from "./store/starts.js";
import type { Db, WorkflowRow } from "./store/tables.js";
import { findWorkflow, listRevisions, listWorkflows } from "./store/workflows.js";
import type { ShownAs } from "./tasks.js";

export async function workflowsJson(context: RequestContext, range: PageRange): Promise<string> {
  await sweep(context, context.caller.workflows);
  const { rows, next } = await context.read((db) => listWorkflows(db, context.caller.workflows, range));
  return jsonText({ items: rows.map(({ approved_revision: _approved, ...item }) => item), next });
}

export async function workflowJson(context: RequestContext, id: string): Promise<string> {
  if (!maySee(context.caller, checkWorkflowId(id))) throw noSuchWorkflow(id);
  await sweep(context, [id]);
  const { rows } = await context.read((db) => listWorkflows(db, [id], { limit: 1 }));
  if (!rows[0]) throw noSuchWorkflow(id);
  return jsonText(rows[0]);
}

function signedRevision(context: RequestContext, db: Db, head: WorkflowRow, revision?: number) {
  if (revision && revision > head.revision) throw noSuchRevision(head.id, revision);
  return readRevision(db, context.service.key, head, revision, context.reserve);
}

/** By default, the current revision's. */
export async function revisionPart(context: RequestContext, part: "bundle" | "receipt", id: string, revision?: number) {
  return readWorkflow(context, id, async (db, head) => (await signedRevision(context, db, head, revision))[part]);
}

export async function revisionsJson(context: RequestContext, id: string, tool: string | undefined, range: PageRange) {
  const { rows, next } = await readWorkflow(context, id, (db, head) =>
    listRevisions(db, head, tool, range, context.reserve),
  );
  return jsonText({ items: rows, next });
}

/** A workflow that is not there yet may have proposals, so naming one only filters. */
export async function proposalsJson(
  context: RequestContext,
  { workflow, status }: { workflow?: string; status?: ProposalStatus },
  range: PageRange,
): Promise<string> {
  const { service, caller, reserve } = context;
  const workflows =
    workflow === undefined ? caller.workflows : [checkWorkflowId(workflow)].filter((id) => maySee(caller, id));
  await sweep(context, workflows);
  const { rows, next } = await context.read((db) => listProposals(db, { workflows, status }, range, reserve));
  return `{"items":[${rows.map((row) => proposalItemJson(service, row)).join(",")}],"next":${JSON.stringify(next)}}`;
}

interface Presentation {
  view: View;
  format: AnswerFormat;
}

/** One revision with its document, by default the current one. */
export function revisionJson(context: RequestContext, id: string, wanted?: number): Promise<string> {
  return readWorkflow(context, id, async (db, head) => {
    const { revision, bundle } = await signedRevision(context, db, head, wanted);
    return jsonWith({ workflow: id, runtime: head.runtime, revision }, { document: bundle });
  });
}

/** A workflow that is not there yet has one too, since a proposal could start it. */
export async function stateOf(context: RequestContext, workflow: string): Promise<WorkflowState> {
  const { service, caller, reserve } = context;
  if (!maySee(caller, checkWorkflowId(workflow))) throw noSuchWorkflow(workflow);
  return context.read(async (db) => {
    const head = await findWorkflow(db, workflow);
    const current = head?.revision ?? null;
    const revisions = { current, approved: head?.approved_revision ?? null, base: current };
    return {
      ...(await baselinesOf(service, db, head, { workflow, change: "" }, revisions, reserve)),
      runtime: head?.runtime,
      unsettled: head?.unsettled ?? "[]",
      revisions,
      role: caller.role,
      pending: await pendingChanges(db, workflow, caller.name),
    };
  });
}

/** The report on a change to the current revision, with the status that it would get. Nothing is stored. */
export async function dryRunReport(context: RequestContext, id: string, body: Uint8Array, shownIn: Presentation) {
  const { revisions, pending, ...stored } = await stateOf(context, id);
  const settings = { ...context.service.settings, view: shownIn.view };
  return answerTo(context, {
    step: "dry_run",
    body,
    stored,
    rest: { revisions, pending },
    format: shownIn.format,
    settings,
  });
}

function shownAs(row: ProposalWith<"approved_report">, isSinceApproved: boolean): ShownAs {
  const { status, author, review_hash, approved_revision: approved } = row;
  if (isSinceApproved && row.approved_report && approved !== null) {
    return { kind: "difference", revision: approved, review_hash };
  }
  return {
    kind: "proposal",
    status,
    author,
    review_hash,
    headline: JSON.parse(row.headline),
    note: JSON.parse(row.note),
    decision: JSON.parse(row.decision),
    revision: row.judged_revision,
  };
}

const REPORT_COLUMNS = ["change", "report", "approved_report"] as const;

/** A proposal's report, against the revisions and under the rules by which it was last judged. */
export async function proposalReport(
  context: RequestContext,
  id: string,
  isSinceApproved: boolean,
  shownIn: Presentation,
) {
  const { view, format } = shownIn;
  const { settings } = context.service;
  await refreshed(context, id);
  const showsReasons = format !== "json";
  const columns = showsReasons ? ([...REPORT_COLUMNS, "reasons"] as const) : REPORT_COLUMNS;
  const proposal = await context.read((db) => readProposal(db, id, columns, context.reserve));
  const { workflow, judged_revision: current, approved_revision, report, approved_report } = proposal;
  const revisions = { current, approved: isSinceApproved ? approved_revision : null, base: null };
  const stored = await context.read(async (db) => ({
    ...(await baselinesOf(context.service, db, await findWorkflow(db, workflow), proposal, revisions, context.reserve)),
    rules: await rulesWith(db, proposal.rules),
    reasons: showsReasons ? proposal.reasons : "[]",
    brief: (isSinceApproved && approved_report) || report,
  }));
  const shown = shownAs(proposal, isSinceApproved);
  return answerTo(context, { step: "report", body: NO_BODY, stored, shown, format, settings: { ...settings, view } });
}

// What is large goes out as the store has it, without being read.

const fieldsOf = (service: ProposalService, row: ProposalWith<never>): Omit<ProposalItem, "reasons"> => ({
  id: row.id,
  workflow: row.workflow,
  status: row.status,
  headline: JSON.parse(row.headline),
  author: row.author,
  note: JSON.parse(row.note),
  created_at: row.created_at,
  base_revision: row.base_revision,
  approved_revision: row.approved_revision,
  revision: row.revision,
  review_hash: row.review_hash,
  decision: JSON.parse(row.decision),
  url: `${service.publicUrl}/#/proposals/${row.id}`,
});

export const proposalItemJson = (service: ProposalService, row: ProposalWith<"reasons">): string =>
  jsonWith(fieldsOf(service, row), { reasons: row.reasons });

export const proposalJson = (service: ProposalService, row: ShownProposal): string =>
  jsonWith(fieldsOf(service, row), { reasons: row.reasons, change: row.change, report: row.report });
