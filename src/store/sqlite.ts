import { setTimeout as sleep } from "node:timers/promises";
import { Kysely, type SqliteDatabase, SqliteDialect, sql } from "kysely";
import Database from "libsql";
import { type Engine, PATIENCE } from "./engine.js";
import type { Db, Tables } from "./tables.js";

/** SQLite's own wait stops the whole process, so it is short, and we wait between tries. */
const BUSY_MS = 20;

async function whenFree<T>(since: number, attempt: () => T | Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      const { code = "" } = error as { code?: string };
      if (!code.startsWith("SQLITE_BUSY") || Date.now() - since > PATIENCE) throw error;
      await sleep(BUSY_MS);
    }
  }
}

async function connect(file: string): Promise<Db> {
  const database = new Database(file);
  // With anything less than FULL, a power cut could lose what was acknowledged.
  const setUp = `pragma busy_timeout = ${BUSY_MS}; pragma journal_mode = wal; pragma synchronous = full`;
  await whenFree(Date.now(), () => database.exec(setUp));
  return new Kysely<Tables>({ dialect: new SqliteDialect({ database: database as SqliteDatabase }) });
}

/** Reads have their own connection, so that they neither wait for a transaction nor see half of one. */
export async function openSqlite(file: string): Promise<Engine> {
  const writer = await connect(file);
  const reader = await connect(file);
  return {
    reader,
    writer,
    serialKey: "integer primary key autoincrement",
    begin: (db, since) => whenFree(since, () => sql`begin immediate`.execute(db)),
    // A transaction has the whole database to itself already.
    lock: async () => {},
    async close() {
      await reader.destroy();
      await writer.destroy();
    },
  };
}
