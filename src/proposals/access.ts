import type { Caller } from "../schema/proposals.js";
import { findProposal, type ProposalHead } from "../store/proposals.js";
import { textOfRevision } from "../store/revisions.js";
import type { Reserve } from "../store/sizes.js";
import type { Db, WorkflowRow } from "../store/tables.js";
import { findWorkflow } from "../store/workflows.js";
import { problem } from "../support/problem.js";
import { show } from "../support/words.js";
import { checkWorkflowId } from "./bounds.js";
import type { DeskVisit } from "./desk.js";
import { noSuchRevision, noSuchWorkflow } from "./missing.js";

// What a caller can find. To a confined token, any other workflow is exactly like one that is not there.

export const maySee = ({ workflows }: Caller, workflow: string): boolean => workflows?.includes(workflow) ?? true;

export async function workflowFor({ desk, caller }: DeskVisit, id: string): Promise<WorkflowRow> {
  const found = maySee(caller, checkWorkflowId(id)) && (await desk.store.read((db) => findWorkflow(db, id)));
  if (!found) throw noSuchWorkflow(id);
  return found;
}

export async function proposalFor({ desk, caller }: DeskVisit, id: string): Promise<ProposalHead> {
  const found = /^[\w-]+$/.test(id) && (await desk.store.read((db) => findProposal(db, id)));
  if (found && maySee(caller, found.workflow)) return found;
  throw problem("not_found", `There is no proposal ${show(id)}.`);
}

export async function revisionText(
  db: Db,
  part: "bundle" | "receipt",
  workflow: string,
  revision: number,
  reserve?: Reserve,
): Promise<string> {
  const row = await textOfRevision(db, part, workflow, revision, reserve);
  if (!row) throw noSuchRevision(workflow, revision);
  return row.text;
}
