import { MutationCache, QueryCache, QueryClient, useInfiniteQuery, useQuery } from "@tanstack/preact-query";
import { createContext } from "preact";
import { useContext, useId } from "preact/hooks";
import type { Proposal, StoredWorkflow } from "../../schema/proposals.js";
import type { Session } from "../../server/trial.js";
import type { Problem } from "../../util/errors.js";
import { visible } from "../../util/text.js";
import { type AddressQuery, queryText, tokenIn } from "../address.js";
import { BASE, handTabTo, keepToken, token as keptToken } from "./storage.js";

const PATIENCE_SECONDS = 30;

/** Why there is no answer, in words for a person. */
export class RequestFailure extends Error {
  /** Only if patchgate itself refused. */
  readonly problem: Problem | undefined;

  constructor(message: string, problem?: Problem) {
    super(message);
    this.problem = problem;
  }
}

export const problemIn = (error: unknown): Problem | undefined =>
  error instanceof RequestFailure ? error.problem : undefined;

const TOKEN_REFUSED = "The service does not accept this token. It may be mistyped, or revoked.";

export const notOurAnswer = (): RequestFailure =>
  new RequestFailure(
    "The answer did not come from patchgate. It may be a proxy's sign-in page: reload this page to sign in there.",
  );

interface Asking {
  /** With one, the request is a POST. */
  body?: string | Blob;
  signal?: AbortSignal;
  /** In place of the one that is kept. */
  token?: string;
}

function causeOf(problem: Problem, hasToken: boolean): string {
  if (problem.code === "unauthorized") return hasToken ? TOKEN_REFUSED : "The service needs a token. Sign in first.";
  const faults = problem.errors?.slice(0, 5).map(({ message, hint, line }) => {
    const place = line === undefined || message.includes(`line ${line}`) ? "" : ` (Line ${line}.)`;
    return `${message}${place} ${hint}`;
  });
  return visible(faults?.join(" ") ?? problem.detail);
}

function parsed<T>(text: string): T {
  try {
    return JSON.parse(text);
  } catch {
    throw notOurAnswer();
  }
}

function failureOf(response: Response, text: string, hasToken: boolean): RequestFailure {
  if (response.type === "opaqueredirect") return notOurAnswer();
  const isProblem = response.headers.get("content-type")?.startsWith("application/problem+json");
  const problem = isProblem ? parsed<Problem>(text) : undefined;
  if (problem?.code) return new RequestFailure(causeOf(problem, hasToken), problem);
  const status = visible(`${response.status} ${response.statusText}`.trim());
  const advice = [401, 403].includes(response.status)
    ? "Reload this page to sign in there."
    : "The service behind it may be down.";
  return new RequestFailure(`A proxy in front of patchgate answered ${status}. ${advice}`);
}

type AnswerType = "json" | "html" | "csv";

/** The bytes of a good answer. All else is a `RequestFailure` that names the cause. */
export async function askForFile(route: string, type: AnswerType, asking: Asking = {}): Promise<Blob> {
  const { body, signal, token = keptToken.peek() } = asking;
  const timeout = AbortSignal.timeout(PATIENCE_SECONDS * 1000);
  const unanswered = () => {
    throw new RequestFailure(
      timeout.aborted
        ? `The service did not answer in ${PATIENCE_SECONDS} seconds.`
        : "The service cannot be reached. It may have stopped, or the network may be down.",
    );
  };
  const response = await fetch(new URL(route, BASE), {
    method: body === undefined ? "GET" : "POST",
    body,
    headers: token ? { authorization: `Bearer ${token}` } : {},
    cache: "no-store",
    // patchgate never redirects, so only something else would, and the token must not follow it.
    redirect: "manual",
    signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
  }).catch(unanswered);
  const file = await response.blob().catch(unanswered);
  if (!response.ok) throw failureOf(response, await file.text(), Boolean(token));
  if (!response.headers.get("content-type")?.includes(type)) throw notOurAnswer();
  return file;
}

export const askForText = async (route: string, type: AnswerType, asking?: Asking): Promise<string> =>
  (await askForFile(route, type, asking)).text();

export const ask = async <T>(route: string, asking?: Asking): Promise<T> =>
  parsed<T>(await askForText(route, "json", asking));

export const workflowRoute = (id: string, rest = ""): string => `v1/workflows/${encodeURIComponent(id)}${rest}`;

export const proposalRoute = (id: string, rest = ""): string => `v1/proposals/${encodeURIComponent(id)}${rest}`;

/** As it is served. Parsing it would round its large numbers, and a receipt signs these bytes. */
export const revisionText = (id: string, part: "bundle" | "receipt", revision: number, signal?: AbortSignal) =>
  askForText(workflowRoute(id, `/${part}?revision=${revision}`), "json", { signal });

/** An object's JSON, from members that are JSON already. */
export const bodyOf = (members: Record<string, string>): string =>
  `{${Object.entries(members).map(([name, json]) => `"${name}":${json}`)}}`;

/** One member, as JSON. */
export type ChangeText = { bundle: string } | { patch: string } | { revision: string };

export interface NewProposal {
  workflow: string;
  change: ChangeText;
  baseRevision: number | null;
  note: string;
  requestId: string;
}

export function propose({ workflow, change, baseRevision, note, requestId }: NewProposal): Promise<Proposal> {
  const body = bodyOf({
    workflow: JSON.stringify(workflow),
    base_revision: JSON.stringify(baseRevision),
    note: JSON.stringify(note.trim() || null),
    request_id: JSON.stringify(requestId),
    ...change,
  });
  return ask("v1/proposals", { body });
}

export async function decide(id: string, verb: string, body: object): Promise<void> {
  const answer = await ask<Proposal>(proposalRoute(id, `/${verb}`), { body: JSON.stringify(body) });
  if (answer.id !== id) throw notOurAnswer();
}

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
export const useFixed = <T>(queryKey: unknown[], load: (signal: AbortSignal) => Promise<T>) =>
  useQuery({ queryKey, queryFn: ({ signal }) => load(signal), staleTime: Number.POSITIVE_INFINITY });

interface ListPage<Item> {
  items: Item[];
  next: string | null;
  total?: number;
}

/** Its pages are kept, so that Back finds the list as long as it was left. `total` counts those not yet read too. */
export function useList<Item>(route: string, query: AddressQuery = {}, { keepsCurrent = true } = {}) {
  return useInfiniteQuery({
    queryKey: ["list", route, query],
    queryFn: ({ pageParam: cursor, signal }) =>
      ask<ListPage<Item>>(route + queryText({ ...query, cursor }), { signal }),
    initialPageParam: "",
    getNextPageParam: ({ next }) => next,
    select: ({ pages }) => ({ items: pages.flatMap(({ items }) => items), total: pages[0]?.total }),
    refetchInterval: keepsCurrent && REFRESH_MS,
    gcTime: Number.POSITIVE_INFINITY,
  });
}

export async function wholeList<Item>(route: string, query: AddressQuery = {}, signal?: AbortSignal): Promise<Item[]> {
  const items: Item[] = [];
  for (let cursor: string | null = ""; cursor !== null; ) {
    const page: ListPage<Item> = await ask(route + queryText({ ...query, cursor, limit: 200 }), { signal });
    items.push(...page.items);
    cursor = page.next;
  }
  return items;
}

/** Each screen asks anew, so that none starts from a revision that is no longer current. */
export function useWorkflow(id: string) {
  return useQuery({
    queryKey: ["workflow", id, useId()],
    queryFn: ({ signal }) => ask<StoredWorkflow>(workflowRoute(id), { signal }),
    refetchInterval: REFRESH_MS,
    gcTime: 0,
  });
}

interface Visitor extends Session {
  /** The service tells nothing, and judges nothing, without a token. */
  isLockedOut?: boolean;
}

const LOCKED_OUT: Visitor = { caller: null, hasStore: true, takesTokens: true, runtimes: [], isLockedOut: true };

async function askWho(asking: Asking): Promise<Visitor> {
  const visitor = await ask<Session>("page/session", asking).catch((error) => {
    if (problemIn(error)?.code === "unauthorized") return LOCKED_OUT;
    throw error;
  });
  if (visitor.hasStore === undefined) throw notOurAnswer();
  return visitor;
}

export async function loadVisitor(signal: AbortSignal): Promise<Visitor> {
  const visitor = await askWho({ signal });
  if (visitor.caller) handTabTo(visitor.caller.name);
  return visitor;
}

export const VisitorContext = createContext(LOCKED_OUT);

export const useVisitor = (): Visitor => useContext(VisitorContext);

// These only decide what is offered. The service refuses whatever a role may not do.

export const useIsReviewer = (): boolean => useVisitor().caller?.role === "reviewer";

export const useMayPropose = (): boolean => (useVisitor().caller?.role ?? "viewer") !== "viewer";

export const useMayChange = ({ state }: StoredWorkflow): boolean => useMayPropose() && state !== "retired";

const FITS_A_HEADER = /^[\x20-\x7e\xa0-\xff]+$/;

/** A token is kept only once the service has accepted it, so a bad link signs nobody out. */
export async function signIn(pasted: string): Promise<void> {
  const token = tokenIn(pasted.trim()) ?? pasted.trim();
  if (!FITS_A_HEADER.test(token) || !(await askWho({ token })).caller) throw new RequestFailure(TOKEN_REFUSED);
  keepToken(token);
}
