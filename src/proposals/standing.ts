import { findProposal, updateProposal } from "../store/proposals.js";
import type { Db, ProposalRow } from "../store/tables.js";
import { isRevoked } from "../store/tokens.js";
import { findWorkflow } from "../store/workflows.js";
import { PatchgateError, problem } from "../support/problem.js";
import { proposalFor } from "./access.js";
import type { DeskVisit } from "./desk.js";
import { columnsOf, type Hearing, withHearing } from "./hearing.js";

// A pending proposal is judged again whenever what it was judged by has moved. That alone never applies it.

/** Acts on a proposal that is still pending by this hearing, and gives what that changes in it. */
type Act = (proposal: ProposalRow, hearing: Hearing, db: Db) => Promise<Partial<ProposalRow>>;

/** Under the workflow's lock: changes the proposal, unless someone has decided it meanwhile. */
async function amend(db: Db, id: string, changesTo: (row: ProposalRow) => Promise<Partial<ProposalRow>>) {
  const row = await findProposal(db, id);
  if (!row) throw new Error("A proposal is never deleted.");
  if (row.status !== "pending") return { row, hasEnded: false };
  const amended = await updateProposal(db, row, await changesTo(row));
  return { row: amended, hasEnded: amended.status !== "pending" };
}

/** Judges a pending proposal again, and in the same transaction acts on it if it is pending still. */
export async function rejudge(visit: DeskVisit, proposal: ProposalRow, act?: Act): Promise<ProposalRow> {
  const { desk } = visit;
  const { id, workflow, change, base_revision } = proposal;
  const { row, hasEnded } = await withHearing(
    visit,
    { workflow, change, baseUnder: () => base_revision },
    (hearing, db) =>
      amend(db, id, async (found) => {
        const judged = columnsOf(hearing, desk.rules);
        const acted = judged.status === "pending" && (await act?.({ ...found, ...judged }, hearing, db));
        return { ...judged, ...acted };
      }),
  ).catch((error) => {
    if (!(error instanceof PatchgateError) || error.problem.code !== "too_large") throw error;
    // What can no longer be judged is refused. Otherwise it could be neither read nor rejected.
    const refusal = { status: "refused", review_hash: null, headline: JSON.stringify(error.problem.detail) } as const;
    return desk.store.write(`workflow ${workflow}`, (db) => amend(db, id, async () => refusal));
  });
  if (hasEnded) desk.onStatus(row.status);
  return row;
}

export async function asItStands(visit: DeskVisit, proposal: ProposalRow): Promise<ProposalRow> {
  if (proposal.status !== "pending") return proposal;
  const { store, rules } = visit.desk;
  const head = await store.read((db) => findWorkflow(db, proposal.workflow));
  const isFresh = proposal.rules === rules && proposal.judged_revision === (head?.revision ?? null);
  return isFresh ? proposal : rejudge(visit, proposal);
}

/** The proposal, once it is no longer pending, the seconds are up or the service is stopping. */
export async function awaitProposal(visit: DeskVisit, id: string, seconds = 0): Promise<ProposalRow> {
  const { store, waiters } = visit.desk;
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    const proposal = await asItStands(visit, await proposalFor(visit, id));
    const left = deadline - Date.now();
    if (proposal.status !== "pending" || left <= 0 || waiters.isStopped || visit.signal().aborted) return proposal;
    await waiters.wait(id, left, visit.signal());
    const isTokenGone = await store.read((db) => isRevoked(db, visit.caller.name));
    if (isTokenGone) throw problem("unauthorized", "The token is revoked.");
  }
}
