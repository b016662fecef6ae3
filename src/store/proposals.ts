import type { ProposalStatus } from "../schema/orders.js";
import { type PageOf, type PageRange, pageOf } from "./pages.js";
import type { Db, ProposalRow } from "./tables.js";

const LISTED = [
  "id",
  "workflow",
  "status",
  "headline",
  "reasons",
  "author",
  "note",
  "created_at",
  "base_revision",
  "approved_revision",
  "revision",
  "review_hash",
  "decision",
] as const;

export type ListedProposal = Pick<ProposalRow, (typeof LISTED)[number]>;

const IDS_AT_ONCE = 1000;

export const findProposal = (db: Db, id: string): Promise<ProposalRow | undefined> =>
  db.selectFrom("proposals").selectAll().where("id", "=", id).executeTakeFirst();

export const findRequest = (db: Db, author: string, requestId: string): Promise<ProposalRow | undefined> =>
  db
    .selectFrom("proposals")
    .selectAll()
    .where("author", "=", author)
    .where("request_id", "=", requestId)
    .executeTakeFirst();

export async function addProposal(db: Db, row: ProposalRow): Promise<void> {
  await db.insertInto("proposals").values(row).execute();
}

export async function updateProposal(db: Db, row: ProposalRow, changes: Partial<ProposalRow>): Promise<ProposalRow> {
  await db.updateTable("proposals").set(changes).where("id", "=", row.id).execute();
  return { ...row, ...changes };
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
): Promise<PageOf<ListedProposal>> {
  let query = db
    .selectFrom("proposals")
    .select(["seq", ...LISTED])
    .orderBy("seq", "desc")
    .limit(range.limit + 1);
  if (status) query = query.where("status", "=", status);
  if (range.below) query = query.where("seq", "<", range.below);
  const found = [];
  for (const each of workflows?.map((id) => query.where("workflow", "=", id)) ?? [query]) {
    found.push(...(await each.execute()));
  }
  return pageOf(found, range, ({ seq }) => seq);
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
