import type { Proposal } from "../schema/proposals.js";
import { type Problem, problem } from "../util/errors.js";
import { proposalFor } from "./access.js";
import { applyResult } from "./evaluation.js";
import type { ShownProposal } from "./json.js";
import { type Act, actOn, shownProposal } from "./reevaluate.js";
import { type DeskVisit, dataFrom, urgently } from "./service.js";
import type { ProposalHead } from "./store/proposals.js";
import type { ReviewerInput } from "./tasks.js";

/** The proposal as it now stands. A refusal is returned and not thrown, since its new judgement is committed too. */
export interface Decided {
  proposal: ShownProposal;
  refusal?: Problem;
}

const STALE = "What you were shown has changed. Review the proposal as it now stands, and send its review_hash.";

const decisionBy = ({ caller }: DeskVisit, reason: string | null): Proposal["decision"] => ({
  by: caller.name,
  reason,
  at: new Date().toISOString(),
});

async function decide(visit: DeskVisit, found: ProposalHead, act: Act): Promise<Decided> {
  const decided = await actOn(visit, found, act);
  if (decided) return { proposal: decided };
  const proposal = await shownProposal(visit, found.id);
  const { problem: refusal } =
    proposal.status === "pending"
      ? problem("stale_review", STALE)
      : problem("already_decided", `The proposal is no longer pending: its status is ${proposal.status}.`);
  return { proposal, refusal };
}

async function reviewerInputOn(
  visit: DeskVisit,
  id: string,
  step: "read_approval" | "read_rejection",
  body: Uint8Array,
) {
  const found = await proposalFor(visit, id);
  if (visit.caller.role !== "reviewer") throw problem("forbidden", "Only a reviewer can approve or reject a proposal.");
  return {
    found,
    ...(await dataFrom<ReviewerInput>(visit, { step, body, settings: visit.desk.settings, format: "json" })),
  };
}

const closing =
  (visit: DeskVisit, status: "rejected" | "withdrawn", reason: string | null): Act =>
  async () => ({ status, review_hash: null, decision: JSON.stringify(decisionBy(visit, reason)) });

export async function approve(visit: DeskVisit, id: string, body: Uint8Array): Promise<Decided> {
  const { found, reason, reviewHash } = await reviewerInputOn(visit, id, "read_approval", body);
  return decide(urgently(visit), found, async (hearing, db) =>
    hearing.judgement.reviewHash === reviewHash
      ? applyResult(db, visit.desk, found, hearing, decisionBy(visit, reason))
      : undefined,
  );
}

export async function reject(visit: DeskVisit, id: string, body: Uint8Array): Promise<Decided> {
  const { found, reason } = await reviewerInputOn(visit, id, "read_rejection", body);
  return decide(urgently(visit), found, closing(visit, "rejected", reason));
}

export async function withdraw(visit: DeskVisit, id: string): Promise<Decided> {
  const found = await proposalFor(visit, id);
  if (found.author !== visit.caller.name) throw problem("forbidden", "Only its author can withdraw a proposal.");
  return decide(visit, found, closing(visit, "withdrawn", null));
}
