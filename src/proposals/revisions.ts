import { createPublicKey, type KeyObject } from "node:crypto";
import { publicKeyOf, type SigningKey } from "../receipts/keys.js";
import { isSignedBy } from "../receipts/receipt.js";
import type { Receipt, ReceiptStatement } from "../schema/receipt.js";
import { problem } from "../util/errors.js";
import { sha256 } from "../util/json/print.js";
import { show } from "../util/text.js";
import type { Reserve } from "./store/pages.js";
import { listKeys } from "./store/starts.js";
import type { Db, WorkflowRow } from "./store/tables.js";
import { findRevision, type SignedRevision } from "./store/workflows.js";

function damaged(workflow: string, revision: number) {
  const cause = `Revision ${revision} of ${show(workflow)} is missing from the store, or does not match its receipt`;
  return problem("store_damaged", `${cause}, so it is not used. The operator must restore it from a backup.`);
}

/** Whether one of the keys signed that this revision has this hash, and these very bytes. */
function isVouchedFor({ workflow, revision, bundle, receipt }: SignedRevision, hash: string, keys: KeyObject[]) {
  try {
    const envelope: Receipt = JSON.parse(receipt);
    if (!keys.some((key) => isSignedBy(envelope, key))) return false;
    const { subject, predicate }: ReceiptStatement = JSON.parse(Buffer.from(envelope.payload, "base64").toString());
    const isForRow = predicate.workflow === workflow && predicate.revision === revision && predicate.result === hash;
    return isForRow && subject[0]?.digest.sha256 === sha256(bundle);
  } catch {
    // Damage can leave any text in place of a receipt.
    return false;
  }
}

/**
 * One of a workflow's revisions, by default the current one. Every stored bundle and receipt is read through here, so
 * none is used before it has been checked against its receipt.
 */
export async function readRevision(
  db: Db,
  key: SigningKey,
  head: WorkflowRow,
  revision = head.revision,
  reserve?: Reserve,
): Promise<SignedRevision> {
  const row = await findRevision(db, head.id, revision, reserve);
  if (!row) throw damaged(head.id, revision);
  const hash = revision === head.revision ? head.hash : row.hash;
  if (isVouchedFor(row, hash, [createPublicKey(key.privateKey)])) return row;
  const keys = (await listKeys(db)).map(({ public_key }) => publicKeyOf(public_key));
  if (isVouchedFor(row, hash, keys)) return row;
  throw damaged(head.id, revision);
}
