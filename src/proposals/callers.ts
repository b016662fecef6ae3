import type { Caller } from "../schema/proposals.js";
import type { Store } from "../store/store.js";
import { callersWith } from "../store/tokens.js";

/** Both databases limit the values in one statement. */
const TOKENS_AT_ONCE = 1000;

interface Batch {
  tokens: Set<string>;
  found: Promise<Map<string, Caller>>;
}

/**
 * Looks up whom tokens name, with one query for all that arrive during the last. So a flood of requests cannot keep a
 * reviewer's from the database. None joins a query that has begun, which could miss a revocation.
 */
export class Callers {
  readonly #store: Store;
  #gathering: Batch | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor(store: Store) {
    this.#store = store;
  }

  async with(token: string): Promise<Caller | undefined> {
    if (!this.#gathering || this.#gathering.tokens.size >= TOKENS_AT_ONCE) this.#gathering = this.#newBatch();
    this.#gathering.tokens.add(token);
    return (await this.#gathering.found).get(token);
  }

  #newBatch(): Batch {
    const tokens = new Set<string>();
    const found = this.#last.then(() => {
      if (this.#gathering?.tokens === tokens) this.#gathering = undefined;
      return this.#store.read((db) => callersWith(db, [...tokens]));
    });
    this.#last = found.catch(() => {});
    return { tokens, found };
  }
}
