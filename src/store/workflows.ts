import type { StoredWorkflow } from "../schema/proposals.js";
import { type PageOf, type PageRange, pageOf } from "./pages.js";
import type { Db, WorkflowRow } from "./tables.js";

export const findWorkflow = (db: Db, id: string): Promise<WorkflowRow | undefined> =>
  db.selectFrom("workflows").selectAll().where("id", "=", id).executeTakeFirst();

/** With `only`, those of these ids. */
export async function listWorkflows(db: Db, only: string[] | null, range: PageRange): Promise<PageOf<StoredWorkflow>> {
  let query = db
    .selectFrom("workflows")
    .select(["seq", "id", "revision", "hash", "updated_at", "approved_revision"])
    .select(({ selectFrom }) =>
      selectFrom("proposals")
        .select(({ fn }) => fn.countAll<number>().as("count"))
        .whereRef("workflow", "=", "workflows.id")
        .where("status", "=", "pending")
        .as("pending"),
    );
  if (only) query = query.where("id", "in", only);
  if (range.below) query = query.where("seq", "<", range.below);
  const found = await query
    .orderBy("seq", "desc")
    .limit(range.limit + 1)
    .execute();
  const { rows, next } = pageOf(found, range, ({ seq }) => seq);
  return { rows: rows.map(({ seq: _seq, pending, ...row }) => ({ ...row, pending: pending ?? 0 })), next };
}

export async function saveWorkflow(db: Db, { id, ...head }: Omit<WorkflowRow, "seq">): Promise<void> {
  await db
    .insertInto("workflows")
    .values({ id, ...head })
    .onConflict((conflict) => conflict.column("id").doUpdateSet(head))
    .execute();
}
