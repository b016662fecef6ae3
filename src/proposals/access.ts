import type { Caller } from "../schema/proposals.js";
import { findProposal, type ProposalHead } from "../store/proposals.js";
import type { Db, WorkflowRow } from "../store/tables.js";
import { findWorkflow } from "../store/workflows.js";
import { problem } from "../support/problem.js";
import { show } from "../support/words.js";
import { checkWorkflowId } from "./bounds.js";
import type { DeskVisit } from "./desk.js";
import { noSuchWorkflow } from "./missing.js";

// What a caller can find. To a confined token, any other workflow is exactly like one that is not there.

export const maySee = ({ workflows }: Caller, workflow: string): boolean => workflows?.includes(workflow) ?? true;

/** Reads from a workflow, as it stands. */
export async function readWorkflow<T>(
  { caller, read }: DeskVisit,
  id: string,
  work: (db: Db, head: WorkflowRow) => Promise<T>,
): Promise<T> {
  if (!maySee(caller, checkWorkflowId(id))) throw noSuchWorkflow(id);
  return read(async (db) => {
    const head = await findWorkflow(db, id);
    if (!head) throw noSuchWorkflow(id);
    return work(db, head);
  });
}

export async function proposalFor({ caller, read }: DeskVisit, id: string): Promise<ProposalHead> {
  const found = /^[\w-]+$/.test(id) && (await read((db) => findProposal(db, id)));
  if (found && maySee(caller, found.workflow)) return found;
  throw problem("not_found", `There is no proposal ${show(id)}.`);
}
