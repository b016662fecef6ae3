import { useQuery } from "@tanstack/preact-query";
import type { Proposal } from "../../schema/proposals.js";
import { type RenderedReport, reportIn } from "../parts/report.js";
import { ask, askForText, proposalRoute, REFRESH_MS, RequestFailure } from "../service/api.js";

/** A proposal, with reports that are all of one judgement. */
export interface ShownReview {
  proposal: Proposal;
  report: RenderedReport;
  /** Only if something was applied after the last approval. */
  sinceApproved?: RenderedReport;
}

const MOST_ATTEMPTS = 4;

export const isSameReview = (one: Proposal, other: Proposal): boolean =>
  one.status === other.status && one.review_hash === other.review_hash;

async function reportsOf(proposal: Proposal, signal: AbortSignal): Promise<ShownReview> {
  const load = async (query: string) =>
    reportIn(await askForText(proposalRoute(proposal.id, `/report?format=html${query}`), "html", { signal }));
  const report = await load("");
  const hasMore = report.revision !== proposal.approved_revision && proposal.report.hashes.result !== null;
  return { proposal, report, sinceApproved: hasMore ? await load("&since=approved") : undefined };
}

/** The workflow can move between two requests, and back again. So each report says which review it shows. */
async function loadReview(id: string, last: ShownReview | undefined, signal: AbortSignal): Promise<ShownReview> {
  for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    const proposal = await ask<Proposal>(proposalRoute(id), { signal });
    if (last && isSameReview(last.proposal, proposal)) return last;
    const review = await reportsOf(proposal, signal);
    const { report, sinceApproved = report } = review;
    if ([report, sinceApproved].every(({ reviewHash }) => reviewHash === proposal.review_hash)) return review;
  }
  throw new RequestFailure("Its workflow keeps changing faster than the review can be read.");
}

export function useReview(id: string) {
  return useQuery({
    queryKey: ["review", id],
    queryFn: ({ client, queryKey, signal }) => loadReview(id, client.getQueryData<ShownReview>(queryKey), signal),
    refetchInterval: ({ state }) => state.data?.proposal.status === "pending" && REFRESH_MS,
    structuralSharing: false,
    gcTime: 0,
  });
}
