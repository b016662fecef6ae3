// The log of all that changes authority. The audit, webhooks and a workflow's history all read it, and nothing alters it.

import { type RawBuilder, type SqlBool, sql } from "kysely";
import type { EventType } from "../../schema/orders.js";
import { bytesIn, numbersOfPage, type PageOf, type PageRange, type Reserve, type RowSize } from "./pages.js";
import type { Db, EventRow } from "./tables.js";

/** What does not apply is left out. */
export interface NewEvent {
  type: EventType;
  summary: string;
  /** By default, now. */
  at?: string;
  actor?: string;
  workflow?: string;
  proposal?: string;
  revision?: number;
  approved_by?: string | null;
  reason?: string | null;
  /** As JSON, since it can be large. */
  findings?: string;
}

/** Milliseconds by which a time is moved forward at most, to keep times in the order of commits. */
const MOST_NUDGED = 5000;

/**
 * Writes events in the transaction that causes them. That must be its last write: the counter's row stays locked until
 * the commit, which is what makes ids rise in the order of commits, and every other writer waits for it.
 */
export async function addEvents(db: Db, events: NewEvent[]): Promise<void> {
  if (events.length === 0) return;
  const now = events[0]?.at ?? new Date().toISOString();
  const last = await db
    .updateTable("last_event")
    .set({ id: sql`id + ${events.length}`, at: sql`case when at > ${now} then at else ${now} end` })
    .returningAll()
    .executeTakeFirstOrThrow();
  // A clock that once ran far ahead must not put its time on every later event.
  const isLate = Date.parse(last.at) - Date.parse(now) > MOST_NUDGED;
  const time = { at: isLate ? now : last.at, is_late: Number(isLate) };
  const rows = events.map((event, index) => ({ ...rowOf(event), ...time, id: last.id - events.length + index + 1 }));
  await db.insertInto("events").values(rows).execute();
}

export const rowOf = ({ summary, reason = null, findings = "null", ...plain }: NewEvent) => ({
  ...plain,
  summary: JSON.stringify(summary),
  reason: JSON.stringify(reason),
  findings,
});

export interface EventFilter {
  /** Null for all, and for the events that are about no workflow too. */
  workflows: string[] | null;
  actor?: string;
  type?: EventType;
  /** Both are inclusive. */
  since?: string;
  until?: string;
}

/**
 * The id as each filter's index has it. Given the plain one, PostgreSQL may walk the primary key instead, through all
 * that has happened since a workflow was last busy.
 */
const idUnder = (isFiltered: unknown) => sql.raw<number>(isFiltered ? "(id + 0)" : "id");

/** The first id from a time on, or the last up to it. But for the late events, times rise with ids. */
function boundOf(time: string, side: "first" | "last") {
  const [within, pick, order] = (side === "first" ? [">=", "min", "asc"] : ["<=", "max", "desc"]).map(sql.raw);
  return sql<{ id: number | null }>`
    select ${pick}(id) as id from (
      select id from events where is_late = 1 and at ${within} ${time}
      union all select id from (
        select id from events where is_late = 0 and at ${within} ${time} order by at ${order}, id ${order} limit 1) nearest
    ) candidates`;
}

/** A test on times alone would make the database read every event on one side of them. */
async function isWithin(db: Db, id: RawBuilder<number>, time: string | undefined, side: "first" | "last") {
  if (time === undefined) return sql<SqlBool>`true`;
  const bound = (await boundOf(time, side).execute(db)).rows[0]?.id;
  if (!bound) return sql<SqlBool>`false`;
  return side === "first"
    ? sql<SqlBool>`${id} >= ${bound} and at >= ${time}`
    : sql<SqlBool>`${id} <= ${bound} and at <= ${time}`;
}

const SMALL_COLUMNS = [
  "id",
  "at",
  "type",
  "actor",
  "workflow",
  "proposal",
  "revision",
  "summary",
  "approved_by",
  "reason",
] as const;

/** Newest first. With `reserve` they have their findings, for which it is asked to make room. */
export async function listEvents(
  db: Db,
  { workflows, actor, type, since, until }: EventFilter,
  range: PageRange,
  reserve?: Reserve,
): Promise<PageOf<EventRow>> {
  const id = idUnder(workflows || actor || type);
  let query = db
    .selectFrom("events")
    .where(await isWithin(db, id, since, "first"))
    .where(await isWithin(db, id, until, "last"));
  if (actor !== undefined) query = query.where("actor", "=", actor);
  if (type) query = query.where("type", "=", type);
  if (range.below) query = query.where(id, "<", range.below);
  const sizes: RowSize[] = [];
  for (const each of workflows?.map((workflow) => query.where("workflow", "=", workflow)) ?? [query]) {
    const measuring = each.select(["id as number", bytesIn(reserve ? ["reason", "findings"] : ["reason"]).as("bytes")]);
    sizes.push(
      ...(await measuring
        .orderBy(id, "desc")
        .limit(range.limit + 1)
        .execute()),
    );
  }
  const { rows: ids, next } = numbersOfPage(sizes, range, reserve ?? (() => {}));
  if (ids.length === 0) return { rows: [], next };
  const columns = [...SMALL_COLUMNS, reserve ? ("findings" as const) : sql<string>`'null'`.as("findings")];
  const rows = await db.selectFrom("events").select(columns).where("id", "in", ids).orderBy("id", "desc").execute();
  return { rows, next };
}

const NEXT_EVENTS = { count: 200, bytes: 2 ** 20 };

/** Some of the events after this one, oldest first. Large ones end the list early. */
export async function eventsAfter(db: Db, after: number, type?: EventType): Promise<EventRow[]> {
  const id = idUnder(type);
  let query = db.selectFrom("events").where(id, ">", after).orderBy(id);
  if (type) query = query.where("type", "=", type);
  const sizes = await query
    .select(["id", bytesIn(["reason", "findings"]).as("bytes")])
    .limit(NEXT_EVENTS.count)
    .execute();
  let total = 0;
  let last = 0;
  for (const size of sizes) {
    if (total > NEXT_EVENTS.bytes) break;
    total += size.bytes;
    last = size.id;
  }
  return last
    ? query
        .select([...SMALL_COLUMNS, "findings"])
        .where(id, "<=", last)
        .execute()
    : [];
}
