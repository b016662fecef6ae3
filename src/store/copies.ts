import type { SigningKey } from "../receipts/keys.js";
import type { KeyList } from "../schema/proposals.js";
import type { Db, Tables } from "./tables.js";

// What copies of the service have started with. It is kept, so that their receipts and reports outlive them.

export async function recordStart(db: Db, { keyid, publicKey }: SigningKey, rules: Tables["rules"]): Promise<void> {
  await db
    .insertInto("signing_keys")
    .values({ keyid, public_key: publicKey })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  await db
    .insertInto("rules")
    .values(rules)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export const listKeys = (db: Db): Promise<KeyList["keys"]> =>
  db.selectFrom("signing_keys").select(["keyid", "public_key"]).orderBy("seq", "desc").execute();

export async function rulesWith(db: Db, hash: string): Promise<string> {
  const row = await db.selectFrom("rules").select("settings").where("hash", "=", hash).executeTakeFirstOrThrow();
  return row.settings;
}
