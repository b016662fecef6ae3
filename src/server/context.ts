// What a handler is given: the service, and what the middleware has learnt of the request.

import type { Context } from "hono";
import type { Settings } from "../formats/settings.js";
import type { Bearer } from "../proposals/store/tokens.js";
import type { ReportSummary } from "../report/answer.js";
import type { ProposalStatus } from "../schema/orders.js";
import type { Client, Runner } from "../util/runner.js";
import type { AccessOptions } from "./auth.js";
import type { Metrics } from "./metrics.js";
import type { ReplyHead } from "./reply.js";
import type { StoreApi } from "./store-api.js";
import type { Task } from "./tasks.js";

export interface Service extends Omit<AccessOptions, "findStored"> {
  settings: Settings;
  corsOrigins: readonly string[];
  runner: Runner<Task, ReplyHead>;
  /** Gives a signal that aborts once the answer is sent, or its client has gone. */
  watchClient: (c: Context) => AbortSignal;
  metrics: Metrics;
  log?: (line: LogLine) => void;
  store?: StoreApi;
}

export interface Env {
  Variables: {
    requestId: string;
    /** Whom its token names, if anyone. */
    caller: Bearer | undefined;
    /** The stored one that it is about, for the log. */
    workflow: string | undefined;
    client: Client;
    /** The service's, confined to the caller's workflows. */
    settings: Settings;
    body: Uint8Array;
    /** What was sent, for the log. */
    reply: ReplyHead | undefined;
  };
}

interface LogLine extends Partial<ReportSummary> {
  request_id: string;
  method: string;
  route: string;
  status: number;
  ms: number;
  /** The name of its token. */
  actor?: string;
  workflow?: string;
  proposal_status?: ProposalStatus;
  /** Where a fault of our own was thrown, or what is damaged. */
  error?: string;
}
