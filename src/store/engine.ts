import type { Db } from "./tables.js";

/** All in which SQLite and PostgreSQL differ. */
export interface Engine {
  reader: Db;
  writer: Db;
  /** The type of a primary key that counts up by itself. */
  serialKey: string;
  /** Starts a transaction that may write. `since` is when the caller began to wait for its turn. */
  begin: (db: Db, since: number) => Promise<unknown>;
  /** Until the transaction ends, no other gets this lock. */
  lock: (db: Db, name: string) => Promise<unknown>;
  close: () => Promise<void>;
}

/** Milliseconds that a request waits for the database before it is told to try again. */
export const PATIENCE = 5000;
