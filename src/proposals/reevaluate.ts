// A pending proposal is judged again whenever its workflow or the operator's rules have moved. That alone never applies
// it. If the rules then refuse it, it is suspended: it reads as refused, and goes on being judged again.

import { setTimeout as sleep } from "node:timers/promises";
import { twinHeadline } from "../report/render/headline.js";
import { PatchgateError } from "../util/errors.js";
import { checkToken, oneAtATime, proposalFor, writeTo } from "./access.js";
import {
  baselinesOf,
  columnsOf,
  currentInput,
  type Evaluation,
  evaluate,
  type Outcome,
  withEvaluation,
} from "./evaluation.js";
import { heldEvent } from "./events.js";
import { backgroundContext, type ProposalService, type RequestContext } from "./service.js";
import { addEvents, type NewEvent } from "./store/events.js";
import {
  findProposal,
  listStale,
  type ProposalHead,
  type ProposalWith,
  readProposal,
  SHOWN_COLUMNS,
  type ShownProposal,
  setSuspension,
  updateProposals,
} from "./store/proposals.js";
import type { Db, ProposalRow } from "./store/tables.js";
import { findWorkflow, nextAndApprovedAfter } from "./store/workflows.js";

type Changes = Partial<ProposalRow>;

/** Acts on a proposal that this evaluation still finds pending, and gives how it ends, if it does. */
export type Act = (proposal: ProposalWith<"change">, evaluation: Evaluation, db: Db) => Promise<Outcome | undefined>;

interface Amendment {
  changes: Changes;
  /** The revision at which the rules refuse it. */
  suspendedAt?: number;
  /** Only if a caller has decided it. */
  event?: NewEvent;
}

const isOpen = ({ status, is_stale }: ProposalHead) => status === "pending" || is_stale === 1;

/** Under the workflow's lock: changes the proposal, unless someone has decided it meanwhile. */
async function amend(context: RequestContext, db: Db, id: string, amending: (was: ProposalHead) => Promise<Amendment>) {
  const was = await findProposal(db, id);
  if (!was || !isOpen(was)) return undefined;
  const { changes, suspendedAt = null, event } = await amending(was);
  await updateProposals(db, [id], changes);
  if (suspendedAt !== null || was.status === "refused") await setSuspension(db, id, suspendedAt);
  // Read before the commit, so that nothing can fail after it.
  const decided = event && (await readProposal(db, id, SHOWN_COLUMNS, context.reserve));
  const newStatus = changes.status === was.status ? undefined : changes.status;
  await addEvents(db, event ? [event] : newStatus === "pending" ? [heldEvent({ ...was, ...changes })] : []);
  return { newStatus, decided };
}

/**
 * Someone else may have proposed the same change, and had it applied. This finds that revision. Without it, a patch
 * that adds a node would only be refused, since the node now exists.
 */
async function twinRevisionOf(context: RequestContext, proposal: ProposalWith<"change">): Promise<number | undefined> {
  const { service } = context;
  const { workflow, judged_revision } = proposal;
  const candidates = await context.read((db) => nextAndApprovedAfter(db, workflow, judged_revision ?? 0));
  for (const { revision, hash } of candidates) {
    const before = revision - 1 || null;
    const revisions = { current: before, approved: before, base: before };
    const baselines = await context.read(async (db) =>
      baselinesOf(service, db, await findWorkflow(db, workflow), proposal, revisions),
    );
    const { judgement } = await evaluate(context, { head: undefined, revisions, baselines });
    if (judgement.summary.hashes?.result === hash) return revision;
  }
  return undefined;
}

function endedAs(status: "unchanged" | "refused", headline: string): Changes {
  return { status, review_hash: null, headline: JSON.stringify(headline) };
}

async function amendmentBy(
  evaluation: Evaluation,
  was: ProposalHead,
  rules: string,
  act?: (judged: Changes) => ReturnType<Act>,
): Promise<Amendment> {
  const judged = columnsOf(evaluation, rules, was.hold);
  if (evaluation.judgement.isBeyondCeiling) return { changes: judged, suspendedAt: evaluation.revisions.current ?? 0 };
  if (judged.status !== "pending") return { changes: judged };
  // The reports can be large, and writing them takes several times their size in memory.
  const isAsStored = !was.is_stale && was.review_hash === judged.review_hash;
  const outcome = await act?.(judged);
  return {
    changes: { ...(isAsStored ? { status: judged.status } : judged), ...outcome?.changes },
    event: outcome?.event,
  };
}

const mayHaveTwin = ({ judgement: { status } }: Evaluation) => status === "conflict" || status === "refused";

async function judgeAndAmend(
  context: RequestContext,
  proposal: ProposalWith<"change">,
  act?: Act,
): ReturnType<typeof amend> {
  const { service } = context;
  const { id, workflow, change, base_revision } = proposal;
  const proposed = { workflow, change, baseUnder: () => base_revision };
  const early = await evaluate(context, await context.read((db) => currentInput(service, db, proposed)));
  const twin = mayHaveTwin(early) && (await twinRevisionOf(context, proposal));
  if (twin) {
    const changes = { ...endedAs("unchanged", twinHeadline(twin)), reasons: "[]" };
    return writeTo(context, proposed, (db) => amend(context, db, id, async () => ({ changes })));
  }
  const amended = await withEvaluation(context, proposed, early, async (evaluation, db) => {
    // What another replica has just applied may be its twin, and looking for that is too slow to do under the lock.
    if (mayHaveTwin(evaluation) && !mayHaveTwin(early)) return "again";
    return amend(context, db, id, (was) =>
      amendmentBy(evaluation, was, service.rules, act && ((judged) => act({ ...proposal, ...judged }, evaluation, db))),
    );
  });
  return amended === "again" ? judgeAndAmend(context, proposal, act) : amended;
}

/** What can no longer be judged within the limits is refused. Otherwise it could be neither read nor rejected. */
async function suspendIfTooLarge(context: RequestContext, { id, workflow }: ProposalWith<never>, error: unknown) {
  if (!(error instanceof PatchgateError) || error.problem.code !== "too_large") throw error;
  return writeTo(context, { workflow }, (db) =>
    amend(context, db, id, async () => ({
      changes: endedAs("refused", error.problem.detail),
      suspendedAt: (await findWorkflow(db, workflow))?.revision ?? 0,
    })),
  );
}

/** Judges a proposal again, and in the same transaction acts on it if it is pending. Gives it if that decided it. */
async function rejudge(context: RequestContext, id: string, act?: Act): Promise<ShownProposal | undefined> {
  const { service } = context;
  const proposal = await context.read((db) => readProposal(db, id, ["change"]));
  const amended = await judgeAndAmend(context, proposal, act).catch((error) =>
    suspendIfTooLarge(context, proposal, error),
  );
  if (amended?.newStatus) service.onStatus(amended.newStatus);
  if (amended?.newStatus === "applied") service.onRevision(proposal.workflow);
  return amended?.decided;
}

/** Acts on a proposal if it is pending, with a judgement that is current. Gives it if that decided it. */
export async function actOn(context: RequestContext, found: ProposalHead, act: Act) {
  if (!isOpen(found)) return undefined;
  // Whoever has the workflow's turn may be far back in the workers' queue. The lock keeps order without it.
  if (context.client.isUrgent) return rejudge(context, found.id, act);
  return oneAtATime(context, found.workflow, async () =>
    isOpen(await proposalFor(context, found.id)) ? rejudge(context, found.id, act) : undefined,
  );
}

/** However many ask at once, the first in line does it for all. */
const rejudgeIfStale = (context: RequestContext, { id, workflow }: Pick<ProposalHead, "id" | "workflow">) =>
  oneAtATime(context, workflow, async () => {
    if ((await proposalFor(context, id)).is_stale) await rejudge(context, id);
  });

/** The proposal, judged again if it was stale. */
export async function refreshed(context: RequestContext, id: string): Promise<ProposalHead> {
  const proposal = await proposalFor(context, id);
  if (!proposal.is_stale) return proposal;
  await rejudgeIfStale(context, proposal);
  return proposalFor(context, id);
}

/** Only for an id that the caller is known to see. */
export const shownProposal = ({ read, reserve }: RequestContext, id: string): Promise<ShownProposal> =>
  read((db) => readProposal(db, id, SHOWN_COLUMNS, reserve));

/** The proposal, once it is no longer pending, the seconds are up or the service is stopping. */
export async function awaitProposal(context: RequestContext, id: string, seconds = 0): Promise<ShownProposal> {
  const { waiters } = context.service;
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    const { status } = await refreshed(context, id);
    const left = deadline - Date.now();
    if (status !== "pending" || left <= 0 || waiters.isStopped || context.client.ended().aborted) break;
    await waiters.wait(id, left, context.client.ended());
    await context.read((db) => checkToken(db, context.caller));
  }
  return shownProposal(context, id);
}

/**
 * Judges again each stale proposal of these workflows, or of all. It runs after each revision and each start, and again
 * before a list or a count is read: another replica may have made the revision, or this one may not have caught up.
 */
export async function sweep({ service, read }: RequestContext, workflows: string[] | null): Promise<void> {
  const stale = await read((db) => listStale(db, workflows));
  for (const proposal of stale) {
    if (service.waiters.isStopped) return;
    // One at a time for the whole replica, so that it needs no place in the queue and yet cannot crowd it.
    await service.mutex
      .run("sweep", () => rejudgeIfStale(backgroundContext(service, "sweep"), proposal))
      .catch((error) => {
        if (error instanceof PatchgateError && error.problem.code === "busy") throw error;
        // One damaged workflow must not hide the others.
        service.onError(error);
      });
  }
}

/** Milliseconds for which revisions gather. A sweep for each would take much of a busy store's time. */
const GATHERING = 100;

/** Sweeps the workflows that this replica has moved, soon after, with no request waiting for it. */
export class Sweeper {
  readonly #moved = new Set<string>();
  #isRunning = false;

  afterRevision(service: ProposalService, workflow: string): void {
    this.#moved.add(workflow);
    if (!this.#isRunning) void this.#run(service);
  }

  async #run(service: ProposalService): Promise<void> {
    this.#isRunning = true;
    while (this.#moved.size > 0) {
      await sleep(GATHERING);
      if (service.waiters.isStopped) break;
      const workflows = [...this.#moved];
      this.#moved.clear();
      await sweep(backgroundContext(service, "sweep"), workflows).catch(service.onError);
    }
    this.#isRunning = false;
  }
}
