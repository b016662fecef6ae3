import { randomBytes } from "node:crypto";
import { sql } from "kysely";
import type { Caller } from "../../schema/proposals.js";
import { sha256 } from "../../util/json/print.js";
import type { Db } from "./tables.js";

export interface TokenEntry extends Caller {
  created_at: string;
  /** The last moment at which it holds. */
  expires_at: string | null;
  revoked_at: string | null;
}

/** Whom a request's token names. One from the store has its hash, by which to tell later whether it still holds. */
export interface Bearer extends Caller {
  tokenHash?: string;
}

/** Its writes share this lock, and ending it takes that from them all. So none lands after the token has ended. */
export const lockOfToken = (name: string): string => `token ${name}`;

/** A token is random, so a plain hash keeps it safe. */
const newSecret = () => `pgt_${randomBytes(32).toString("base64url")}`;

const isLive = () =>
  sql<boolean>`revoked_at is null and (expires_at is null or expires_at >= ${new Date().toISOString()})`;

/** 1 unless the caller's token has been revoked or rotated, or has expired. */
export const stillHolds = ({ tokenHash }: Pick<Bearer, "tokenHash">) =>
  tokenHash ? sql<number>`(select count(*) from tokens where hash = ${tokenHash} and ${isLive()})` : sql<number>`1`;

export const hasEnded = async (db: Db, caller: Bearer): Promise<boolean> =>
  !(await db.selectNoFrom(stillHolds(caller).as("holds")).executeTakeFirst())?.holds;

export type NewToken = Caller & { expires_at?: string };

/** The new secret, or undefined if the name was ever taken. */
export async function insertToken(db: Db, { workflows, ...token }: NewToken): Promise<string | undefined> {
  const secret = newSecret();
  const created_at = new Date().toISOString();
  const added = await db
    .insertInto("tokens")
    .values({ ...token, workflows: JSON.stringify(workflows), hash: sha256(secret), created_at })
    .onConflict((conflict) => conflict.column("name").doNothing())
    .executeTakeFirst();
  return added.numInsertedOrUpdatedRows ? secret : undefined;
}

/** The new secret, or undefined unless a token of this name holds. */
export async function replaceSecret(db: Db, name: string): Promise<string | undefined> {
  const secret = newSecret();
  const live = db.updateTable("tokens").where("name", "=", name).where(isLive());
  return (await live.set({ hash: sha256(secret) }).executeTakeFirst()).numUpdatedRows > 0 ? secret : undefined;
}

export async function markRevoked(db: Db, name: string): Promise<void> {
  await db.updateTable("tokens").set({ revoked_at: new Date().toISOString() }).where("name", "=", name).execute();
}

/** Whom each of the tokens names, if it holds. */
export async function callersWith(db: Db, tokens: string[]): Promise<Map<string, Bearer>> {
  const byHash = new Map(tokens.map((token) => [sha256(token), token]));
  const rows = await db
    .selectFrom("tokens")
    .select(["hash as tokenHash", "name", "role", "workflows"])
    .where("hash", "in", [...byHash.keys()])
    .where(isLive())
    .execute();
  return new Map(
    rows.map((row) => [byHash.get(row.tokenHash) ?? "", { ...row, workflows: JSON.parse(row.workflows) }]),
  );
}

/** Those whose tokens hold. */
export async function listReviewers(db: Db): Promise<Caller[]> {
  const live = db.selectFrom("tokens").where("role", "=", "reviewer").where(isLive());
  const rows = await live.select(["name", "role", "workflows"]).execute();
  return rows.map((row) => ({ ...row, workflows: JSON.parse(row.workflows) }));
}

/** It names no column, since the token commands also run on a store that is not yet migrated. */
export async function listTokens(db: Db): Promise<TokenEntry[]> {
  const rows = await db.selectFrom("tokens").selectAll().orderBy("created_at").execute();
  return rows.map(({ hash: _hash, workflows, expires_at = null, ...row }) => ({
    ...row,
    workflows: JSON.parse(workflows),
    expires_at,
  }));
}

/** Counts bytes to an author's day, and gives that day's sum. Their other transactions wait here for this one. */
export async function addUsage(db: Db, author: string, day: string, bytes: number): Promise<number> {
  const earlier = sql<number>`case when daily_usage.day = ${day} then daily_usage.bytes else 0 end`;
  const row = await db
    .insertInto("daily_usage")
    .values({ author, day, bytes })
    .onConflict((conflict) => conflict.column("author").doUpdateSet({ day, bytes: sql`${earlier} + excluded.bytes` }))
    .returning("bytes")
    .executeTakeFirstOrThrow();
  return row.bytes;
}
