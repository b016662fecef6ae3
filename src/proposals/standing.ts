import type { ProposalStatus } from "../schema/orders.js";
import { findProposal, type ProposalHead, readProposal, updateProposal } from "../store/proposals.js";
import type { Db, ProposalRow } from "../store/tables.js";
import { isRevoked } from "../store/tokens.js";
import { PatchgateError, problem } from "../support/problem.js";
import { proposalFor } from "./access.js";
import type { Desk, DeskVisit } from "./desk.js";
import { columnsOf, type Hearing, withHearing } from "./hearing.js";
import { SHOWN_COLUMNS, type ShownProposal } from "./proposal-json.js";

// A pending proposal is judged again whenever what it was judged by has moved. That alone never applies it.

/** Acts on a proposal that is still pending by this hearing, and gives what that changes in it. */
export type Act = (hearing: Hearing, db: Db) => Promise<Partial<ProposalRow> | undefined>;

const isStale = ({ rules }: Desk, proposal: ProposalHead): boolean =>
  proposal.status === "pending" && (proposal.rules !== rules || proposal.judged_revision !== proposal.current_revision);

/** Under the workflow's lock: changes the proposal and gives its new status, unless someone has decided it meanwhile. */
async function amend(
  db: Db,
  id: string,
  changesTo: (proposal: ProposalHead) => Promise<Partial<ProposalRow>>,
): Promise<ProposalStatus | undefined> {
  const proposal = await findProposal(db, id);
  if (proposal?.status !== "pending") return undefined;
  const changes = await changesTo(proposal);
  await updateProposal(db, id, changes);
  return changes.status;
}

/** Judges a pending proposal again, and in the same transaction acts on it if it is pending still. */
async function rejudge(visit: DeskVisit, id: string, act?: Act): Promise<void> {
  const { desk } = visit;
  const { workflow, change, base_revision } = await desk.store.read((db) => readProposal(db, id, ["change"]));
  const status = await withHearing(visit, { workflow, change, baseUnder: () => base_revision }, (hearing, db) =>
    amend(db, id, async (proposal) => {
      const judged = columnsOf(hearing, desk.rules);
      if (judged.status !== "pending") return judged;
      // The reports can be large, and writing them takes several times their size in memory.
      const isAsStored = !isStale(desk, proposal) && proposal.review_hash === judged.review_hash;
      return { ...(isAsStored ? { status: judged.status } : judged), ...(await act?.(hearing, db)) };
    }),
  ).catch((error) => {
    if (!(error instanceof PatchgateError) || error.problem.code !== "too_large") throw error;
    // What can no longer be judged is refused. Otherwise it could be neither read nor rejected.
    const refusal = { status: "refused", review_hash: null, headline: JSON.stringify(error.problem.detail) } as const;
    return desk.store.write(`workflow ${workflow}`, (db) => amend(db, id, async () => refusal));
  });
  if (status && status !== "pending") desk.onStatus(status);
}

/** Acts on a proposal if it is pending, with a judgement that is current. */
export async function actOn(visit: DeskVisit, { id, workflow, status }: ProposalHead, act: Act): Promise<void> {
  if (status !== "pending") return;
  await visit.desk.turns.take(workflow, async () => {
    if ((await proposalFor(visit, id)).status === "pending") await rejudge(visit, id, act);
  });
}

/** The proposal, judged again if it was stale. However many ask at once, the first in line does it for all. */
export async function refreshed(visit: DeskVisit, id: string): Promise<ProposalHead> {
  const { desk } = visit;
  const proposal = await proposalFor(visit, id);
  if (!isStale(desk, proposal)) return proposal;
  await desk.turns.take(proposal.workflow, async () => {
    if (isStale(desk, await proposalFor(visit, id))) await rejudge(visit, id);
  });
  return proposalFor(visit, id);
}

/** Only for an id that the caller is known to see. */
export const shownProposal = ({ desk, reserve }: DeskVisit, id: string): Promise<ShownProposal> =>
  desk.store.read((db) => readProposal(db, id, SHOWN_COLUMNS, reserve));

/** The proposal, once it is no longer pending, the seconds are up or the service is stopping. */
export async function awaitProposal(visit: DeskVisit, id: string, seconds = 0): Promise<ShownProposal> {
  const { store, waiters } = visit.desk;
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    const { status } = await refreshed(visit, id);
    const left = deadline - Date.now();
    if (status !== "pending" || left <= 0 || waiters.isStopped || visit.signal().aborted) break;
    await waiters.wait(id, left, visit.signal());
    const isTokenGone = await store.read((db) => isRevoked(db, visit.caller.name));
    if (isTokenGone) throw problem("unauthorized", "The token is revoked.");
  }
  return shownProposal(visit, id);
}
