import { skipToken, useQuery } from "@tanstack/preact-query";
import type { Proposal } from "../../schema/proposals.js";
import { type RenderedReport, reportIn } from "../parts/report.js";
import { ask, askForText, proposalRoute, REFRESH_MS, RequestFailure } from "../service/api.js";
import { revisionsBetween } from "../workflows/history.js";

/** A proposal, with the report of that very judgement. */
export interface ShownReview {
  proposal: Proposal;
  report: RenderedReport;
}

const MOST_ATTEMPTS = 4;

const loadReport = async (id: string, query: string, signal: AbortSignal) =>
  reportIn(await askForText(proposalRoute(id, `/report?format=html${query}`), "html", { signal }));

/** The workflow can move between two requests, and back again. So each report says which review it shows. */
async function loadReview(id: string, last: ShownReview | undefined, signal: AbortSignal): Promise<ShownReview> {
  for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    const proposal = await ask<Proposal>(proposalRoute(id), { signal });
    if (last?.proposal.status === proposal.status && last.proposal.review_hash === proposal.review_hash) return last;
    const report = await loadReport(id, "", signal);
    if (report.reviewHash === proposal.review_hash) return { proposal, report };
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

async function loadSince({ id, workflow, review_hash }: Proposal, approved: number, upTo: number, signal: AbortSignal) {
  const [revisions, report] = await Promise.all([
    revisionsBetween(workflow, approved, upTo, signal),
    loadReport(id, "&since=approved", signal),
  ]);
  if (report.reviewHash !== review_hash) throw new RequestFailure("The workflow moved while this was loading.");
  return { approved, upTo, revisions, report };
}

/** What was applied after the last approval. It is undefined if nothing was, or the proposal has no result. */
export function useSinceApproval({ proposal, report: { revision } }: ShownReview) {
  const { id, review_hash, approved_revision: approved, report } = proposal;
  const hasMore = approved !== null && revision !== null && revision !== approved && report.hashes.result !== null;
  const query = useQuery({
    queryKey: ["since", id, review_hash, revision],
    queryFn: hasMore ? ({ signal }) => loadSince(proposal, approved, revision, signal) : skipToken,
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
  });
  return hasMore ? query : undefined;
}

export type SinceQuery = NonNullable<ReturnType<typeof useSinceApproval>>;
