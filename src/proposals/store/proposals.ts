import { sql } from "kysely";
import type { ProposalStatus } from "../../schema/orders.js";
import { bytesIn, numbersOfPage, type PageOf, type PageRange, type Reserve, type RowSize } from "./pages.js";
import type { Db, ProposalRow, Tables, WorkflowRow } from "./tables.js";

const SMALL_COLUMNS = [
  "id",
  "workflow",
  "workflow_name",
  "status",
  "headline",
  "author",
  "note",
  "created_at",
  "base_revision",
  "judged_revision",
  "approved_revision",
  "revision",
  "rules",
  "review_hash",
  "decision",
  "operations_hash",
  "result_hash",
  "seen_before",
  "hold",
] as const;

type LargeColumn = "reasons" | "change" | "report" | "approved_report";

/** All that is small in a proposal, and these of its large columns. */
export type ProposalWith<Large extends LargeColumn> = Pick<ProposalRow, (typeof SMALL_COLUMNS)[number] | Large>;

/** What it takes to wait for a proposal, or to decide it. */
export interface ProposalHead extends ProposalWith<never> {
  /** 1 if what it was last judged by has moved, and that could change its status. */
  is_stale: number;
}

/** A change is text of our own making, which can be large. A rollback's is known without parsing it. */
export const rollbackIn = (change: string): number | null => Number(/^\{"revision":(\d+)\}$/.exec(change)?.[1]) || null;

/** A change, if it is short enough to be a rollback. */
export const ROLLBACK = sql<string>`case when octet_length(change) < 30 then change else '' end`;

const IDS_AT_ONCE = 1000;

const CURRENT_REVISION = sql`coalesce((select revision from workflows where workflows.id = proposals.workflow), 0)`;

const IS_STALE_AND_PENDING = sql<boolean>`proposals.status = 'pending' and (
  coalesce(judged_revision, 0) <> ${CURRENT_REVISION} or rules not in (select newest_start.rules from newest_start))`;

/** The rules may allow these by now. With `cross join`, SQLite starts from the small table. */
const STALE_AND_SUSPENDED = sql`
  select proposals.id, workflow from suspended_proposals suspended
  cross join proposals where proposals.id = suspended.id and suspended.revision <> ${CURRENT_REVISION}`;

const IS_STALE = sql<number>`case when (${IS_STALE_AND_PENDING})
  or exists (select 1 from suspended_proposals s where s.id = proposals.id and s.revision <> ${CURRENT_REVISION})
  then 1 else 0 end`;

export const findProposal = (db: Db, id: string): Promise<ProposalHead | undefined> =>
  db
    .selectFrom("proposals")
    .select([...SMALL_COLUMNS, IS_STALE.as("is_stale")])
    .where("id", "=", id)
    .executeTakeFirst();

/** The stale ones. With `workflows`, those of these ids. */
export async function listStale(db: Db, workflows: string[] | null): Promise<{ id: string; workflow: string }[]> {
  if (workflows?.length === 0) return [];
  const isWanted = workflows ? sql`workflow in (${sql.join(workflows)})` : sql`true`;
  const { rows } = await sql<{ id: string; workflow: string }>`
    select id, workflow from proposals where ${IS_STALE_AND_PENDING} and ${isWanted}
    union all select id, workflow from (${STALE_AND_SUSPENDED}) stale where ${isWanted}`.execute(db);
  return rows;
}

/** Notes at which revision the rules refused a pending proposal. Null says that they no longer do. */
export async function setSuspension(db: Db, id: string, revision: number | null): Promise<void> {
  await db.deleteFrom("suspended_proposals").where("id", "=", id).execute();
  if (revision !== null) await db.insertInto("suspended_proposals").values({ id, revision }).execute();
}

/** Makes every suspended proposal stale, since no workflow is at this revision. */
export async function expireSuspensions(db: Db): Promise<void> {
  await db.updateTable("suspended_proposals").set({ revision: -1 }).execute();
}

export async function readProposal<Large extends LargeColumn>(
  db: Db,
  id: string,
  large: readonly Large[],
  reserve?: Reserve,
): Promise<ProposalWith<Large>> {
  const row = db.selectFrom("proposals").where("id", "=", id);
  if (reserve) reserve((await row.select(bytesIn(large).as("bytes")).executeTakeFirstOrThrow()).bytes);
  return row
    .select([...SMALL_COLUMNS, ...large])
    .$castTo<ProposalWith<Large>>()
    .executeTakeFirstOrThrow();
}

/** The proposal that an author got for this `request_id`. */
export const findRequest = (
  db: Db,
  author: string,
  requestId: string,
): Promise<Pick<ProposalRow, "id" | "request_hash"> | undefined> =>
  db
    .selectFrom("proposals")
    .select(["id", "request_hash"])
    .where("author", "=", author)
    .where("request_id", "=", requestId)
    .unionAll(
      db
        .selectFrom("repeated_requests")
        .select(["proposal as id", "request_hash"])
        .where("author", "=", author)
        .where("request_id", "=", requestId),
    )
    .executeTakeFirst();

export async function addRepeatedRequest(db: Db, row: Tables["repeated_requests"]): Promise<void> {
  await db.insertInto("repeated_requests").values(row).execute();
}

/** The id of the author's proposal with this change that made the revision in force, or is or may be pending. */
export async function findRepeated(
  db: Db,
  { workflow, author, change_hash }: Pick<ProposalRow, "workflow" | "author" | "change_hash">,
  head: WorkflowRow | undefined,
): Promise<string | undefined> {
  if (head?.state === "retired") return undefined;
  const revision = head?.revision ?? 0;
  const isSame = sql`change_hash = ${change_hash} and author = ${author}`;
  const { rows } = await sql<{ id: string }>`
    select id from proposals where ${isSame} and id = (
      select proposal from revisions where workflow = ${workflow} and revision = ${revision})
    union all select id from proposals where ${isSame} and status = 'pending'
    union all select proposals.id from suspended_proposals suspended
      cross join proposals where proposals.id = suspended.id and suspended.revision <> ${revision} and ${isSame}
  `.execute(db);
  return rows[0]?.id;
}

/** The id of the author's pending proposal that is another try of the same change. */
export async function findEarlierTry(
  db: Db,
  { workflow, author, operations_hash }: Pick<ProposalRow, "workflow" | "author" | "operations_hash">,
): Promise<string | undefined> {
  if (operations_hash === null) return undefined;
  const found = await matching(db, { workflows: null, status: "pending", author })
    .select("id")
    .where("workflow", "=", workflow)
    .where("operations_hash", "=", operations_hash)
    .executeTakeFirst();
  return found?.id;
}

/** What an author has pending, oldest first. With `workflows`, those of these ids. */
export async function pendingOf(db: Db, author: string, workflows: string[] | null) {
  const own = db.selectFrom("proposals").where("author", "=", author).where("status", "=", "pending");
  const rows = await own
    .select([...SMALL_COLUMNS, "change_hash"])
    .orderBy("seq")
    .execute();
  return rows.filter(({ workflow }) => workflows?.includes(workflow) ?? true);
}

export async function addProposal(db: Db, row: ProposalRow): Promise<void> {
  await db.insertInto("proposals").values(row).execute();
}

export async function updateProposals(db: Db, ids: string[], changes: Partial<ProposalRow>): Promise<void> {
  await db.updateTable("proposals").set(changes).where("id", "in", ids).execute();
}

/** Refuses for good all of a workflow's proposals that are pending or suspended. Gives how many were pending. */
export async function refuseAllOpen(db: Db, workflow: string, headline: string): Promise<number> {
  const ofWorkflow = sql<string>`(select workflow from proposals where proposals.id = suspended_proposals.id)`;
  await db.deleteFrom("suspended_proposals").where(ofWorkflow, "=", workflow).execute();
  const { numUpdatedRows } = await db
    .updateTable("proposals")
    .set({ status: "refused", review_hash: null, headline: JSON.stringify(headline) })
    .where("workflow", "=", workflow)
    .where("status", "=", "pending")
    .executeTakeFirst();
  return Number(numUpdatedRows);
}

/** Those of one author, or else of all. */
export const countPending = (db: Db, author?: string): Promise<number> =>
  countProposals(db, { workflows: null, status: "pending", author });

export interface ProposalFilter {
  /** Null for all. */
  workflows: string[] | null;
  status?: ProposalStatus;
  author?: string;
}

function matching(db: Db, { status, author }: ProposalFilter) {
  let query = db.selectFrom("proposals");
  if (status) query = query.where("status", "=", status);
  return author === undefined ? query : query.where("author", "=", author);
}

export async function countProposals(db: Db, filter: ProposalFilter): Promise<number> {
  const { workflows } = filter;
  if (workflows?.length === 0) return 0;
  const query = workflows ? matching(db, filter).where("workflow", "in", workflows) : matching(db, filter);
  return (await query.select(({ fn }) => fn.countAll<number>().as("count")).executeTakeFirstOrThrow()).count;
}

/** Each of the workflows has its own query, which an index answers in order. */
export async function listProposals(
  db: Db,
  filter: ProposalFilter,
  range: PageRange,
  reserve: Reserve,
): Promise<PageOf<ProposalWith<"reasons">>> {
  const { workflows } = filter;
  let query = matching(db, filter).orderBy("seq", "desc");
  if (range.below) query = query.where("seq", "<", range.below);
  const sizes: RowSize[] = [];
  for (const each of workflows?.map((id) => query.where("workflow", "=", id)) ?? [query]) {
    const measuring = each.select([
      "seq as number",
      bytesIn(["headline", "note", "decision", "seen_before", "reasons"]).as("bytes"),
    ]);
    sizes.push(...(await measuring.limit(range.limit + 1).execute()));
  }
  const { rows: numbers, next } = numbersOfPage(sizes, range, reserve);
  if (numbers.length === 0) return { rows: [], next };
  const reading = query.select([...SMALL_COLUMNS, "reasons"]).where("seq", "in", numbers);
  return { rows: await reading.execute(), next };
}

/** Those of these proposals that are no longer pending, or whose workflow has moved since they were judged. */
export async function movedAmong(db: Db, ids: string[]): Promise<string[]> {
  const moved: string[] = [];
  for (let start = 0; start < ids.length; start += IDS_AT_ONCE) {
    const rows = await db
      .selectFrom("proposals")
      .leftJoin("workflows", "workflows.id", "proposals.workflow")
      .select(["proposals.id", "status", "judged_revision", "workflows.revision"])
      .where("proposals.id", "in", ids.slice(start, start + IDS_AT_ONCE))
      .execute();
    for (const row of rows) if (row.status !== "pending" || row.judged_revision !== row.revision) moved.push(row.id);
  }
  return moved;
}

export const SHOWN_COLUMNS = ["reasons", "change", "report"] as const;

export type ShownProposal = ProposalWith<(typeof SHOWN_COLUMNS)[number]>;
