import type { StoredWorkflow } from "../schema/proposals.js";
import { type PageOf, type PageRange, pageOf } from "./pages.js";
import type { Db, WorkflowRow } from "./tables.js";

/** It is by the id, since a first revision has no row to lock. */
export const lockOfWorkflow = (id: string): string => `workflow ${id}`;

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

export const hasWorkflows = async (db: Db): Promise<boolean> =>
  (await db.selectFrom("workflows").select("id").limit(1).executeTakeFirst()) !== undefined;

/** The ids of those whose current receipt this key is not known to have signed. */
export async function workflowsNotSignedBy(db: Db, keyid: string): Promise<string[]> {
  const rows = await db.selectFrom("workflows").select("id").where("keyid", "!=", keyid).orderBy("seq").execute();
  return rows.map(({ id }) => id);
}
