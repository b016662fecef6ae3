import { Kysely, PostgresDialect, type PostgresPoolClient, sql } from "kysely";
import pg from "pg";
import { problem } from "../../util/errors.js";
import { showAsSpelt } from "../../util/text.js";
import { type Engine, type Locks, PATIENCE, type TransactionMode } from "./engine.js";
import type { Db, Tables } from "./tables.js";

const CONNECTIONS = 10;
const LONGEST_STATEMENT = 2 * PATIENCE;
/** A replica that froze in a transaction loses its locks after this many milliseconds. */
const LONGEST_PAUSE = 60_000;

/**
 * A server goes on waiting for a lock after its client has left, so it must be the one to give up. These are set for
 * each transaction, since a pooler refuses them at the start of a connection, and shares connections.
 */
const TIMEOUTS = `set local lock_timeout = ${PATIENCE}; set local statement_timeout = ${LONGEST_STATEMENT};
  set local idle_in_transaction_session_timeout = ${LONGEST_PAUSE}`;

/** Any other value is durable, and may be stricter than `on`. */
const DURABLE =
  "select set_config('synchronous_commit', 'on', true) where current_setting('synchronous_commit') = 'off'";

const BEGIN: Record<TransactionMode, string> = {
  read: `begin isolation level repeatable read, read only; ${TIMEOUTS}`,
  // Whatever the server's default, what is read after a lock must be what its last holder wrote.
  write: `begin isolation level read committed; ${TIMEOUTS}; ${DURABLE}`,
};

const WHOLE_STORE = "schema";

function lock(db: Db, { shared = [], exclusive = [] }: Locks): Promise<unknown> {
  const calls = [
    ...shared.map((name) => sql`pg_advisory_xact_lock_shared(hashtextextended(${name}, 0))`),
    ...exclusive.toSorted().map((name) => sql`pg_advisory_xact_lock(hashtextextended(${name}, 0))`),
  ];
  return sql`select ${sql.join(calls)}`.execute(db);
}

/** The URL with TLS settings that pg takes without a warning, and with libpq's variables, which pg ignores. */
function withTlsSettings(url: string, { PGSSLMODE, PGSSLROOTCERT }: NodeJS.ProcessEnv): string {
  const [address, ...query] = url.split("?");
  const settings = new URLSearchParams(query.join("?"));
  const mode = settings.get("sslmode") || PGSSLMODE;
  const root = settings.get("sslrootcert") || PGSSLROOTCERT;
  if (mode === "disable" || !(mode || root)) return url;
  // pg 8 verifies in full under every mode but its own `no-verify`. Saying so keeps a later version from doing less.
  const isAsSpelt = mode && (mode === "no-verify" || settings.has("uselibpqcompat"));
  settings.set("sslmode", isAsSpelt ? mode : "verify-full");
  if (root && root !== "system") settings.set("sslrootcert", root);
  else settings.delete("sslrootcert");
  return `${address}?${settings}`;
}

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

function connect(url: string): Kysely<Tables> {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString: withTlsSettings(url, process.env),
    application_name: "patchgate",
    max: CONNECTIONS,
    connectionTimeoutMillis: PATIENCE,
    // For a server that has gone silent.
    query_timeout: LONGEST_STATEMENT,
    keepAlive: true,
    types,
  });
  // An error that nothing hears ends the process. The query that it breaks reports it.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  return new Kysely({ dialect: new PostgresDialect({ pool: { connect: () => borrow(pool), end: () => pool.end() } }) });
}

/** Another encoding would refuse some bundles, or alter their bytes. */
async function refuseOtherEncoding(db: Kysely<Tables>): Promise<void> {
  const { rows } = await sql<{ server_encoding: string }>`show server_encoding`.execute(db);
  const encoding = rows[0]?.server_encoding;
  if (encoding === "UTF8") return;
  await db.destroy();
  const remedy = "Make one with createdb --encoding=UTF8 --template=template0.";
  throw problem("malformed", `The database is in ${showAsSpelt(encoding)}, and a store needs UTF-8. ${remedy}`);
}

export async function openPostgres(url: string): Promise<Engine> {
  const db = connect(url);
  await refuseOtherEncoding(db);
  return {
    name: "postgres",
    transaction: (mode, work) =>
      db.connection().execute(async (connection) => {
        await sql.raw(BEGIN[mode]).execute(connection);
        try {
          const result = await work(connection);
          await sql`commit`.execute(connection);
          return result;
        } catch (error) {
          // The first fault is the one to report.
          await sql`rollback`.execute(connection).catch(() => {});
          throw error;
        }
      }),
    lock: (connection, { shared = [], exclusive }) => lock(connection, { shared: [WHOLE_STORE, ...shared], exclusive }),
    lockAll: (connection) => lock(connection, { exclusive: [WHOLE_STORE] }),
    // Unlike `to_regclass`, a query sees a table that another replica has made while this one waited for its lock.
    hasTable: async (connection, name) =>
      (await sql`select 1 from pg_class where relname = ${name} and pg_table_is_visible(oid)`.execute(connection)).rows
        .length > 0,
    prepareToServe: async () => {},
    close: () => db.destroy(),
  };
}
