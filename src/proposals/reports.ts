import type { View } from "../schema/orders.js";
import type { AnswerFormat } from "../service/operations.js";
import { rulesWith } from "../store/copies.js";
import { readProposal } from "../store/proposals.js";
import { type DeskVisit, NO_BODY } from "./desk.js";
import { dossierOf } from "./hearing.js";
import { revisionPart } from "./history.js";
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
): Promise<string> {
  const stored = { current: await revisionPart(visit, "bundle", id) };
  return visit.run({ step: "dry_run", body, stored, format, settings: { ...visit.desk.settings, view } });
}

/** A proposal's report, against the revisions and under the rules by which it was last judged. */
export async function proposalReport(
  visit: DeskVisit,
  id: string,
  isSinceApproved: boolean,
  { view, format }: Presentation,
): Promise<string> {
  const { store, settings } = visit.desk;
  await refreshed(visit, id);
  const proposal = await store.read((db) =>
    readProposal(db, id, ["change", "report", "approved_report"], visit.reserve),
  );
  const { workflow, change, judged_revision: current, approved_revision, report, approved_report } = proposal;
  const revisions = { current, approved: isSinceApproved ? approved_revision : null, base: null };
  const stored = await store.read(async (db) => ({
    ...(await dossierOf(db, workflow, change, revisions)),
    rules: await rulesWith(db, proposal.rules),
    brief: (isSinceApproved && approved_report) || report,
  }));
  return visit.run({ step: "report", body: NO_BODY, stored, format, settings: { ...settings, view } });
}
