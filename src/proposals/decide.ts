import type { Proposal } from "../schema/proposals.js";
import { type Problem, problem } from "../util/errors.js";
import { proposalFor } from "./access.js";
import { applyResult } from "./evaluation.js";
import { type Act, actOn, shownProposal } from "./reevaluate.js";
import { dataFrom, type RequestContext, urgently } from "./service.js";
import type { ProposalHead, ShownProposal } from "./store/proposals.js";
import type { ReviewerInput } from "./submission.js";

/** The proposal as it now stands. A refusal is returned and not thrown, since its new judgement is committed too. */
export interface Decided {
  proposal: ShownProposal;
  refusal?: Problem;
}

const STALE = "What you were shown has changed. Review the proposal as it now stands, and send its review_hash.";

function decisionBy({ caller }: RequestContext, reason: string | null): Proposal["decision"] {
  return { by: caller.name, reason, at: new Date().toISOString() };
}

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

type DecidingStep = "read_approval" | "read_rejection";

async function reviewerInputOn(context: RequestContext, id: string, step: DecidingStep, body: Uint8Array) {
  const found = await proposalFor(context, id);
  if (context.caller.role !== "reviewer")
    throw problem("forbidden", "Only a reviewer can approve or reject a proposal.");
  const task = { step, body, settings: context.service.settings, format: "json" } as const;
  return { found, ...(await dataFrom<ReviewerInput>(context, task)) };
}

const closing =
  (context: RequestContext, status: "rejected" | "withdrawn", reason: string | null): Act =>
  async () => ({ status, review_hash: null, decision: JSON.stringify(decisionBy(context, reason)) });

export async function approve(context: RequestContext, id: string, body: Uint8Array): Promise<Decided> {
  const { found, reason, reviewHash } = await reviewerInputOn(context, id, "read_approval", body);
  return decide(urgently(context), found, async (evaluation, db) =>
    evaluation.judgement.reviewHash === reviewHash
      ? applyResult(db, context.service, found, evaluation, decisionBy(context, reason))
      : undefined,
  );
}

export async function reject(context: RequestContext, id: string, body: Uint8Array): Promise<Decided> {
  const { found, reason } = await reviewerInputOn(context, id, "read_rejection", body);
  return decide(urgently(context), found, closing(context, "rejected", reason));
}

export async function withdraw(context: RequestContext, id: string): Promise<Decided> {
  const found = await proposalFor(context, id);
  if (found.author !== context.caller.name) throw problem("forbidden", "Only its author can withdraw a proposal.");
  return decide(context, found, closing(context, "withdrawn", null));
}
