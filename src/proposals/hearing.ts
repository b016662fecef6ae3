import type { Lock } from "../store/store.js";
import type { Db, ProposalRow, WorkflowRow } from "../store/tables.js";
import { findWorkflow } from "../store/workflows.js";
import { type Desk, type DeskVisit, NO_BODY } from "./desk.js";
import type { Judgement, RevisionNumbers } from "./judging/judge.js";
import type { Dossier } from "./judging/reviews.js";

/** A judgement, and the workflow as it stood for it. */
export interface Hearing {
  head: WorkflowRow | undefined;
  revisions: RevisionNumbers;
  judgement: Judgement;
}

export interface Matter {
  workflow: string;
  change: string;
  /** The revision that the change is based on. It may refuse the change. */
  baseUnder: (head: WorkflowRow | undefined) => number | null;
}

/** The change is text of our own making, which can be large. A rollback's is known without parsing it. */
const rollbackIn = (change: string) => Number(/^\{"revision":(\d+)\}$/.exec(change)?.[1]) || null;

export async function dossierOf(
  { bundles }: Desk,
  db: Db,
  workflow: string,
  change: string,
  revisions: RevisionNumbers,
): Promise<Dossier> {
  const bundleAt = async (revision: number | null) =>
    revision === null ? undefined : bundles.ofRevision(db, workflow, revision);
  const unlessCurrent = (revision: number | null) => bundleAt(revision === revisions.current ? null : revision);
  return {
    change,
    current: await bundleAt(revisions.current),
    approved: await unlessCurrent(revisions.approved),
    base: await unlessCurrent(revisions.base),
    target: await bundleAt(rollbackIn(change)),
  };
}

async function hear(visit: DeskVisit, db: Db, matter: Matter, head: WorkflowRow | undefined): Promise<Hearing> {
  const revisions = {
    current: head?.revision ?? null,
    approved: head?.approved_revision ?? null,
    base: matter.baseUnder(head),
  };
  const dossier = await dossierOf(visit.desk, db, matter.workflow, matter.change, revisions);
  const stored = { ...dossier, unsettled: head?.unsettled ?? "[]" };
  const { settings } = visit.desk;
  const task = { step: "judge", body: NO_BODY, format: "json", settings, stored, revisions } as const;
  return { head, revisions, judgement: await visit.dataFrom<Judgement>(task) };
}

/**
 * Runs `record` in a transaction, with a judgement against exactly the revision that is current in it. Judging comes
 * first, with no lock held, and is done again under the lock only if another copy got in between. The caller has
 * the workflow's turn.
 */
export async function withHearing<T>(
  visit: DeskVisit,
  matter: Matter,
  record: (hearing: Hearing, db: Db, lock: Lock) => Promise<T>,
): Promise<T> {
  const { store } = visit.desk;
  const { workflow } = matter;
  const early = await store.read(async (db) => hear(visit, db, matter, await findWorkflow(db, workflow)));
  return store.write(`workflow ${workflow}`, async (db, lock) => {
    const head = await findWorkflow(db, workflow);
    const hearing = head?.revision === early.head?.revision ? early : await hear(visit, db, matter, head);
    visit.onReport(hearing.judgement.summary);
    return record(hearing, db, lock);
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
