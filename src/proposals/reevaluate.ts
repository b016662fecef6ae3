import { setTimeout as sleep } from "node:timers/promises";
import { twinHeadline } from "../report/render/headline.js";
import { PatchgateError, problem } from "../util/errors.js";
import { inTurn, proposalFor, writeTo } from "./access.js";
import { columnsOf, currentInput, dossierOf, type Hearing, hear, withHearing } from "./evaluation.js";
import { SHOWN_COLUMNS, type ShownProposal } from "./json.js";
import { type Desk, type DeskVisit, ownVisit } from "./service.js";
import {
  findProposal,
  listStale,
  type ProposalHead,
  type ProposalWith,
  readProposal,
  setSuspension,
  updateProposal,
} from "./store/proposals.js";
import type { Db, ProposalRow } from "./store/tables.js";
import { isRevoked } from "./store/tokens.js";
import { findWorkflow, nextAndApprovedAfter } from "./store/workflows.js";

// A pending proposal is judged again whenever what it was judged by has moved. That alone never applies it. If the
// operator's rules then refuse it, it is *suspended*: it reads as refused, and goes on being judged again.

type Changes = Partial<ProposalRow>;

/** Acts on a proposal that is still pending by this hearing, and gives what that changes in it. */
export type Act = (hearing: Hearing, db: Db) => Promise<Changes | undefined>;

interface Amendment {
  changes: Changes;
  /** The revision at which the rules refuse it. */
  suspendedAt?: number;
  /** A caller has decided it. */
  isDecided?: boolean;
}

const isOpen = ({ status, is_stale }: ProposalHead) => status === "pending" || is_stale === 1;

/** Under the workflow's lock: changes the proposal, unless someone has decided it meanwhile. */
async function amend(visit: DeskVisit, db: Db, id: string, amendmentOf: (was: ProposalHead) => Promise<Amendment>) {
  const was = await findProposal(db, id);
  if (!was || !isOpen(was)) return undefined;
  const { changes, suspendedAt = null, isDecided } = await amendmentOf(was);
  await updateProposal(db, id, changes);
  if (suspendedAt !== null || was.status === "refused") await setSuspension(db, id, suspendedAt);
  // Read before the commit, so that nothing can fail after it.
  const decided = isDecided ? await readProposal(db, id, SHOWN_COLUMNS, visit.reserve) : undefined;
  return { newStatus: changes.status === was.status ? undefined : changes.status, decided };
}

/**
 * The revision, since the proposal was last judged, that is just what its change would have made. A twin that adds a
 * node, say, leaves a patch that no longer applies.
 */
async function twinRevisionOf(visit: DeskVisit, proposal: ProposalWith<"change">): Promise<number | undefined> {
  const { desk } = visit;
  const { workflow, change, judged_revision } = proposal;
  const candidates = await visit.read((db) => nextAndApprovedAfter(db, workflow, judged_revision ?? 0));
  for (const { revision, hash } of candidates) {
    const before = revision - 1 || null;
    const revisions = { current: before, approved: before, base: before };
    const dossier = await visit.read(async (db) =>
      dossierOf(desk, db, await findWorkflow(db, workflow), change, revisions),
    );
    const { judgement } = await hear(visit, { head: undefined, revisions, dossier });
    if (judgement.summary.hashes?.result === hash) return revision;
  }
  return undefined;
}

const endedAs = (status: "unchanged" | "refused", headline: string): Changes => ({
  status,
  review_hash: null,
  headline: JSON.stringify(headline),
});

async function amendmentBy(hearing: Hearing, was: ProposalHead, rules: string, act: () => ReturnType<Act> | undefined) {
  const judged = columnsOf(hearing, rules);
  if (hearing.judgement.isBeyondCeiling) return { changes: judged, suspendedAt: hearing.revisions.current ?? 0 };
  if (judged.status !== "pending") return { changes: judged };
  // The reports can be large, and writing them takes several times their size in memory.
  const isAsStored = !was.is_stale && was.review_hash === judged.review_hash;
  const decision = await act();
  return {
    changes: { ...(isAsStored ? { status: judged.status } : judged), ...decision },
    isDecided: Boolean(decision),
  };
}

const mayHaveTwin = ({ judgement: { status } }: Hearing) => status === "conflict" || status === "refused";

async function judgeAndAmend(visit: DeskVisit, proposal: ProposalWith<"change">, act?: Act): ReturnType<typeof amend> {
  const { desk } = visit;
  const { id, workflow, change, base_revision } = proposal;
  const matter = { workflow, change, baseUnder: () => base_revision };
  const early = await hear(visit, await visit.read((db) => currentInput(desk, db, matter)));
  const twin = mayHaveTwin(early) && (await twinRevisionOf(visit, proposal));
  if (twin) {
    const changes = { ...endedAs("unchanged", twinHeadline(twin)), reasons: "[]" };
    return writeTo(visit, matter, (db) => amend(visit, db, id, async () => ({ changes })));
  }
  const amended = await withHearing(visit, matter, early, async (hearing, db) => {
    // What another copy has just applied may be its twin, and looking for that is too slow to do under the lock.
    if (mayHaveTwin(hearing) && !mayHaveTwin(early)) return "again";
    return amend(visit, db, id, (was) => amendmentBy(hearing, was, desk.rules, () => act?.(hearing, db)));
  });
  return amended === "again" ? judgeAndAmend(visit, proposal, act) : amended;
}

/** What can no longer be judged within the limits is refused. Otherwise it could be neither read nor rejected. */
async function suspendIfTooLarge(visit: DeskVisit, { id, workflow }: ProposalWith<never>, error: unknown) {
  if (!(error instanceof PatchgateError) || error.problem.code !== "too_large") throw error;
  return writeTo(visit, { workflow }, (db) =>
    amend(visit, db, id, async () => ({
      changes: endedAs("refused", error.problem.detail),
      suspendedAt: (await findWorkflow(db, workflow))?.revision ?? 0,
    })),
  );
}

/** Judges a proposal again, and in the same transaction acts on it if it is pending. Gives it if that decided it. */
async function rejudge(visit: DeskVisit, id: string, act?: Act): Promise<ShownProposal | undefined> {
  const { desk } = visit;
  const proposal = await visit.read((db) => readProposal(db, id, ["change"]));
  const amended = await judgeAndAmend(visit, proposal, act).catch((error) => suspendIfTooLarge(visit, proposal, error));
  if (amended?.newStatus) desk.onStatus(amended.newStatus);
  if (amended?.newStatus === "applied") desk.onRevision(proposal.workflow);
  return amended?.decided;
}

/** Acts on a proposal if it is pending, with a judgement that is current. Gives it if that decided it. */
export async function actOn(visit: DeskVisit, found: ProposalHead, act: Act): Promise<ShownProposal | undefined> {
  if (!isOpen(found)) return undefined;
  // Whoever has the workflow's turn may be far back in the workers' queue. The lock keeps order without it.
  if (visit.client.isUrgent) return rejudge(visit, found.id, act);
  return inTurn(visit, found.workflow, async () =>
    isOpen(await proposalFor(visit, found.id)) ? rejudge(visit, found.id, act) : undefined,
  );
}

/** However many ask at once, the first in line does it for all. */
const rejudgeIfStale = (visit: DeskVisit, { id, workflow }: Pick<ProposalHead, "id" | "workflow">) =>
  inTurn(visit, workflow, async () => {
    if ((await proposalFor(visit, id)).is_stale) await rejudge(visit, id);
  });

/** The proposal, judged again if it was stale. */
export async function refreshed(visit: DeskVisit, id: string): Promise<ProposalHead> {
  const proposal = await proposalFor(visit, id);
  if (!proposal.is_stale) return proposal;
  await rejudgeIfStale(visit, proposal);
  return proposalFor(visit, id);
}

/** Only for an id that the caller is known to see. */
export const shownProposal = ({ read, reserve }: DeskVisit, id: string): Promise<ShownProposal> =>
  read((db) => readProposal(db, id, SHOWN_COLUMNS, reserve));

/** The proposal, once it is no longer pending, the seconds are up or the service is stopping. */
export async function awaitProposal(visit: DeskVisit, id: string, seconds = 0): Promise<ShownProposal> {
  const { waiters } = visit.desk;
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    const { status } = await refreshed(visit, id);
    const left = deadline - Date.now();
    if (status !== "pending" || left <= 0 || waiters.isStopped || visit.client.ended().aborted) break;
    await waiters.wait(id, left, visit.client.ended());
    const isTokenGone = await visit.read((db) => isRevoked(db, visit.caller.name));
    if (isTokenGone) throw problem("unauthorized", "The token is revoked.");
  }
  return shownProposal(visit, id);
}

/**
 * Judges again each stale proposal of these workflows, or of all. It runs after each revision and each start, and
 * again before a list or a count is read: another copy may have made the revision, or this one may not have caught up.
 */
export async function sweep({ desk, read }: DeskVisit, workflows: string[] | null): Promise<void> {
  const stale = await read((db) => listStale(db, workflows));
  for (const proposal of stale) {
    if (desk.waiters.isStopped) return;
    // One at a time for the whole copy, so that it needs no place in the queue and yet cannot crowd it.
    await desk.turns
      .take("sweep", () => rejudgeIfStale(ownVisit(desk, "sweep"), proposal))
      .catch((error) => {
        if (error instanceof PatchgateError && error.problem.code === "busy") throw error;
        // One damaged workflow must not hide the others.
        desk.onError(error);
      });
  }
}

/** Milliseconds for which revisions gather. A sweep for each would take much of a busy store's time. */
const GATHERING = 100;

/** Sweeps the workflows that this copy has moved, soon after, with no request waiting for it. */
export class Sweeper {
  readonly #moved = new Set<string>();
  #isRunning = false;

  afterRevision(desk: Desk, workflow: string): void {
    this.#moved.add(workflow);
    if (!this.#isRunning) void this.#run(desk);
  }

  async #run(desk: Desk): Promise<void> {
    this.#isRunning = true;
    while (this.#moved.size > 0) {
      await sleep(GATHERING);
      if (desk.waiters.isStopped) break;
      const workflows = [...this.#moved];
      this.#moved.clear();
      await sweep(ownVisit(desk, "sweep"), workflows).catch(desk.onError);
    }
    this.#isRunning = false;
  }
}
