import type { KeyObject } from "node:crypto";
import { publicKeyOf, type SigningKey } from "../receipts/keys.js";
import { isSignedBy } from "../receipts/receipt.js";
import type { Receipt, ReceiptStatement } from "../schema/receipt.js";
import { lazy } from "../util/collections.js";
import { problem } from "../util/errors.js";
import { sha256 } from "../util/json/print.js";
import { show } from "../util/text.js";
import { noSuchRevision } from "./limits.js";
import type { Reserve } from "./store/pages.js";
import { listKeys } from "./store/starts.js";
import type { Db, WorkflowRow } from "./store/tables.js";
import { findRevisions, type SignedRevision } from "./store/workflows.js";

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
 * Some of a workflow's revisions, by number. Every stored bundle and receipt is read through here, so none is used
 * before it has been checked against its receipt.
 */
export async function readRevisions(
  db: Db,
  key: SigningKey,
  head: WorkflowRow,
  numbers: number[],
  reserve?: Reserve,
): Promise<Map<number | null, SignedRevision>> {
  const beyond = numbers.find((revision) => revision > head.revision);
  if (beyond) throw noSuchRevision(head.id, beyond);
  const rows = await findRevisions(db, head.id, numbers, reserve);
  const everyKey = lazy(async () => (await listKeys(db)).map(({ public_key }) => publicKeyOf(public_key)));
  for (const revision of new Set(numbers)) {
    const row = rows.find((each) => each.revision === revision);
    if (!row) throw damaged(head.id, revision);
    const hash = revision === head.revision ? head.hash : row.hash;
    const isSound = isVouchedFor(row, hash, [key.verifyingKey]) || isVouchedFor(row, hash, await everyKey());
    if (!isSound) throw damaged(head.id, revision);
  }
  return new Map(rows.map((row) => [row.revision, row]));
}

/** By default the current one. */
export const readRevision = async (
  db: Db,
  key: SigningKey,
  head: WorkflowRow,
  revision = head.revision,
  reserve?: Reserve,
) => (await readRevisions(db, key, head, [revision], reserve)).get(revision) as SignedRevision;
