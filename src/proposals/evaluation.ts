import { linkTo, signReceipt } from "../receipts/receipt.js";
import { VERSION } from "../report/report.js";
import type { Proposal, Reason } from "../schema/proposals.js";
import type { ReceiptPredicate } from "../schema/receipt.js";
import { type Target, writeTo } from "./access.js";
import type { Dossier, Judgement, RevisionNumbers } from "./judge.js";
import { noSuchRevision } from "./limits.js";
import { readRevision } from "./revisions.js";
import { type Desk, type DeskVisit, dataFrom, NO_BODY, urgently } from "./service.js";
import type { Reserve } from "./store/pages.js";
import type { Db, ProposalRow, WorkflowRow } from "./store/tables.js";
import { addRevision, findWorkflow, saveWorkflow } from "./store/workflows.js";

/** A judgement, and the workflow as it stood for it. */
export interface Hearing {
  head: WorkflowRow | undefined;
  revisions: RevisionNumbers;
  judgement: Judgement;
}

interface Matter extends Target {
  change: string;
  /** The revision that the change is based on. It may refuse the change. */
  baseUnder: (head: WorkflowRow | undefined) => number | null;
}

/** The change is text of our own making, which can be large. A rollback's is known without parsing it. */
const rollbackIn = (change: string) => Number(/^\{"revision":(\d+)\}$/.exec(change)?.[1]) || null;

export async function dossierOf(
  desk: Desk,
  db: Db,
  head: WorkflowRow | undefined,
  change: string,
  revisions: RevisionNumbers,
  reserve?: Reserve,
): Promise<Dossier> {
  if (!head) return { change };
  const bundleAt = async (revision: number | null) => {
    if (revision === null) return undefined;
    if (revision > head.revision) throw noSuchRevision(head.id, revision);
    return (await readRevision(db, desk.key, head, revision, reserve)).bundle;
  };
  const unlessCurrent = (revision: number | null) => bundleAt(revision === revisions.current ? null : revision);
  return {
    change,
    current: await bundleAt(revisions.current),
    approved: await unlessCurrent(revisions.approved),
    base: await unlessCurrent(revisions.base),
    target: await bundleAt(rollbackIn(change)),
  };
}

/** All from the store that a judgement needs. */
interface HearingInput extends Omit<Hearing, "judgement"> {
  dossier: Dossier;
}

async function inputOf(desk: Desk, db: Db, matter: Matter, head: WorkflowRow | undefined): Promise<HearingInput> {
  const revisions = {
    current: head?.revision ?? null,
    approved: head?.approved_revision ?? null,
    base: matter.baseUnder(head),
  };
  return { head, revisions, dossier: await dossierOf(desk, db, head, matter.change, revisions) };
}

export async function hear(visit: DeskVisit, { head, revisions, dossier }: HearingInput): Promise<Hearing> {
  const stored = { ...dossier, unsettled: head?.unsettled ?? "[]" };
  const task = {
    step: "judge",
    body: NO_BODY,
    format: "json",
    settings: visit.desk.settings,
    stored,
    revisions,
  } as const;
  return { head, revisions, judgement: await dataFrom<Judgement>(visit, task) };
}

/** For a judgement against the current revision, to be made with no lock held. */
export const currentInput = async (desk: Desk, db: Db, matter: Matter): Promise<HearingInput> =>
  inputOf(desk, db, matter, await findWorkflow(db, matter.workflow));

/**
 * Runs `record` in a transaction, with a judgement against exactly the revision that is current in it. That is the
 * early one, unless another copy got in between. Judging again is urgent, since others wait for the lock.
 */
export function withHearing<T>(
  visit: DeskVisit,
  matter: Matter,
  early: Hearing,
  record: (hearing: Hearing, db: Db) => Promise<T>,
): Promise<T> {
  return writeTo(visit, matter, async (db) => {
    const head = await findWorkflow(db, matter.workflow);
    const hasMoved = head?.revision !== early.head?.revision || head?.hash !== early.head?.hash;
    const hearing = hasMoved ? await hear(urgently(visit), await inputOf(visit.desk, db, matter, head)) : early;
    visit.onReport(hearing.judgement.summary);
    return record(hearing, db);
  });
}

/** What a hearing writes in a proposal. Even a harmless change is pending, until something applies it. */
export function columnsOf({ revisions, judgement }: Hearing, rules: string) {
  const status = judgement.status === "harmless" ? "pending" : judgement.status;
  return {
    status,
    rules,
    judged_revision: revisions.current,
    approved_revision: revisions.approved,
    review_hash: status === "pending" ? judgement.reviewHash : null,
    headline: JSON.stringify(judgement.headline),
    reasons: judgement.reasons,
    report: judgement.report,
    approved_report: judgement.approvedReport,
  } satisfies Partial<ProposalRow>;
}

/**
 * Makes the hearing's result the next revision, with its receipt, and gives what that changes in the proposal. The
 * caller holds the workflow's lock.
 */
export async function applyResult(
  db: Db,
  { key }: Desk,
  { id, workflow, author }: Pick<ProposalRow, "id" | "workflow" | "author">,
  { head, judgement: { result, reasons } }: Hearing,
  approval: Proposal["decision"],
): Promise<Partial<ProposalRow>> {
  const revision = (head?.revision ?? 0) + 1;
  const approved_revision = approval ? revision : head?.approved_revision;
  if (!result || !approved_revision) throw new Error("Only a change that passed, or was approved, can be applied.");
  const { bundle, hash, holders, unsettled } = result;
  const findings: Reason[] = JSON.parse(reasons);
  const now = approval?.at ?? new Date().toISOString();
  const predicate: ReceiptPredicate = {
    workflow,
    revision,
    before: head?.hash ?? null,
    result: hash,
    previous_receipt: head ? linkTo(JSON.parse((await readRevision(db, key, head)).receipt)) : null,
    author,
    approved_by: approval?.by ?? null,
    reason: approval?.reason ?? null,
    findings: findings.map(({ kind, detail, fingerprint }) => ({ kind, detail, fingerprint })),
    issued_at: now,
    expires_at: null,
    version: VERSION,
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
  await saveWorkflow(db, { id: workflow, revision, hash, approved_revision, updated_at: now, unsettled, keyid });
  return { status: "applied", revision, review_hash: null, decision: JSON.stringify(approval) };
}
