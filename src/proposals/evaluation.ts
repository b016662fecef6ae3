// Judges a change against what the store holds, and writes the result. Judging comes before the workflow's lock is
// taken, so that a slow one holds up nobody. Under the lock it is done again only if the workflow has moved.

import { linkTo, signReceipt } from "../receipts/receipt.js";
import { VERSION } from "../report/report.js";
import type { ProposalDecision, Reason } from "../schema/proposals.js";
import type { ReceiptPredicate } from "../schema/receipt.js";
import { jsonText } from "../util/json/print.js";
import { type Target, writeTo } from "./access.js";
import type { Baselines, HeadFacts, Judgement, RevisionNumbers } from "./judge.js";
import { readRevisions } from "./revisions.js";
import { dataFrom, NO_BODY, type ProposalService, type RequestContext, urgently } from "./service.js";
import type { NewEvent } from "./store/events.js";
import type { Reserve } from "./store/pages.js";
import { rollbackIn } from "./store/proposals.js";
import type { Db, ProposalRow, WorkflowRow } from "./store/tables.js";
import { addRevision, findWorkflow, saveWorkflow } from "./store/workflows.js";

/** A judgement, and the revisions that it was made against. */
export interface Evaluation {
  head: WorkflowRow | undefined;
  revisions: RevisionNumbers;
  /** What the next receipt names the current one by. Null for a new workflow. */
  link: string | null;
  judgement: Judgement;
}

interface Change extends Target {
  workflow: string;
  change: string;
  /** The revision that the change is based on. It may refuse the change. */
  baseUnder: (head: WorkflowRow | undefined) => number | null;
}

export const factsOf = (head: WorkflowRow | undefined): HeadFacts => ({
  unsettled: head?.unsettled ?? "[]",
  state: head?.state ?? "active",
});

export async function baselinesOf(
  service: ProposalService,
  db: Db,
  head: WorkflowRow | undefined,
  { workflow, change }: Pick<Baselines, "workflow" | "change">,
  revisions: RevisionNumbers,
  reserve?: Reserve,
): Promise<Baselines & { link?: string }> {
  if (!head) return { workflow, change };
  const { current, approved, base } = revisions;
  const target = rollbackIn(change);
  const numbers = [current, approved, base, target].filter((revision) => revision !== null);
  const rows = await readRevisions(db, service.key, head, numbers, reserve);
  const unlessCurrent = (revision: number | null) => (revision === current ? undefined : rows.get(revision)?.bundle);
  const receipt = rows.get(current)?.receipt;
  return {
    workflow,
    change,
    current: rows.get(current)?.bundle,
    approved: unlessCurrent(approved),
    base: unlessCurrent(base),
    target: rows.get(target)?.bundle,
    link: receipt && linkTo(JSON.parse(receipt)),
  };
}

/** All from the store that a judgement needs. */
interface EvaluationInput extends Pick<Evaluation, "head" | "revisions"> {
  baselines: Baselines & { link?: string };
}

export async function inputOf(
  service: ProposalService,
  db: Db,
  proposed: Change,
  head?: WorkflowRow,
): Promise<EvaluationInput> {
  const base = proposed.baseUnder(head);
  const revisions = { current: head?.revision ?? null, approved: head?.approved_revision ?? null, base };
  return { head, revisions, baselines: await baselinesOf(service, db, head, proposed, revisions) };
}

export async function evaluate(context: RequestContext, input: EvaluationInput): Promise<Evaluation> {
  const { head, revisions, baselines } = input;
  const { settings } = context.service;
  const stored = { ...baselines, ...factsOf(head) };
  const task = {
    step: "judge",
    body: NO_BODY,
    format: "json",
    settings,
    stored,
    revisions,
  } as const;
  return { head, revisions, link: baselines.link ?? null, judgement: await dataFrom<Judgement>(context, task) };
}

/** For a judgement against the current revision, to be made with no lock held. */
export const currentInput = async (service: ProposalService, db: Db, proposed: Change): Promise<EvaluationInput> =>
  inputOf(service, db, proposed, await findWorkflow(db, proposed.workflow));

/**
 * Runs `record` in a transaction, with a judgement against exactly the revision that is current in it. That is the
 * early one, unless another replica got in between. Judging again is urgent, since others wait for the lock.
 */
export function withEvaluation<T>(
  context: RequestContext,
  proposed: Change,
  early: Evaluation,
  record: (evaluation: Evaluation, db: Db) => Promise<T>,
): Promise<T> {
  return writeTo(context, proposed, async (db) => {
    const head = await findWorkflow(db, proposed.workflow);
    const hasMoved = (["revision", "hash", "state"] as const).some((key) => head?.[key] !== early.head?.[key]);
    const evaluation = hasMoved
      ? await evaluate(urgently(context), await inputOf(context.service, db, proposed, head))
      : early;
    context.log({ summary: evaluation.judgement.summary });
    return record(evaluation, db);
  });
}

/** What an evaluation writes in a proposal. Even a harmless change is pending, until something applies it. */
export function columnsOf({ head, revisions, judgement }: Evaluation, rules: string, hold: string | null) {
  const status = judgement.status === "harmless" ? "pending" : judgement.status;
  return {
    status,
    rules,
    // A change that renames a workflow must not pass for a change to another.
    workflow_name: head?.name ?? JSON.stringify(judgement.name),
    judged_revision: revisions.current,
    approved_revision: revisions.approved,
    review_hash: status === "pending" ? judgement.reviewHash : null,
    headline: JSON.stringify(hold && status === "pending" ? `${judgement.headline} ${hold}` : judgement.headline),
    operations_hash: judgement.operationsHash,
    result_hash: judgement.result?.hash ?? null,
    reasons: judgement.reasons,
    report: judgement.report,
    approved_report: judgement.approvedReport,
  } satisfies Partial<ProposalRow>;
}

/** How a proposal ends: what that changes in it, and the event to write once that is written. */
export interface Outcome {
  changes: Partial<ProposalRow>;
  event: NewEvent;
}

/** Makes the change's result the next revision, with its receipt. The caller holds the workflow's lock. */
export async function applyResult(
  db: Db,
  { key, rules }: ProposalService,
  { id, workflow, author }: Pick<ProposalRow, "id" | "workflow" | "author">,
  { head, link, judgement: { name, result, reasons } }: Evaluation,
  approval: ProposalDecision | null,
): Promise<Outcome> {
  const revision = (head?.revision ?? 0) + 1;
  const approved_revision = approval ? revision : head?.approved_revision;
  if (!result || !approved_revision) throw new Error("Only a change that passed, or was approved, can be applied.");
  const { bundle, runtime, hash, holders, unsettled, summary } = result;
  const findings: Reason[] = JSON.parse(reasons);
  const now = approval?.at ?? new Date().toISOString();
  const predicate: ReceiptPredicate = {
    workflow,
    runtime,
    revision,
    before: head?.hash ?? null,
    result: hash,
    previous_receipt: link,
    author,
    approved_by: approval?.by ?? null,
    reason: approval?.reason ?? null,
    findings: findings.map(({ kind, detail, fingerprint }) => ({ kind, detail, fingerprint })),
    issued_at: now,
    expires_at: null,
    version: VERSION,
    rules,
  };
  await addRevision(db, {
    workflow,
    revision,
    hash,
    created_at: now,
    proposal: id,
    author,
    approved_by: predicate.approved_by,
    reason: JSON.stringify(predicate.reason),
    holders,
    receipt: JSON.stringify(signReceipt(bundle, predicate, key)),
    bundle,
  });
  const { keyid } = key;
  await saveWorkflow(db, {
    id: workflow,
    name: JSON.stringify(name),
    runtime,
    revision,
    hash,
    approved_revision,
    updated_at: now,
    unsettled,
    keyid,
  });
  const { approved_by, reason } = predicate;
  const signed = { approved_by, reason, findings: jsonText(predicate.findings) };
  return {
    changes: { status: "applied", revision, review_hash: null, decision: JSON.stringify(approval) },
    event: { type: "revision.applied", at: now, actor: author, workflow, proposal: id, revision, summary, ...signed },
  };
}
