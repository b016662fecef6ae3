// A proposal's address carries the filters of the list that it was opened from, so that one leads to the next.

import { useEffect } from "preact/hooks";
import type { ProposalItem } from "../../schema/proposals.js";
import { type Address, hrefTo, returning } from "../address.js";
import { useList } from "../service/api.js";

export type QueueFilter = { author?: string; workflow?: string };

export const queueIn = ({ author, workflow }: Address["query"]): QueueFilter => ({ author, workflow });

export interface Queue {
  inbox: string;
  /** Undefined until the list is read, and while it is read again. */
  waiting: number | undefined;
  /** Counted from 1. It is 0 for a proposal that is not waiting. */
  place: number;
  previous?: string;
  next?: string;
}

/** Where a proposal stands among those that wait. After the last comes the first that was passed over. */
export function useQueue({ id, created_at, status, review_hash }: ProposalItem, filter: QueueFilter): Queue {
  const list = useList<ProposalItem>("v1/proposals", { status: "pending", ...filter }, { keepsCurrent: false });
  const { data, hasNextPage, isFetching, isError, fetchNextPage, refetch } = list;
  const items = data?.items ?? [];
  const index = items.findIndex((each) => each.id === id);
  const after = index >= 0 ? items[index + 1] : items.find((each) => each.created_at <= created_at);
  const needsMore = !after && hasNextPage && !isFetching && !isError;
  useEffect(() => {
    if (needsMore) void fetchNextPage();
  }, [needsMore, fetchNextPage]);
  // A decision can end other proposals too.
  useEffect(() => void refetch(), [status, review_hash, refetch]);

  const hrefOf = (other: ProposalItem | undefined) => other && hrefTo(["proposals", other.id], filter);
  const isBehind = index >= 0 && status !== "pending";
  return {
    inbox: hrefTo([], filter),
    waiting: isBehind ? undefined : data?.total,
    place: isBehind ? 0 : index + 1,
    previous: hrefOf(items[index - 1]),
    next: hrefOf(after ?? items.find((each) => each.id !== id)),
  };
}

export function QueueLinks({ inbox, waiting, place, next }: Queue) {
  return (
    <nav class="queue" aria-label="Waiting proposals">
      <a href={inbox} onClick={returning}>
        ← Inbox
      </a>
      {place > 0 && (
        <span class="soft">
          {place} of {waiting}
        </span>
      )}
      {next && (
        <a href={next} aria-keyshortcuts="j">
          Next →
        </a>
      )}
    </nav>
  );
}
