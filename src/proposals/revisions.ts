import type { KeyObject } from "node:crypto";
import { LRUCache } from "lru-cache";
import { sha256 } from "../json/canonical.js";
import { publicKeyOf, type SigningKey } from "../receipts/keys.js";
import { isSignedBy } from "../receipts/verify.js";
import type { Receipt, ReceiptStatement } from "../schema/receipt.js";
import { findRevision, type RevisionStamp, type SignedRevision, stampOfRevision } from "../store/revisions.js";
import type { Reserve } from "../store/sizes.js";
import { listKeys } from "../store/starts.js";
import type { Db, WorkflowRow } from "../store/tables.js";
import { problem } from "../support/problem.js";
import { show } from "../support/words.js";

const MOST_BYTES = 32 * 2 ** 20;
const BYTES_PER_ENTRY = 200;

/** A number alone is not enough: after a backup is restored, the same number is given to another bundle. */
const keyOf = ({ workflow, revision, hash, created_at }: RevisionStamp) =>
  JSON.stringify([workflow, revision, hash, created_at]);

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
 * The one way to a stored bundle or receipt, so that none is used unchecked. It keeps the bundles that this copy judged
 * against last, but never says which revision is current: each request asks the store that.
 */
export class Revisions {
  readonly #ownKey: KeyObject;
  readonly #bundles = new LRUCache<string, string>({
    maxSize: MOST_BYTES,
    sizeCalculation: (text, key) => 2 * (text.length + key.length) + BYTES_PER_ENTRY,
  });

  constructor(key: SigningKey) {
    this.#ownKey = publicKeyOf(key.publicKey);
  }

  /** One of a workflow's revisions as the store has it now, by default the current one. */
  async read(db: Db, head: WorkflowRow, revision = head.revision, reserve?: Reserve): Promise<SignedRevision> {
    const row = await findRevision(db, head.id, revision, reserve);
    if (!row) throw damaged(head.id, revision);
    const hash = revision === head.revision ? head.hash : row.hash;
    if (isVouchedFor(row, hash, [this.#ownKey])) return row;
    const keys = (await listKeys(db)).map(({ public_key }) => publicKeyOf(public_key));
    if (isVouchedFor(row, hash, keys)) return row;
    throw damaged(head.id, revision);
  }

  /** Its bundle, which may have been read and checked before. */
  async bundle(db: Db, head: WorkflowRow, revision = head.revision, reserve?: Reserve): Promise<string> {
    const stamp =
      revision === head.revision
        ? { workflow: head.id, revision, hash: head.hash, created_at: head.updated_at }
        : await stampOfRevision(db, head.id, revision);
    const kept = stamp && this.#bundles.get(keyOf(stamp));
    if (kept !== undefined) return kept;
    const row = await this.read(db, head, revision, reserve);
    this.#bundles.set(keyOf(row), row.bundle);
    return row.bundle;
  }
}
