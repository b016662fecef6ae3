import { linkTo, signReceipt } from "../receipts/sign.js";
import { VERSION } from "../report/report.js";
import type { Proposal, Reason } from "../schema/proposals.js";
import type { ReceiptPredicate } from "../schema/receipt.js";
import { addRevision } from "../store/revisions.js";
import type { Db, ProposalRow } from "../store/tables.js";
import { saveWorkflow } from "../store/workflows.js";
import type { Desk } from "./desk.js";
import type { Hearing } from "./hearing.js";
import { readRevision } from "./revisions.js";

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
