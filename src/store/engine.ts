import type { Db } from "./tables.js";

export type TransactionMode = "read" | "write";

/** By name. Many may hold a lock shared, but none while another holds it exclusive. */
export interface Locks {
  shared?: readonly string[];
  exclusive?: readonly string[];
}

/** All in which SQLite and PostgreSQL differ. */
export interface Engine {
  name: "sqlite" | "postgres";
  /** Commits if `work` returns, and rolls back if it throws. `work` must start no other, which could wait for it. */
  transaction: <T>(mode: TransactionMode, work: (db: Db) => Promise<T>) => Promise<T>;
  /** Takes them in order, the shared ones first, until the transaction ends. */
  lock: (db: Db, locks: Locks) => Promise<unknown>;
  /** Waits for every transaction that has called `lock`, and keeps out any other until this one ends. */
  lockAll: (db: Db) => Promise<unknown>;
  hasTable: (db: Db, name: string) => Promise<boolean>;
  /** What a service does first, and a short command need not wait for. */
  prepareToServe: () => Promise<void>;
  close: () => Promise<void>;
}

/** Milliseconds that a request waits for the database before it is told to try again. */
export const PATIENCE = 5000;
