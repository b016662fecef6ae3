import type { View } from "../schema/orders.js";
import type { AnswerFormat } from "../service/operations.js";
import type { AnswerBody } from "../service/runner.js";
import { type ProposalWith, readProposal } from "../store/proposals.js";
import { rulesWith } from "../store/starts.js";
import { findWorkflow } from "../store/workflows.js";
import { readWorkflow } from "./access.js";
import { answerTo, type DeskVisit, NO_BODY } from "./desk.js";
import { dossierOf } from "./hearing.js";
import type { ShownAs } from "./judging/tasks.js";
import { readRevision } from "./revisions.js";
import { refreshed } from "./standing.js";

export interface Presentation {
  view: View;
  format: AnswerFormat;
}

/** The report on a patch to the current bundle. Nothing is stored. */
export async function dryRun(
  visit: DeskVisit,
  id: string,
  body: Uint8Array,
  { view, format }: Presentation,
): Promise<AnswerBody> {
  const { key, settings } = visit.desk;
  const { bundle: current } = await readWorkflow(visit, id, (db, head) =>
    readRevision(db, key, head, head.revision, visit.reserve),
  );
  return answerTo(visit, { step: "dry_run", body, stored: { current }, format, settings: { ...settings, view } });
}

function shownAs(row: ProposalWith<"approved_report">, isSinceApproved: boolean): ShownAs {
  const { status, author, review_hash, approved_revision: approved } = row;
  if (isSinceApproved && row.approved_report && approved !== null) {
    return { kind: "difference", revision: approved, review_hash };
  }
  return {
    kind: "proposal",
    status,
    author,
    review_hash,
    headline: JSON.parse(row.headline),
    note: JSON.parse(row.note),
    decision: JSON.parse(row.decision),
    revision: row.judged_revision,
  };
}

const REPORT_COLUMNS = ["change", "report", "approved_report"] as const;

/** A proposal's report, against the revisions and under the rules by which it was last judged. */
export async function proposalReport(
  visit: DeskVisit,
  id: string,
  isSinceApproved: boolean,
  { view, format }: Presentation,
): Promise<AnswerBody> {
  const { settings } = visit.desk;
  await refreshed(visit, id);
  const showsReasons = format !== "json";
  const columns = showsReasons ? ([...REPORT_COLUMNS, "reasons"] as const) : REPORT_COLUMNS;
  const proposal = await visit.read((db) => readProposal(db, id, columns, visit.reserve));
  const { workflow, change, judged_revision: current, approved_revision, report, approved_report } = proposal;
  const revisions = { current, approved: isSinceApproved ? approved_revision : null, base: null };
  const stored = await visit.read(async (db) => ({
    ...(await dossierOf(visit.desk, db, await findWorkflow(db, workflow), change, revisions, visit.reserve)),
    rules: await rulesWith(db, proposal.rules),
    reasons: showsReasons ? proposal.reasons : "[]",
    brief: (isSinceApproved && approved_report) || report,
  }));
  const shown = shownAs(proposal, isSinceApproved);
  return answerTo(visit, { step: "report", body: NO_BODY, stored, shown, format, settings: { ...settings, view } });
}
