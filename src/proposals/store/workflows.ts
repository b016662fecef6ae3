import { isExact, mayMatch } from "../../graph/patterns.js";
import type { WorkflowState } from "../../schema/orders.js";
import type { RevisionItem, StoredWorkflow } from "../../schema/proposals.js";
import type { HolderChange } from "../../schema/reports.js";
import { sha256 } from "../../util/json/print.js";
import { bytesIn, numbersOfPage, type PageOf, type PageRange, pageOf, type Reserve } from "./pages.js";
import { ROLLBACK, rollbackIn } from "./proposals.js";
import { type Db, keepEarlier, type RevisionRow, type WorkflowRow } from "./tables.js";

/** It is by the id, since a first revision has no row to lock. */
export const lockOfWorkflow = (id: string): string => `workflow ${id}`;

export const findWorkflow = (db: Db, id: string): Promise<WorkflowRow | undefined> =>
  db.selectFrom("workflows").selectAll().where("id", "=", id).executeTakeFirst();

/** With `ids`, only those. */
export async function listWorkflows(
  db: Db,
  { ids, states }: { ids: string[] | null; states: readonly WorkflowState[] },
  range: PageRange,
): Promise<PageOf<StoredWorkflow>> {
  let query = db
    .selectFrom("workflows")
    .select(["seq", "id", "name", "runtime", "revision", "hash", "state", "updated_at", "approved_revision"])
    .where("state", "in", states)
    .select(({ selectFrom }) =>
      selectFrom("proposals")
        .select(({ fn }) => fn.countAll<number>().as("count"))
        .whereRef("workflow", "=", "workflows.id")
        .where("status", "=", "pending")
        .as("pending"),
    );
  if (ids) query = query.where("id", "in", ids);
  if (range.below) query = query.where("seq", "<", range.below);
  const found = await query
    .orderBy("seq", "desc")
    .limit(range.limit + 1)
    .execute();
  const { rows, next } = pageOf(found, range, ({ seq }) => seq);
  const items = rows.map(({ seq: _seq, pending, ...row }) => ({
    ...row,
    name: JSON.parse(row.name),
    pending: pending ?? 0,
  }));
  return { rows: items, next };
}

export async function saveWorkflow(db: Db, { id, ...head }: Omit<WorkflowRow, "seq" | "state">): Promise<void> {
  await db
    .insertInto("workflows")
    .values({ id, ...head })
    .onConflict((conflict) => conflict.column("id").doUpdateSet(head))
    .execute();
}

export async function setWorkflowState(db: Db, id: string, state: WorkflowState): Promise<void> {
  await db.updateTable("workflows").set({ state }).where("id", "=", id).execute();
}

export const workflowIds = async (db: Db): Promise<string[]> =>
  (await db.selectFrom("workflows").select("id").execute()).map(({ id }) => id);

export const hasWorkflows = async (db: Db): Promise<boolean> =>
  (await db.selectFrom("workflows").select("id").limit(1).executeTakeFirst()) !== undefined;

/** The ids of those whose current receipt this key is not known to have signed. */
export async function workflowsNotSignedBy(db: Db, keyid: string): Promise<string[]> {
  const rows = await db.selectFrom("workflows").select("id").where("keyid", "!=", keyid).orderBy("seq").execute();
  return rows.map(({ id }) => id);
}

/** Both databases limit the values in one statement. */
const ROWS_AT_ONCE = 1000;

const hashOfTool = (tool: string) => sha256(JSON.stringify(tool));

const STAMP = ["workflow", "revision", "hash"] as const;

/** A revision, without its large columns. */
type RevisionStamp = Pick<RevisionRow, (typeof STAMP)[number]>;

/** A revision's bundle and receipt, which nothing has checked yet. */
export type SignedRevision = RevisionStamp & Pick<RevisionRow, "bundle" | "receipt">;

export async function findRevisions(db: Db, workflow: string, numbers: number[], reserve?: Reserve) {
  if (numbers.length === 0) return [];
  const rows = db.selectFrom("revisions").where("workflow", "=", workflow).where("revision", "in", numbers);
  if (reserve) {
    const sizes = await rows.select(bytesIn(["bundle", "receipt"]).as("bytes")).execute();
    reserve(sizes.reduce((sum, { bytes }) => sum + bytes, 0));
  }
  return rows.select([...STAMP, "bundle", "receipt"]).execute();
}

/** Only to add a signature. What is signed never changes. */
export async function replaceReceipt(db: Db, { workflow, revision }: RevisionStamp, receipt: string): Promise<void> {
  const row = db.updateTable("revisions").where("workflow", "=", workflow).where("revision", "=", revision);
  await row.set({ receipt }).execute();
}

/** The revision that follows this one, and each later one that a person approved. */
export const nextAndApprovedAfter = (db: Db, workflow: string, revision: number): Promise<RevisionStamp[]> =>
  db
    .selectFrom("revisions")
    .select(STAMP)
    .where("workflow", "=", workflow)
    .where("revision", ">", revision)
    .where((row) => row.or([row("revision", "=", revision + 1), row("approved_by", "is not", null)]))
    .orderBy("revision")
    .execute();

export async function addRevision(db: Db, row: RevisionRow): Promise<void> {
  const { workflow, revision } = row;
  await db.insertInto("revisions").values(row).execute();
  const holders: HolderChange[] = JSON.parse(row.holders);
  const tools = [...new Set(holders.map(({ tool }) => tool))];
  for (let start = 0; start < tools.length; start += ROWS_AT_ONCE) {
    const some = tools.slice(start, start + ROWS_AT_ONCE);
    const changes = some.map((tool) => ({ workflow, tool_hash: hashOfTool(tool), revision }));
    await db.insertInto("tool_changes").values(changes).execute();
    const patterns = some
      .filter((tool) => !isExact(tool))
      .map((tool) => ({ workflow, tool_hash: hashOfTool(tool), pattern: JSON.stringify(tool) }));
    if (patterns.length === 0) continue;
    await db.insertInto("tool_patterns").values(patterns).onConflict(keepEarlier).execute();
  }
}

/** The latest revisions in which a node gained or lost this tool, or a pattern that may match it. */
async function revisionsChanging(db: Db, workflow: string, tool: string, range: PageRange): Promise<number[]> {
  const rows = await db.selectFrom("tool_patterns").select("pattern").where("workflow", "=", workflow).execute();
  const patterns = rows.map(({ pattern }): string => JSON.parse(pattern)).filter((each) => mayMatch(each, tool));
  const found = new Set<number>();
  for (const name of new Set([tool, ...patterns])) {
    let query = db
      .selectFrom("tool_changes")
      .select("revision")
      .where("workflow", "=", workflow)
      .where("tool_hash", "=", hashOfTool(name));
    if (range.below) query = query.where("revision", "<", range.below);
    const latest = await query
      .orderBy("revision", "desc")
      .limit(range.limit + 1)
      .execute();
    for (const { revision } of latest) found.add(revision);
  }
  return [...found].sort((one, other) => other - one).slice(0, range.limit + 1);
}

export async function listRevisions(
  db: Db,
  head: { id: string; revision: number },
  tool: string | undefined,
  range: PageRange,
  reserve: Reserve,
): Promise<PageOf<RevisionItem>> {
  // Revisions have no gaps, so a page's numbers are known without a search.
  const newest = Math.min(head.revision, (range.below ?? Infinity) - 1);
  const numbers =
    tool === undefined
      ? Array.from({ length: Math.min(newest, range.limit + 1) }, (_, index) => newest - index)
      : await revisionsChanging(db, head.id, tool, { ...range, below: newest + 1 });
  if (numbers.length === 0) return { rows: [], next: null };
  const among = (wanted: number[]) =>
    db.selectFrom("revisions as r").where("r.workflow", "=", head.id).where("r.revision", "in", wanted);
  const measuring = among(numbers).select(["revision as number", bytesIn(["reason", "holders"]).as("bytes")]);
  const page = numbersOfPage(await measuring.execute(), range, reserve);
  const rows = await among(page.rows)
    .leftJoin("proposals as p", "p.id", "r.proposal")
    .leftJoin("events as e", (join) =>
      join.onRef("e.workflow", "=", "r.workflow").onRef("e.revision", "=", "r.revision"),
    )
    .select(["r.revision", "hash", "r.created_at", "r.proposal", "r.author", "r.approved_by", "r.reason", "holders"])
    .select(["summary", "note", ROLLBACK.as("rollback")])
    .orderBy("r.revision", "desc")
    .execute();
  const items = rows.map(({ rollback, ...row }) => ({
    ...row,
    reason: JSON.parse(row.reason),
    holders: JSON.parse(row.holders),
    summary: JSON.parse(row.summary ?? '""'),
    note: JSON.parse(row.note ?? "null"),
    rollback_to: rollbackIn(rollback),
  }));
  return { rows: items, next: page.next };
}
