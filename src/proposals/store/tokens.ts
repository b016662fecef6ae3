import { randomBytes } from "node:crypto";
import { sql } from "kysely";
import type { Caller } from "../../schema/proposals.js";
import { sha256 } from "../../util/json/print.js";
import type { Db } from "./tables.js";

export interface TokenEntry extends Caller {
  created_at: string;
  revoked_at: string | null;
}

/** Its writes share this lock, and a revocation takes it from them all. So none lands after the token has ended. */
export const lockOfToken = (name: string): string => `token ${name}`;

/** The new token, or undefined if the name was ever taken. A token is random, so a plain hash keeps it safe. */
export async function addToken(db: Db, { name, role, workflows }: Caller): Promise<string | undefined> {
  const token = `pgt_${randomBytes(32).toString("base64url")}`;
  const created_at = new Date().toISOString();
  const added = await db
    .insertInto("tokens")
    .values({ name, role, workflows: JSON.stringify(workflows), hash: sha256(token), created_at })
    .onConflict((conflict) => conflict.column("name").doNothing())
    .executeTakeFirst();
  return added.numInsertedOrUpdatedRows ? token : undefined;
}

/** Whom each of the tokens names, if it holds. */
export async function callersWith(db: Db, tokens: string[]): Promise<Map<string, Caller>> {
  const byHash = new Map(tokens.map((token) => [sha256(token), token]));
  const rows = await db
    .selectFrom("tokens")
    .select(["hash", "name", "role", "workflows"])
    .where("hash", "in", [...byHash.keys()])
    .where("revoked_at", "is", null)
    .execute();
  return new Map(
    rows.map(({ hash, ...row }) => [byHash.get(hash) ?? "", { ...row, workflows: JSON.parse(row.workflows) }]),
  );
}

export async function isRevoked(db: Db, name: string): Promise<boolean> {
  const row = await db.selectFrom("tokens").select("revoked_at").where("name", "=", name).executeTakeFirst();
  return row?.revoked_at != null;
}

export async function listTokens(db: Db): Promise<TokenEntry[]> {
  const rows = await db
    .selectFrom("tokens")
    .select(["name", "role", "workflows", "created_at", "revoked_at"])
    .orderBy("created_at")
    .execute();
  return rows.map((row) => ({ ...row, workflows: JSON.parse(row.workflows) }));
}

/** False if no token has this name. Revoking again keeps the first time. */
export async function revokeToken(db: Db, name: string): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable("tokens")
    .set(({ fn, val }) => ({ revoked_at: fn.coalesce("revoked_at", val(new Date().toISOString())) }))
    .where("name", "=", name)
    .executeTakeFirst();
  return numUpdatedRows > 0;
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
