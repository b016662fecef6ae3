// The changes that a reviewer has rejected or undone, and that no person has approved since.

import { sql } from "kysely";
import type { ProposalDecision } from "../../schema/proposals.js";
import { type Db, keepEarlier, type ProposalRow, type Tables } from "./tables.js";

/** Two changes to a workflow are the same if they have either hash in common. */
type ChangeHashes = Pick<ProposalRow, "workflow" | "operations_hash" | "result_hash">;

/** Each half names the workflow, so that SQLite uses an index for it. */
const isSameAs = ({ workflow, operations_hash, result_hash }: ChangeHashes) => sql<boolean>`(
  (workflow = ${workflow} and operations_hash = ${operations_hash})
  or (workflow = ${workflow} and result_hash = ${result_hash}))`;

/** The latest objection to the same change. */
export const findObjection = (
  db: Db,
  change: ChangeHashes,
): Promise<Pick<Tables["objections"], "proposal" | "decision"> | undefined> =>
  db
    .selectFrom("objections")
    .select(["proposal", "decision"])
    .where(isSameAs(change))
    .orderBy("at", "desc")
    .limit(1)
    .executeTakeFirst();

/** Every hash of a workflow's objections, for a dry run, which learns its own only once it is judged. */
export async function objectedHashes(db: Db, workflow: string): Promise<string[]> {
  const rows = await db
    .selectFrom("objections")
    .select(["operations_hash", "result_hash"])
    .where("workflow", "=", workflow)
    .execute();
  return rows.flatMap(({ operations_hash, result_hash }) => [operations_hash ?? [], result_hash ?? []].flat());
}

const columnsOf = (decision: ProposalDecision) => ({ decision: JSON.stringify(decision), at: decision.at });

export async function addObjections(db: Db, proposals: (ChangeHashes & { id: string })[], decision: ProposalDecision) {
  const rows = proposals.map(({ id, workflow, operations_hash, result_hash }) => ({
    proposal: id,
    workflow,
    operations_hash,
    result_hash,
    ...columnsOf(decision),
  }));
  await db.insertInto("objections").values(rows).execute();
}

/** A rollback undoes every revision between the one that it goes back to and itself. */
export async function objectToRevisions(
  db: Db,
  workflow: string,
  range: { after: number; before: number },
  decision: ProposalDecision,
) {
  const values = columnsOf(decision);
  const undone = db
    .selectFrom("revisions")
    .innerJoin("proposals", "proposals.id", "revisions.proposal")
    .select(["id", "revisions.workflow", "operations_hash", "hash"])
    .select(({ val }) => [val(values.decision).as("decision"), val(values.at).as("at")])
    .where("revisions.workflow", "=", workflow)
    .where("revisions.revision", ">", range.after)
    .where("revisions.revision", "<", range.before);
  await db
    .insertInto("objections")
    .columns(["proposal", "workflow", "operations_hash", "result_hash", "decision", "at"])
    .expression(undone)
    .onConflict(keepEarlier)
    .execute();
}

export async function liftObjections(db: Db, change: ChangeHashes): Promise<void> {
  await db.deleteFrom("objections").where(isSameAs(change)).execute();
}
