import { MutationCache, QueryCache, QueryClient, useInfiniteQuery, useQuery } from "@tanstack/preact-query";
import type { StoredWorkflow } from "../../schema/proposals.js";
import { queryText } from "../address.js";
import { ask, problemIn } from "./request.js";
import { workflowRoute } from "./routes.js";

/** How often a screen that keeps itself current asks again. A hidden tab does not. */
export const REFRESH_MS = 4000;

export const SESSION_KEY = ["session"];

/** One for each token, so that nothing which one caller read is shown to the next. */
export function newQueryClient(): QueryClient {
  // A refusal may mean that the token was revoked, which the whole app must then show.
  function onError(error: Error): void {
    const code = problemIn(error)?.code;
    if (code === "unauthorized" || code === "forbidden") void client.invalidateQueries({ queryKey: SESSION_KEY });
  }
  const client = new QueryClient({
    queryCache: new QueryCache({ onError }),
    mutationCache: new MutationCache({ onError }),
    defaultOptions: {
      // The service may be on this machine, so being offline says nothing.
      queries: { networkMode: "always", retry: (count, error) => count < 2 && problemIn(error)?.code === "busy" },
      mutations: { networkMode: "always" },
    },
  });
  return client;
}

/** For an answer that cannot change. */
export const FIXED = { staleTime: Number.POSITIVE_INFINITY };

interface ListPage<Item> {
  items: Item[];
  next: string | null;
}

export function useList<Item>(route: string, query: Record<string, string | undefined> = {}) {
  return useInfiniteQuery({
    queryKey: ["list", route, query],
    queryFn: ({ pageParam: cursor, signal }) =>
      ask<ListPage<Item>>(route + queryText({ ...query, cursor }), { signal }),
    initialPageParam: "",
    getNextPageParam: ({ next }) => next,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    refetchInterval: REFRESH_MS,
  });
}

export function useWorkflow(id: string) {
  return useQuery({
    queryKey: ["workflow", id],
    queryFn: ({ signal }) => ask<StoredWorkflow>(workflowRoute(id), { signal }),
    refetchInterval: REFRESH_MS,
    gcTime: 0,
  });
}
