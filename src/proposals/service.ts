// `proposals/` is the life of a change to a stored workflow: it is proposed, judged, applied or held, and decided by a
// person. `judge.ts` is pure and may run on a worker. The rest runs on the main thread, which alone reaches `store/`.
// A proposal is judged before its workflow's lock is taken, and again under it only if the workflow has moved.

import type { Settings } from "../formats/settings.js";
import type { SigningKey } from "../receipts/keys.js";
import type { ReportSummary } from "../report/answer.js";
import type { ProposalStatus } from "../schema/orders.js";
import type { Caller } from "../schema/proposals.js";
import { lazy } from "../util/collections.js";
import { PatchgateError } from "../util/errors.js";
import { type AnswerBody, type Client, type Runner, textOfBody } from "../util/runner.js";
import type { KeyedMutex } from "./keyed-mutex.js";
import type { Reserve } from "./store/pages.js";
import type { Store } from "./store/store.js";
import type { Bearer } from "./store/tokens.js";
import type { ProposalTask } from "./tasks.js";
import type { Waiters } from "./waiters.js";

/** What one replica of the service needs to handle proposals. */
export interface ProposalService {
  store: Store;
  key: SigningKey;
  settings: Settings;
  /** The hash of all in this replica that a verdict depends on. */
  rules: string;
  /** Bytes that one token may add to the store in a day. */
  dailyQuota: number;
  /** The base of links, with no slash at its end. */
  publicUrl: string;
  runner: Runner<ProposalTask, { status: number; summary?: ReportSummary }>;
  /** Those whose tokens come from the environment. */
  reviewersOutsideStore: Caller[];
  /** Hears of each status that a proposal takes, or several at once, once it is committed. */
  onStatus: (status: ProposalStatus, count?: number) => void;
  /** Hears of each new revision, once it is committed. */
  onRevision: (workflow: string) => void;
  /** Hears of what goes wrong in work that no request waits for. */
  onError: (error: unknown) => void;

  mutex: KeyedMutex;
  waiters: Waiters;
}

/** One request, from someone with a token. */
export interface RequestContext {
  service: ProposalService;
  caller: Bearer;
  client: Client;
  /** Reads the store, in turn with the caller's other reads. */
  read: Store["read"];
  /** Counts bytes from the store as held until the caller has read the answer. */
  reserve: Reserve;
  /** Adds to the request's line in the log. */
  log: (fields: LoggedFields) => void;
}

interface LoggedFields {
  summary?: ReportSummary;
  workflow?: string;
}

/** A caller's further reads, or writes, wait with no connection. That leaves some to others, however many it sends. */
export const TRANSACTIONS_PER_CALLER = 4;

export function contextOf(
  service: ProposalService,
  caller: Bearer,
  client: Client,
  log: RequestContext["log"],
): RequestContext {
  const turn = { atOnce: TRANSACTIONS_PER_CALLER };
  return {
    service,
    caller,
    client,
    log,
    read: (work) => service.mutex.run(`reads of ${caller.name}`, () => service.store.read(work), turn),
    reserve: (bytes) => service.runner.reserve(bytes, client),
  };
}

/** For what the service does by itself. It takes no place in the queue, and no token can have its name. */
export function backgroundContext(service: ProposalService, job: string): RequestContext {
  const client = { ended: () => new AbortController().signal, isUrgent: true };
  return contextOf(service, { name: `patchgate:${job}`, role: "agent", workflows: null }, client, () => {});
}

/** The same request, which a full queue can neither refuse nor hold up. */
export const urgently = ({ service, caller, client, log }: RequestContext): RequestContext =>
  contextOf(service, caller, { ...client, isUrgent: true }, log);

/** Does a task in this thread or on a worker. It gives the answer's text, and throws a refusal. */
export async function answerTo({ service, client, log }: RequestContext, task: ProposalTask): Promise<AnswerBody> {
  const { status, body, summary } = await service.runner.run(task, client);
  if (status !== 200) throw new PatchgateError(JSON.parse(textOfBody(body)));
  if (summary) log({ summary });
  return body;
}

/** The same for data of our own. Its bytes stop counting when the task ends, since one who waits may set off many. */
export async function dataFrom<T>(context: RequestContext, task: ProposalTask): Promise<T> {
  const done = new AbortController();
  const client = { ...context.client, ended: lazy(() => AbortSignal.any([context.client.ended(), done.signal])) };
  return JSON.parse(textOfBody(await answerTo({ ...context, client }, task).finally(() => done.abort("done"))));
}

export const NO_BODY = new Uint8Array();
