// The database has a rollback journal. In WAL mode, SQLite before 3.51.3 can corrupt one that two processes share, as
// a service and a token command do.

import { existsSync, statSync } from "node:fs";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { Kysely, type SqliteDatabase, SqliteDialect, type SqliteStatement, sql } from "kysely";
import Database from "libsql";
import { remember } from "../../util/collections.js";
import { corruptDatabase, type Engine, isLockTimeout, PATIENCE, type TransactionMode } from "./engine.js";
import type { Tables } from "./tables.js";

const RETRY_MS = 2;

/** SQLite's own wait would stop the whole process. */
async function whenFree<T>(attempt: () => T | Promise<T>): Promise<T> {
  for (const since = Date.now(); ; await sleep(RETRY_MS)) {
    try {
      return await attempt();
    } catch (error) {
      if (!isLockTimeout(error) || Date.now() - since > PATIENCE) throw error;
    }
  }
}

/** Each takes its lock at once. libsql leaves a prepared statement that finds the database busy running for good. */
const BEGIN: Record<TransactionMode, string> = {
  read: "begin; select 1 from sqlite_schema limit 1",
  write: "begin immediate",
};

/** With less, a power cut could lose what was acknowledged. `fullfsync` is for macOS, whose plain sync stops short. */
const DURABLE = "pragma synchronous = extra; pragma fullfsync = on";

/** A journal beside an empty file means that a database was lost. So a new one gets its header without a journal. */
const WRITE_HEADER = "pragma journal_mode = off; pragma user_version = 0; pragma journal_mode = delete";

/** It fails on a fault, and returns no row: libsql cannot close a connection that has prepared a statement. */
const INTEGRITY_CHECK = `create temp table if not exists integrity (finding check (finding = 'ok'));
  insert into integrity select * from pragma_integrity_check(1)`;

async function refuseIfCorrupt(database: Database.Database): Promise<void> {
  await whenFree(() => database.exec(INTEGRITY_CHECK)).catch((error) => {
    throw error.code === "SQLITE_CONSTRAINT_CHECK" ? corruptDatabase() : error;
  });
}

const MOST_STATEMENTS = 200;

/** Kysely prepares each statement anew, which takes a good part of a small write's time. */
function reusingStatements(database: Database.Database): SqliteDatabase {
  const prepared = new Map<string, SqliteStatement>();
  function prepare(text: string) {
    if (prepared.size >= MOST_STATEMENTS) prepared.clear();
    return remember(prepared, text, () => database.prepare(text) as SqliteStatement);
  }
  return { prepare, close: () => database.close() };
}

export async function openSqlite(file: string): Promise<Engine> {
  // A store of schema 1 is in WAL mode. Closing it for writing would fold the journal in, even into a corrupt file.
  if (existsSync(`${file}-wal`)) {
    const readOnly = new Database(`${pathToFileURL(file)}?mode=ro`);
    await refuseIfCorrupt(readOnly).finally(() => readOnly.close());
  }
  const database = new Database(file);
  const exec = (statements: string) => whenFree(() => database.exec(statements));
  await exec(DURABLE);
  if (statSync(file).size === 0) await exec(WRITE_HEADER);
  const db = new Kysely<Tables>({ dialect: new SqliteDialect({ database: reusingStatements(database) }) });

  // A transaction that finds the database locked gives up the one connection while it waits.
  const transaction: Engine["transaction"] = (mode, work) =>
    whenFree(() =>
      db.connection().execute(async (connection) => {
        // SQLite answers at once, so a backlog would otherwise keep the process from hearing any socket or signal.
        await setImmediate();
        try {
          database.exec(BEGIN[mode]);
          const result = await work(connection);
          await exec("commit");
          return result;
        } finally {
          // After some faults SQLite has rolled back by itself.
          if (database.inTransaction) database.exec("rollback");
        }
      }),
    );

  return {
    name: "sqlite",
    transaction,
    // A transaction that writes has the whole database to itself already.
    lock: async () => {},
    lockAll: async () => {},
    hasTable: async (connection, name) =>
      (await sql`select 1 from sqlite_schema where name = ${name}`.execute(connection)).rows.length > 0,
    async prepareToServe() {
      await refuseIfCorrupt(database);
      await exec("pragma journal_mode = delete");
    },
    close: () => db.destroy(),
  };
}
