import { Kysely, PostgresDialect, type PostgresPoolClient, sql } from "kysely";
import pg from "pg";
import { type Engine, PATIENCE } from "./engine.js";
import type { Tables } from "./tables.js";

const CONNECTIONS = 10;
/** A copy that froze in a transaction loses its locks after this many milliseconds. */
const LONGEST_PAUSE = 60_000;

/** A connection on which a query failed may still be in its transaction, so it is closed and never used again. */
async function borrow(pool: pg.Pool): Promise<PostgresPoolClient> {
  const client = await pool.connect();
  let failure: Error | undefined;
  async function query(text: string, values: unknown[]) {
    if (failure) throw failure;
    return client.query(text, values).catch((error) => {
      failure = error;
      throw error;
    });
  }
  // Kysely also has a form for cursors, which we never use.
  return { query: query as unknown as PostgresPoolClient["query"], release: () => client.release(failure) };
}

export function openPostgres(url: string): Engine {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString: url,
    application_name: "patchgate",
    max: CONNECTIONS,
    connectionTimeoutMillis: PATIENCE,
    query_timeout: 2 * PATIENCE,
    idle_in_transaction_session_timeout: LONGEST_PAUSE,
    keepAlive: true,
    types,
  });
  // An error that nothing hears ends the process. The query that it breaks reports it.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  const dialect = new PostgresDialect({ pool: { connect: () => borrow(pool), end: () => pool.end() } });
  const db = new Kysely<Tables>({ dialect });
  return {
    reader: db,
    writer: db,
    serialKey: "bigint generated always as identity primary key",
    // Whatever the server's default, what is read after a lock must be what its last holder wrote.
    begin: (connection) => sql`begin isolation level read committed`.execute(connection),
    lock: (connection, name) => sql`select pg_advisory_xact_lock(hashtextextended(${name}, 0))`.execute(connection),
    close: () => db.destroy(),
  };
}
