// What replicas of the service have started with. It is kept, so that their receipts and reports outlive them.

import { sql } from "kysely";
import type { SigningKey } from "../../receipts/keys.js";
import type { KeyList } from "../../schema/proposals.js";
import { type Db, keepEarlier, type StartRow, type Tables } from "./tables.js";
import { type Bearer, stillHolds } from "./tokens.js";

export const findNewestStart = (db: Db): Promise<StartRow | undefined> =>
  db.selectFrom("newest_start").selectAll().executeTakeFirst();

export async function recordStart(
  db: Db,
  key: SigningKey,
  rules: Tables["rules"],
  given: { config: boolean; ceiling: boolean },
): Promise<void> {
  const { keyid, publicKey } = key;
  await db.insertInto("signing_keys").values({ keyid, public_key: publicKey }).onConflict(keepEarlier).execute();
  await db.insertInto("rules").values(rules).onConflict(keepEarlier).execute();
  await db.deleteFrom("newest_start").execute();
  const start = { keyid, rules: rules.hash, has_config: Number(given.config), has_ceiling: Number(given.ceiling) };
  await db.insertInto("newest_start").values(start).execute();
}

/** All that says whether a replica may write for this caller, in one query. */
export const findWriteConditions = (db: Db, caller: Pick<Bearer, "tokenHash">) =>
  db
    .selectFrom("newest_start")
    .select([
      "keyid",
      "rules",
      sql<number>`(select max(version) from schema_version)`.as("schema"),
      stillHolds(caller).as("token_holds"),
    ])
    .executeTakeFirst();

/** The one in use, then the others from the newest. */
export const listKeys = (db: Db): Promise<KeyList["keys"]> =>
  db
    .selectFrom("signing_keys")
    .select(["keyid", "public_key"])
    .orderBy(sql`keyid in (select keyid from newest_start)`, "desc")
    .orderBy("seq", "desc")
    .execute();

export async function rulesWith(db: Db, hash: string): Promise<string> {
  const row = await db.selectFrom("rules").select("settings").where("hash", "=", hash).executeTakeFirstOrThrow();
  return row.settings;
}
