import { setTimeout as sleep } from "node:timers/promises";
import { Kysely, type SqliteDatabase, SqliteDialect } from "kysely";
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

async function connect(file: string, busyMs: number): Promise<{ db: Db; database: Database.Database }> {
  const database = new Database(file);
  // With anything less than FULL, a power cut could lose what was acknowledged.
  const setUp = `pragma busy_timeout = ${busyMs}; pragma journal_mode = wal; pragma synchronous = full`;
  await whenFree(Date.now(), () => database.exec(setUp));
  return { db: new Kysely<Tables>({ dialect: new SqliteDialect({ database: database as SqliteDatabase }) }), database };
}

/** Reads have their own connection, so that they neither wait for a transaction nor see half of one. */
export async function openSqlite(file: string): Promise<Engine> {
  const { db: writer, database } = await connect(file, BUSY_MS);
  // A reader waits only while another process recovers the log after a crash, which is brief.
  const { db: reader } = await connect(file, PATIENCE);
  return {
    reader,
    writer,
    serialKey: "integer primary key autoincrement",
    // Not as a prepared statement: libsql leaves one that found the database busy running, and no commit could follow.
    begin: (_db, since) => whenFree(since, () => database.exec("begin immediate")),
    // A transaction has the whole database to itself already.
    lock: async () => {},
    async close() {
      await reader.destroy();
      await writer.destroy();
    },
  };
}
