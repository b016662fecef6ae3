import { publicKeyOf } from "../receipts/keys.js";
import { withSignature } from "../receipts/sign.js";
import { isSignedBy } from "../receipts/verify.js";
import type { Receipt } from "../schema/receipt.js";
import { replaceReceipt } from "../store/revisions.js";
import type { Db } from "../store/tables.js";
import { findWorkflow, lockOfWorkflow, saveWorkflow, workflowsNotSignedBy } from "../store/workflows.js";
import { PatchgateError } from "../support/problem.js";
import type { Desk } from "./desk.js";
import { readRevision } from "./revisions.js";

/** Adds the key's signature to a workflow's current receipt, so that verifiers can drop every other key. */
async function countersign(db: Db, { key }: Desk, id: string): Promise<void> {
  const head = await findWorkflow(db, id);
  if (!head || head.keyid === key.keyid) return;
  const row = await readRevision(db, key, head);
  const receipt: Receipt = JSON.parse(row.receipt);
  const isSigned = isSignedBy(receipt, publicKeyOf(key.publicKey));
  if (!isSigned) await replaceReceipt(db, row, JSON.stringify(withSignature(receipt, key)));
  const { seq: _seq, ...columns } = head;
  await saveWorkflow(db, { ...columns, keyid: key.keyid });
}

const WORKFLOWS_AT_ONCE = 50;

/** A damaged revision is left unsigned. What an interrupted start did not reach, the next one does. */
export async function countersignAll(desk: Desk): Promise<void> {
  const ids = await desk.store.read((db) => workflowsNotSignedBy(db, desk.key.keyid));
  const unlessDamaged = (error: unknown) => {
    if (!(error instanceof PatchgateError)) throw error;
    desk.onError(error);
  };
  for (let start = 0; start < ids.length; start += WORKFLOWS_AT_ONCE) {
    const some = ids.slice(start, start + WORKFLOWS_AT_ONCE);
    const signSome = async (db: Db) => {
      for (const id of some) await countersign(db, desk, id).catch(unlessDamaged);
    };
    await desk.store.write({ exclusive: some.map(lockOfWorkflow) }, signSome, { isUrgent: true });
  }
}
