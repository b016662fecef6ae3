// Reading workflows, revisions, proposals, reports and events. Each function gives its answer's text.

import type { AnswerFormat } from "../report/answer.js";
import { type View, WORKFLOW_STATES, type WorkflowState } from "../schema/orders.js";
import type { AuditEvent, ProposalItem } from "../schema/proposals.js";
import { problem } from "../util/errors.js";
import { jsonText, jsonWith } from "../util/json/print.js";
import { show } from "../util/text.js";
import { checkToken, checkVisible, readWorkflow, visibleAmong } from "./access.js";
import type { DryRunInput } from "./dry-run.js";
import { baselinesOf, factsOf } from "./evaluation.js";
import { eventJson, eventOf, proposalUrl } from "./events.js";
import { noSuchWorkflow } from "./limits.js";
import { refreshed, sweep } from "./reevaluate.js";
import { readRevision } from "./revisions.js";
import { answerTo, NO_BODY, type ProposalService, type RequestContext } from "./service.js";
import { type EventFilter, listEvents } from "./store/events.js";
import { objectedHashes } from "./store/objections.js";
import type { PageRange } from "./store/pages.js";
import {
  countProposals,
  listProposals,
  type ProposalFilter,
  type ProposalWith,
  pendingOf,
  readProposal,
  type ShownProposal,
} from "./store/proposals.js";
import { rulesWith } from "./store/starts.js";
import type { Db, WorkflowRow } from "./store/tables.js";
import { findWorkflow, listRevisions, listWorkflows } from "./store/workflows.js";
import { type ShownAs, showsTakenIn } from "./tasks.js";

/** By default, those that are not retired. */
export async function workflowsJson(context: RequestContext, range: PageRange, state?: WorkflowState): Promise<string> {
  const filter = { ids: context.caller.workflows, states: state ? [state] : (["active", "frozen"] as const) };
  await sweep(context, filter.ids);
  const { rows, next } = await context.read((db) => listWorkflows(db, filter, range));
  return jsonText({ items: rows.map(({ approved_revision: _approved, ...item }) => item), next });
}

export async function workflowJson(context: RequestContext, id: string): Promise<string> {
  checkVisible(context, id);
  await sweep(context, [id]);
  const { rows } = await context.read((db) => listWorkflows(db, { ids: [id], states: WORKFLOW_STATES }, { limit: 1 }));
  if (!rows[0]) throw noSuchWorkflow(id);
  return jsonText(rows[0]);
}

function signedRevision(context: RequestContext, db: Db, head: WorkflowRow, revision?: number) {
  if (!revision && head.state === "retired") {
    throw problem(
      "retired",
      `${show(head.id)} is retired, so no revision is in force. Each can still be read by its number.`,
    );
  }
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

/** A filter as a caller gives it, before it is confined to what the caller may see. */
type Asked<Filter> = Omit<Filter, "workflows"> & { workflow?: string };

const listJson = (items: string[], rest: object) => `{"items":[${items.join(",")}],${JSON.stringify(rest).slice(1)}`;

export async function proposalsJson(context: RequestContext, asked: Asked<ProposalFilter>, range: PageRange) {
  const filter = { ...asked, workflows: visibleAmong(context, asked.workflow) };
  await sweep(context, filter.workflows);
  const { rows, ...rest } = await context.read(async (db) => ({
    ...(await listProposals(db, filter, range, context.reserve)),
    total: await countProposals(db, filter),
  }));
  return listJson(
    rows.map((row) => proposalItemJson(context.service, row)),
    rest,
  );
}

export async function eventsJson(context: RequestContext, asked: Asked<EventFilter>, range: PageRange) {
  const filter = { ...asked, workflows: visibleAmong(context, asked.workflow) };
  const { rows, next } = await context.read((db) => listEvents(db, filter, range, context.reserve));
  return listJson(
    rows.map((row) => eventJson(context.service.publicUrl, row)),
    { next },
  );
}

const EVENTS_AT_ONCE = 500;

/** All that match, a page at a time as they are asked for. So a slow reader holds no transaction, and little memory. */
export async function* eventPages(
  context: RequestContext,
  asked: Asked<EventFilter>,
): AsyncGenerator<Omit<AuditEvent, "findings">[]> {
  const filter = { ...asked, workflows: visibleAmong(context, asked.workflow) };
  for (let below: number | undefined; below !== 0; ) {
    const range = { limit: EVENTS_AT_ONCE, below };
    const { rows, next } = await context.read((db) =>
      checkToken(db, context.caller).then(() => listEvents(db, filter, range)),
    );
    yield rows.map((row) => eventOf(context.service.publicUrl, row));
    below = Number(next);
  }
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
export async function stateOf(context: RequestContext, workflow: string): Promise<DryRunInput> {
  const { service, caller, reserve } = context;
  checkVisible(context, workflow);
  return context.read(async (db) => {
    const head = await findWorkflow(db, workflow);
    const current = head?.revision ?? null;
    const revisions = { current, approved: head?.approved_revision ?? null, base: current };
    return {
      ...(await baselinesOf(service, db, head, { workflow, change: "" }, revisions, reserve)),
      runtime: head?.runtime,
      ...factsOf(head),
      objected: (await objectedHashes(db, workflow)).join(),
      revisions,
      role: caller.role,
      pending: (await pendingOf(db, caller.name, [workflow])).map(({ change_hash }) => change_hash),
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
  const needsApproved = isSinceApproved || showsTakenIn(proposal, format);
  const revisions = { current, approved: needsApproved ? approved_revision : null, base: null };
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
  workflow_name: JSON.parse(row.workflow_name),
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
  seen_before: JSON.parse(row.seen_before),
  url: proposalUrl(service.publicUrl, row.id),
});

export const proposalItemJson = (service: ProposalService, row: ProposalWith<"reasons">): string =>
  jsonWith(fieldsOf(service, row), { reasons: row.reasons });

export const proposalJson = (service: ProposalService, row: ShownProposal): string =>
  jsonWith(fieldsOf(service, row), { reasons: row.reasons, change: row.change, report: row.report });
