import { sql } from "kysely";
import { problem } from "../support/problem.js";
import type { Engine } from "./engine.js";
import type { Db } from "./tables.js";

/** The statements that make each version of the schema from the one before. A released one never changes. */
const migrationsFor = ({ serialKey }: Engine): string[][] => [
  [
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
  ],
];

/** Brings the schema up to date. It runs in one locked transaction, so copies that start together do it once. */
export async function migrate(db: Db, engine: Engine): Promise<void> {
  const migrations = migrationsFor(engine);
  await sql`create table if not exists schema_version (version integer primary key)`.execute(db);
  const latest = await db.selectFrom("schema_version").select("version").orderBy("version", "desc").executeTakeFirst();
  const found = latest?.version ?? 0;
  if (found > migrations.length) {
    const versions = `schema ${found}, and this patchgate knows up to ${migrations.length}`;
    throw problem("malformed", `The store has a newer schema: it is ${versions}. Upgrade patchgate.`);
  }
  for (let version = found + 1; version <= migrations.length; version++) {
    for (const statement of migrations[version - 1] ?? []) await sql.raw(statement).execute(db);
    await db.insertInto("schema_version").values({ version }).execute();
  }
}
