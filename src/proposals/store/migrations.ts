import { sql } from "kysely";
import { problem, unlessProblem } from "../../util/errors.js";
import { parseStored } from "../../util/json/parse.js";
import { hashOf } from "../../util/json/print.js";
import type { Engine } from "./engine.js";
import { replayHistory } from "./replay.js";
import type { Db } from "./tables.js";

/** Makes one version of the schema from the one before. A released one never changes. */
type Migration = (db: Db, engine: Engine) => Promise<void>;

async function executeAll(db: Db, statements: string[]): Promise<void> {
  for (const statement of statements) await sql.raw(statement).execute(db);
}

const toSchema1: Migration = (db, { name }) => {
  const serialKey =
    name === "sqlite" ? "integer primary key autoincrement" : "bigint generated always as identity primary key";
  return executeAll(db, [
    "create table schema_version (version integer primary key)",
    `create table tokens (
      name text primary key, hash text not null unique, role text not null, workflows text not null,
      created_at text not null, revoked_at text)`,
    `create table signing_keys (seq ${serialKey}, keyid text not null unique, public_key text not null)`,
    "create table rules (hash text primary key, settings text not null)",
    `create table workflows (
      seq ${serialKey}, id text not null unique, revision integer not null, hash text not null,
      approved_revision integer not null, updated_at text not null, unsettled text not null)`,
    `create table revisions (
      workflow text not null, revision integer not null, hash text not null, created_at text not null,
      proposal text not null, author text not null, approved_by text, reason text not null, holders text not null,
      receipt text not null, bundle text not null, primary key (workflow, revision))`,
    `create table tool_changes (
      workflow text not null, tool_hash text not null, revision integer not null,
      primary key (workflow, tool_hash, revision))`,
    `create table tool_patterns (
      workflow text not null, tool_hash text not null, pattern text not null, primary key (workflow, tool_hash))`,
    `create table proposals (
      seq ${serialKey}, id text not null unique, workflow text not null, author text not null, status text not null,
      created_at text not null, request_id text, request_hash text not null, base_revision integer,
      judged_revision integer, approved_revision integer, revision integer, rules text not null, review_hash text,
      decision text not null, headline text not null, note text not null, reasons text not null,
      change text not null, report text not null, approved_report text)`,
    "create unique index proposals_by_request on proposals (author, request_id)",
    "create index proposals_by_author on proposals (author, status)",
    "create index proposals_by_status on proposals (status, seq)",
    "create index proposals_by_workflow on proposals (workflow, seq)",
    "create index proposals_by_workflow_and_status on proposals (workflow, status, seq)",
  ]);
};

const toSchema2: Migration = async (db, { name }) => {
  await executeAll(db, [
    `create table newest_start (
      keyid text not null, rules text not null, has_config integer not null, has_ceiling integer not null)`,
    "create table daily_usage (author text primary key, day text not null, bytes bigint not null)",
    `create table repeated_requests (
      author text not null, request_id text not null, request_hash text not null, proposal text not null,
      primary key (author, request_id))`,
    "create table suspended_proposals (id text primary key, revision integer not null)",
    "alter table workflows add column keyid text not null default ''",
    "alter table proposals add column change_hash text not null default ''",
  ]);
  // A replica of schema 1 may still be running, and does not look at the version. Without these it can add no row.
  if (name === "postgres") {
    await executeAll(db, [
      "alter table workflows alter column keyid drop default",
      "alter table proposals alter column change_hash drop default",
    ]);
  }
  await hashRepeatableChanges(db);
  await executeAll(db, ["create index proposals_by_change on proposals (change_hash, author, status)"]);
  await inferNewestStart(db);
};

async function hashRepeatableChanges(db: Db): Promise<void> {
  const { rows } = await sql<{ id: string }>`
    select id from proposals where status = 'pending'
    union select proposal from revisions r join workflows w on w.id = r.workflow and w.revision = r.revision`.execute(
    db,
  );
  for (const { id } of rows) {
    const row = await db.selectFrom("proposals").select(["workflow", "change"]).where("id", "=", id).executeTakeFirst();
    const change_hash = row && unlessProblem(() => hashOf([row.workflow, parseStored(row.change)]));
    if (change_hash) await db.updateTable("proposals").set({ change_hash }).where("id", "=", id).execute();
  }
}

/** Schema 1 does not say which start was the last. Where its traces leave a doubt, the next start has to say. */
async function inferNewestStart(db: Db): Promise<void> {
  const key = await db.selectFrom("signing_keys").select("keyid").orderBy("seq", "desc").limit(1).executeTakeFirst();
  if (!key) return;
  const { rows: receipts } = await sql<{ receipt: string }>`
    select receipt from revisions
    where (workflow, revision) = (select id, revision from workflows order by updated_at desc limit 1)`.execute(db);
  const isKeyCertain = receipts.every(({ receipt }) => receipt.includes(`"keyid":"${key.keyid}"`));
  // Rules that no proposal names may be later than the last one's.
  const { rows: candidates } = await sql<{ settings: string }>`
    select settings from rules
    where hash = (select rules from proposals order by seq desc limit 1) or hash not in (select rules from proposals)
  `.execute(db);
  const rules = candidates.map(({ settings }) =>
    parseStored<{ pinnedCeiling?: object; marks?: object; failOn: string[] }>(settings),
  );
  const start = {
    keyid: isKeyCertain ? key.keyid : "",
    rules: "",
    // `failOn` may have come from a config or from a flag.
    has_config: Number(rules.some(({ marks, failOn }) => marks || failOn.length > 0)),
    has_ceiling: Number(rules.some(({ pinnedCeiling }) => pinnedCeiling)),
  };
  await db.insertInto("newest_start").values(start).execute();
}

/** Until this one, every document was a Harn bundle. A translation that was stored as one stays one. */
const toSchema3: Migration = (db) => {
  const withRuntime = (column: string) => `${column} = '{"runtime":"harn",' || substr(${column}, 2)`;
  return executeAll(db, [
    "alter table workflows add column runtime text not null default 'harn'",
    `update proposals set ${withRuntime("report")}, ${withRuntime("approved_report")}`,
  ]);
};

const toSchema4: Migration = async (db, engine) => {
  await executeAll(db, [
    "alter table tokens add column expires_at text",
    "alter table workflows add column state text not null default 'active'",
    "alter table proposals add column operations_hash text",
    "alter table proposals add column result_hash text",
    "alter table proposals add column seen_before text not null default 'null'",
    "alter table proposals add column hold text",
    "create index proposals_by_author_in_order on proposals (author, seq)",
    `create table events (
      id ${engine.name === "sqlite" ? "integer" : "bigint"} primary key, at text not null, is_late integer not null, type text not null, actor text, workflow text,
      proposal text, revision integer, approved_by text, summary text not null, reason text not null,
      findings text not null)`,
    "create table last_event (id bigint not null, at text not null)",
    `create table deliveries (
      receiver text primary key, last_event bigint not null, failing_since text, lease text not null)`,
    `create table objections (
      proposal text primary key, workflow text not null, operations_hash text, result_hash text, at text not null,
      decision text not null)`,
    "create index objections_by_operations on objections (workflow, operations_hash)",
    "create index objections_by_result on objections (workflow, result_hash)",
  ]);
  await replayHistory(db);
  await executeAll(db, [
    "create index events_by_time on events (is_late, at, id)",
    // `idUnder` in events.ts says why these do not have the plain id.
    "create index events_by_type on events (type, (id + 0))",
    "create index events_by_actor on events (actor, (id + 0))",
    "create index events_by_actor_and_type on events (actor, type, (id + 0))",
    "create index events_by_workflow on events (workflow, (id + 0))",
    "create index events_by_workflow_and_type on events (workflow, type, (id + 0))",
    "create index events_by_workflow_and_actor on events (workflow, actor, (id + 0))",
    "create index events_by_revision on events (workflow, revision)",
  ]);
};

/** A workflow gets its name with its next revision. */
const toSchema5: Migration = (db) =>
  executeAll(db, [
    "alter table workflows add column name text not null default 'null'",
    "alter table proposals add column workflow_name text not null default 'null'",
  ]);

const MIGRATIONS = [toSchema1, toSchema2, toSchema3, toSchema4, toSchema5];

/** Whether the schema is one of those that have events, viewers and tokens that expire. */
export const hasEventLog = async (db: Db): Promise<boolean> =>
  (await db.selectFrom("schema_version").select("version").where("version", "=", 4).execute()).length > 0;

export const SCHEMA_VERSION = MIGRATIONS.length;

/** 0 where there is no store. It refuses a schema that this patchgate does not know. */
export async function schemaVersionOf(db: Db, engine: Engine): Promise<number> {
  if (!(await engine.hasTable(db, "schema_version"))) return 0;
  const latest = await db.selectFrom("schema_version").select("version").orderBy("version", "desc").executeTakeFirst();
  const found = latest?.version ?? 0;
  if (found <= SCHEMA_VERSION) return found;
  const versions = `schema ${found}, and this patchgate knows up to ${SCHEMA_VERSION}`;
  throw problem("malformed", `The store has a newer schema: it is ${versions}. Upgrade patchgate.`);
}

/** Locks the whole store, brings its schema up to date, and gives the version that it had. */
export async function migrate(db: Db, engine: Engine): Promise<number> {
  await engine.lockAll(db);
  const found = await schemaVersionOf(db, engine);
  for (const [index, migration] of MIGRATIONS.entries()) {
    if (index < found) continue;
    await migration(db, engine);
    const version = index + 1;
    await db.insertInto("schema_version").values({ version }).execute();
  }
  return found;
}
