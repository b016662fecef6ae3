// How far each receiver of webhooks has got, and which replica is sending to it.

import { sql } from "kysely";
import { type Db, type DeliveryRow, keepEarlier } from "./tables.js";

/** A receiver that is new gets the events from here on. */
export async function addReceivers(db: Db, hashes: string[]): Promise<void> {
  for (const receiver of hashes) {
    const row = { receiver, last_event: sql<number>`(select id from last_event)`, lease: "" };
    await db.insertInto("deliveries").values(row).onConflict(keepEarlier).execute();
  }
}

export const findDelivery = (db: Db, receiver: string): Promise<DeliveryRow> =>
  db.selectFrom("deliveries").selectAll().where("receiver", "=", receiver).executeTakeFirstOrThrow();

/** False if another replica has changed the row since it was as `was`. */
export async function replaceDelivery(db: Db, was: DeliveryRow, is: DeliveryRow): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable("deliveries")
    .set(is)
    .where("receiver", "=", was.receiver)
    .where("lease", "=", was.lease)
    .where("last_event", "=", was.last_event)
    .executeTakeFirst();
  return numUpdatedRows > 0;
}
