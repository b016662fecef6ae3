import { LRUCache } from "lru-cache";
import { type RevisionStamp, stampOfRevision, textOfRevision } from "../store/revisions.js";
import type { Reserve } from "../store/sizes.js";
import type { Db, WorkflowRow } from "../store/tables.js";
import { noSuchRevision } from "./missing.js";

const MOST_BYTES = 32 * 2 ** 20;
const BYTES_PER_ENTRY = 200;

/** A number alone is not enough: after a backup is restored, the same number is given to another bundle. */
const keyOf = ({ workflow, revision, hash, created_at }: RevisionStamp) =>
  JSON.stringify([workflow, revision, hash, created_at]);

/**
 * The texts of the revisions that this copy judged against last. It never says which revision is current: each request
 * asks the store that.
 */
export class BundleTexts {
  readonly #texts = new LRUCache<string, string>({
    maxSize: MOST_BYTES,
    sizeCalculation: (text, key) => 2 * (text.length + key.length) + BYTES_PER_ENTRY,
  });

  /** The revision that was current when this row was read. */
  ofHead(db: Db, { id, revision, hash, updated_at }: WorkflowRow, reserve?: Reserve): Promise<string> {
    return this.#textOf(db, { workflow: id, revision, hash, created_at: updated_at }, reserve);
  }

  async ofRevision(db: Db, workflow: string, revision: number): Promise<string> {
    const stamp = await stampOfRevision(db, workflow, revision);
    if (!stamp) throw noSuchRevision(workflow, revision);
    return this.#textOf(db, stamp);
  }

  async #textOf(db: Db, stamp: RevisionStamp, reserve?: Reserve): Promise<string> {
    const kept = this.#texts.get(keyOf(stamp));
    if (kept !== undefined) return kept;
    const row = await textOfRevision(db, "bundle", stamp.workflow, stamp.revision, reserve);
    if (!row) throw noSuchRevision(stamp.workflow, stamp.revision);
    this.#texts.set(keyOf(row), row.text);
    return row.text;
  }
}
