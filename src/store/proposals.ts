import type { ProposalStatus } from "../schema/orders.js";
import { numbersOfPage, type PageOf, type PageRange, type RowSize } from "./pages.js";
import { bytesIn, type Reserve } from "./sizes.js";
import type { Db, ProposalRow } from "./tables.js";

const SMALL_COLUMNS = [
  "id",
  "workflow",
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
] as const;

type LargeColumn = "reasons" | "change" | "report" | "approved_report";

/** All that is small in a proposal, and these of its large columns. */
export type ProposalWith<Large extends LargeColumn> = Pick<ProposalRow, (typeof SMALL_COLUMNS)[number] | Large>;

/** What it takes to wait for a proposal, or to decide it. */
export interface ProposalHead extends ProposalWith<never> {
  /** Its workflow's, if that has one. */
  current_revision: number | null;
}

const IDS_AT_ONCE = 1000;

export const findProposal = (db: Db, id: string): Promise<ProposalHead | undefined> =>
  db
    .selectFrom("proposals")
    .select(SMALL_COLUMNS)
    .select(({ selectFrom }) =>
      selectFrom("workflows")
        .select("workflows.revision")
        .whereRef("workflows.id", "=", "proposals.workflow")
        .as("current_revision"),
    )
    .where("id", "=", id)
    .executeTakeFirst();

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
    .executeTakeFirst();

export async function addProposal(db: Db, row: ProposalRow): Promise<void> {
  await db.insertInto("proposals").values(row).execute();
}

export async function updateProposal(db: Db, id: string, changes: Partial<ProposalRow>): Promise<void> {
  await db.updateTable("proposals").set(changes).where("id", "=", id).execute();
}

/** Those of one author, or else of all. */
export async function countPending(db: Db, author?: string): Promise<number> {
  let query = db
    .selectFrom("proposals")
    .select(({ fn }) => fn.countAll<number>().as("count"))
    .where("status", "=", "pending");
  if (author !== undefined) query = query.where("author", "=", author);
  return (await query.executeTakeFirstOrThrow()).count;
}

/** With `workflows`, those of these ids. Each has its own query, which an index answers in order. */
export async function listProposals(
  db: Db,
  { workflows, status }: { workflows: string[] | null; status?: ProposalStatus },
  range: PageRange,
  reserve: Reserve,
): Promise<PageOf<ProposalWith<"reasons">>> {
  let query = db.selectFrom("proposals").orderBy("seq", "desc");
  if (status) query = query.where("status", "=", status);
  if (range.below) query = query.where("seq", "<", range.below);
  const sizes: RowSize[] = [];
  for (const each of workflows?.map((id) => query.where("workflow", "=", id)) ?? [query]) {
    const measuring = each.select(["seq as number", bytesIn(["headline", "note", "decision", "reasons"]).as("bytes")]);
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
