import { jsonText } from "../render/json.js";
import type { ProposalStatus } from "../schema/orders.js";
import type { PageRange } from "../store/pages.js";
import { listProposals } from "../store/proposals.js";
import { listRevisions } from "../store/revisions.js";
import { listWorkflows } from "../store/workflows.js";
import { maySee, readWorkflow } from "./access.js";
import { checkWorkflowId } from "./bounds.js";
import type { DeskVisit } from "./desk.js";
import { noSuchRevision, noSuchWorkflow } from "./missing.js";
import { proposalItemJson } from "./proposal-json.js";
import { readRevision } from "./revisions.js";
import { sweep } from "./sweep.js";

// Reading what the store holds. Each gives the answer's JSON.

export async function workflowsJson(visit: DeskVisit, range: PageRange): Promise<string> {
  await sweep(visit, visit.caller.workflows);
  const { rows, next } = await visit.read((db) => listWorkflows(db, visit.caller.workflows, range));
  return jsonText({ items: rows.map(({ approved_revision: _approved, ...item }) => item), next });
}

export async function workflowJson(visit: DeskVisit, id: string): Promise<string> {
  if (!maySee(visit.caller, checkWorkflowId(id))) throw noSuchWorkflow(id);
  await sweep(visit, [id]);
  const { rows } = await visit.read((db) => listWorkflows(db, [id], { limit: 1 }));
  if (!rows[0]) throw noSuchWorkflow(id);
  return jsonText(rows[0]);
}

/** By default, the current revision's. */
export async function revisionPart(
  visit: DeskVisit,
  part: "bundle" | "receipt",
  id: string,
  revision?: number,
): Promise<string> {
  return readWorkflow(visit, id, async (db, head) => {
    if (revision && revision > head.revision) throw noSuchRevision(id, revision);
    return (await readRevision(db, visit.desk.key, head, revision, visit.reserve))[part];
  });
}

export async function revisionsJson(
  visit: DeskVisit,
  id: string,
  tool: string | undefined,
  range: PageRange,
): Promise<string> {
  const { rows, next } = await readWorkflow(visit, id, (db, head) =>
    listRevisions(db, head, tool, range, visit.reserve),
  );
  return jsonText({ items: rows, next });
}

/** A workflow that is not there yet may have proposals, so naming one only filters. */
export async function proposalsJson(
  visit: DeskVisit,
  { workflow, status }: { workflow?: string; status?: ProposalStatus },
  range: PageRange,
): Promise<string> {
  const { desk, caller, reserve } = visit;
  const workflows =
    workflow === undefined ? caller.workflows : [checkWorkflowId(workflow)].filter((id) => maySee(caller, id));
  await sweep(visit, workflows);
  const { rows, next } = await visit.read((db) => listProposals(db, { workflows, status }, range, reserve));
  return `{"items":[${rows.map((row) => proposalItemJson(desk, row)).join(",")}],"next":${JSON.stringify(next)}}`;
}
