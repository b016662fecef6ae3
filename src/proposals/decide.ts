import type { ProposalDecision } from "../schema/proposals.js";
import { type Problem, problem } from "../util/errors.js";
import { showAll } from "../util/text.js";
import { maySee, proposalFor, visibleAmong, writeTo } from "./access.js";
import { applyResult, type Evaluation } from "./evaluation.js";
import { closedEvent } from "./events.js";
import { type Act, actOn, shownProposal, sweep } from "./reevaluate.js";
import { dataFrom, type RequestContext, urgently } from "./service.js";
import { addEvents } from "./store/events.js";
import { addObjections, liftObjections, objectToRevisions } from "./store/objections.js";
import { type ProposalHead, pendingOf, rollbackIn, type ShownProposal, updateProposals } from "./store/proposals.js";
import type { Db } from "./store/tables.js";
import { listReviewers } from "./store/tokens.js";
import type { BulkInput, ReviewerInput } from "./submission.js";
import type { ReaderStep } from "./tasks.js";

/** The proposal as it now stands. A refusal is returned and not thrown, since its new judgement is committed too. */
export interface Decided {
  proposal: ShownProposal;
  refusal?: Problem;
}

const STALE = "What you were shown has changed. Review the proposal as it now stands, and send its review_hash.";

export const decisionBy = ({ caller }: RequestContext, reason: string | null): ProposalDecision => ({
  by: caller.name,
  reason,
  at: new Date().toISOString(),
});

async function decide(context: RequestContext, found: ProposalHead, act: Act): Promise<Decided> {
  const decided = await actOn(context, found, act);
  if (decided) return { proposal: decided };
  const proposal = await shownProposal(context, found.id);
  const { problem: refusal } =
    proposal.status === "pending"
      ? problem("stale_review", STALE)
      : problem("already_decided", `The proposal is no longer pending: its status is ${proposal.status}.`);
  return { proposal, refusal };
}

/** Reads the body of a request that is only for reviewers. */
export async function reviewerInput<Input>(
  context: RequestContext,
  step: ReaderStep,
  body: Uint8Array,
): Promise<Input> {
  if (context.caller.role !== "reviewer") {
    throw problem("forbidden", "Only a reviewer can approve or reject a proposal, or set a workflow's state.");
  }
  return dataFrom<Input>(context, { step, body, settings: context.service.settings, format: "json" });
}

const closedBy = (status: "rejected" | "withdrawn", decision: ProposalDecision) => ({
  status,
  review_hash: null,
  decision: JSON.stringify(decision),
});

const closing =
  (context: RequestContext, status: "rejected" | "withdrawn", reason: string | null): Act =>
  async (proposal, _evaluation, db) => {
    const decision = decisionBy(context, reason);
    if (status === "rejected") await addObjections(db, [proposal], decision);
    return { changes: closedBy(status, decision), event: closedEvent(proposal, status, decision) };
  };

const OWN = "This is your own proposal, and it widens the workflow or carries a risk.";

/** A second pair of eyes. One who is alone is not stopped, or the workflow could never change. */
async function refuseOwnProposal(context: RequestContext, db: Db, proposal: ProposalHead, { judgement }: Evaluation) {
  const { service, caller } = context;
  if (proposal.author !== caller.name || judgement.reasons === "[]" || service.settings.selfApproval) return;
  const reviewers = [...service.reviewersOutsideStore, ...(await listReviewers(db))];
  const others = reviewers.filter((each) => each.name !== caller.name && maySee(each, proposal.workflow));
  if (others.length === 0) return;
  const names = showAll(others.map(({ name }) => name));
  throw problem("own_proposal", `${OWN} Ask another reviewer to approve it. Who can: ${names}.`);
}

export async function approve(context: RequestContext, id: string, body: Uint8Array): Promise<Decided> {
  const found = await proposalFor(context, id);
  const { reason, reviewHash } = await reviewerInput<ReviewerInput>(context, "read_approval", body);
  return decide(urgently(context), found, async (proposal, evaluation, db) => {
    await refuseOwnProposal(context, db, found, evaluation);
    if (evaluation.judgement.reviewHash !== reviewHash) return undefined;
    const decision = decisionBy(context, reason);
    const rollbackTo = rollbackIn(proposal.change);
    const next = (evaluation.revisions.current ?? 0) + 1;
    if (rollbackTo) await objectToRevisions(db, proposal.workflow, { after: rollbackTo, before: next }, decision);
    // Second, since a rollback may undo a revision whose result is the very one that it brings back.
    await liftObjections(db, proposal);
    return applyResult(db, context.service, proposal, evaluation, decision);
  });
}

export async function reject(context: RequestContext, id: string, body: Uint8Array): Promise<Decided> {
  const found = await proposalFor(context, id);
  const { reason } = await reviewerInput<ReviewerInput>(context, "read_rejection", body);
  return decide(urgently(context), found, closing(context, "rejected", reason));
}

/** Rejects all that an author has pending where the caller can see it, in one transaction. Gives the count. */
export async function rejectAll(context: RequestContext, body: Uint8Array): Promise<number> {
  const { author, workflow, reason } = await reviewerInput<BulkInput>(context, "read_bulk_rejection", body);
  const visible = visibleAmong(context, workflow);
  // One that another proposal has made needless must not be taken for unwanted.
  await sweep(context, visible);
  const workflows = (await context.read((db) => pendingOf(db, author, visible))).map((each) => each.workflow);
  if (workflows.length === 0) return 0;
  const rejected = await writeTo(urgently(context), { workflow: workflows }, async (db) => {
    const proposals = await pendingOf(db, author, workflows);
    if (proposals.length === 0) return 0;
    const decision = decisionBy(context, reason);
    await updateProposals(
      db,
      proposals.map(({ id }) => id),
      closedBy("rejected", decision),
    );
    await addObjections(db, proposals, decision);
    await addEvents(
      db,
      proposals.map((proposal) => closedEvent(proposal, "rejected", decision)),
    );
    return proposals.length;
  });
  context.service.onStatus("rejected", rejected);
  return rejected;
}

export async function withdraw(context: RequestContext, id: string): Promise<Decided> {
  const found = await proposalFor(context, id);
  if (found.author !== context.caller.name) throw problem("forbidden", "Only its author can withdraw a proposal.");
  return decide(context, found, closing(context, "withdrawn", null));
}
