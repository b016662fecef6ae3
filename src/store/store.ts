import { sql } from "kysely";
import { PatchgateError, problem } from "../support/problem.js";
import { visible } from "../support/words.js";
import type { Engine } from "./engine.js";
import { isPostgresUrl, prepareFolder } from "./folder.js";
import { migrate } from "./migrations.js";
import type { Db } from "./tables.js";

/** Takes one more lock, until the transaction ends. */
export type Lock = (name: string) => Promise<unknown>;

const UNAVAILABLE =
  "The store cannot be reached or written. The request took effect wholly or not at all: repeat it with its request_id.";

/** Neither driver reports a fault with these, so they are mistakes of ours, which no retry would mend. */
const OWN_MISTAKES = [TypeError, RangeError, SyntaxError, ReferenceError];

/** The database. Whatever goes wrong in it comes out as a problem that says to try again. */
export class Store {
  readonly #engine: Engine;
  #check: Promise<unknown> | undefined;
  /** Hears the database's code for each fault. Its message is left out, since it could quote a row. */
  onFault: (code: string) => void = () => {};

  private constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** From a folder or a `postgres://` URL, with its schema up to date. */
  static async open(location: string): Promise<Store> {
    let engine: Engine | undefined;
    try {
      const opened = isPostgresUrl(location)
        ? (await import("./postgres.js")).openPostgres(location)
        : await (await import("./sqlite.js")).openSqlite(prepareFolder(location));
      engine = opened;
      await transaction(opened, "schema", (db) => migrate(db, opened));
      return new Store(opened);
    } catch (error) {
      await engine?.close();
      if (error instanceof PatchgateError) throw error;
      const { message, code } = error as NodeJS.ErrnoException;
      throw problem("busy", `Cannot open the store: ${visible(message || String(code))}.`);
    }
  }

  read<T>(work: (db: Db) => Promise<T>): Promise<T> {
    return this.#orUnavailable(work(this.#engine.reader));
  }

  /** One durable transaction, under the lock of this name. */
  write<T>(lockName: string, work: (db: Db, lock: Lock) => Promise<T>): Promise<T> {
    return this.#orUnavailable(transaction(this.#engine, lockName, work));
  }

  /** Throws unless the store takes a write, which changes nothing. Anyone may ask, so all who do at once share one. */
  async check(): Promise<void> {
    this.#check ??= this.write("check", (db) =>
      db.deleteFrom("schema_version").where("version", "<", 0).execute(),
    ).finally(() => {
      this.#check = undefined;
    });
    await this.#check;
  }

  close(): Promise<void> {
    return this.#engine.close();
  }

  #orUnavailable<T>(work: Promise<T>): Promise<T> {
    return work.catch((error) => {
      if ([PatchgateError, ...OWN_MISTAKES].some((kind) => error instanceof kind)) throw error;
      this.onFault(String(error.code ?? error.name));
      throw problem("busy", UNAVAILABLE);
    });
  }
}

function transaction<T>(engine: Engine, lockName: string, work: (db: Db, lock: Lock) => Promise<T>): Promise<T> {
  const since = Date.now();
  return engine.writer.connection().execute(async (db) => {
    await engine.begin(db, since);
    try {
      await engine.lock(db, lockName);
      const result = await work(db, (name) => engine.lock(db, name));
      await sql`commit`.execute(db);
      return result;
    } catch (error) {
      // After some faults the database has rolled back by itself, and the first fault is the one to report.
      await sql`rollback`.execute(db).catch(() => {});
      throw error;
    }
  });
}
