import { PatchgateError, problem } from "../../util/errors.js";
import { visible } from "../../util/text.js";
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
  /** Takes them until the transaction ends: the shared ones first, and the rest by name, so that no two deadlock. */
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

// What a database's errors mean to whoever asked.

const codeOf = (error: unknown): string => String((error as { code?: string }).code ?? (error as Error).name);

export const isLockTimeout = (error: unknown): boolean => /^(SQLITE_BUSY|55P03$)/.test(codeOf(error));

const isCorruption = (error: unknown) => /^(SQLITE_CORRUPT|SQLITE_NOTADB|XX00[12]$)/.test(codeOf(error));

export const corruptDatabase = (): PatchgateError =>
  problem("store_damaged", "The store's database is corrupt, or is not a database. Restore it from a backup.");

const UNAVAILABLE =
  "The store cannot be reached or written. Nothing was stored, unless the connection broke during the commit. Repeat the request with its request_id.";

/** The database is away, full, locked or read-only. */
export class StoreUnavailable extends PatchgateError {
  constructor() {
    super(problem("busy", UNAVAILABLE).problem);
  }
}

/** Neither driver reports a fault with these, so they are mistakes of ours, which no retry would mend. */
const OWN_MISTAKES = [TypeError, RangeError, SyntaxError, ReferenceError];

/** What a request throws in the error's place. The database's message could quote a row, so only its code is told. */
export function faultInRequest(error: unknown, onFault: (code: string) => void): unknown {
  if ([PatchgateError, ...OWN_MISTAKES].some((kind) => error instanceof kind)) return error;
  onFault(codeOf(error));
  return isCorruption(error) ? corruptDatabase() : new StoreUnavailable();
}

const REMEDIES: [code: RegExp, remedy: string][] = [
  [
    /CERT|UNABLE_TO_VERIFY/,
    "The server's certificate must be for its host, and signed by an authority in the file that sslrootcert in the URL, or PGSSLROOTCERT, names.",
  ],
  [/^42501$/, "Start it once as a role that may create tables, then grant this role the use of them."],
  [/^(SQLITE_BUSY|55P03$)/, "Stop the program that holds it, such as an older patchgate."],
  [/^SQLITE_(FULL|IOERR)|^53100$/, "Check that its disk has room."],
];

/** What a start throws in the error's place. */
export function faultAtStart(error: unknown): PatchgateError {
  if (error instanceof PatchgateError) return error;
  if (isCorruption(error)) return corruptDatabase();
  const code = codeOf(error);
  const [, remedy = "Check --store, and that the database is up."] = REMEDIES.find(([each]) => each.test(code)) ?? [];
  return problem("busy", `Cannot open the store: ${visible((error as Error).message || code)}. ${remedy}`);
}
