import { randomUUID } from "node:crypto";
import type { Context, HonoRequest } from "hono";
import type { ProposalStatus } from "../schema/orders.js";
import type { Problem } from "../schema/report.js";
import type { ReportSummary } from "../service/answer.js";
import { LARGE_BODY } from "../service/runner.js";
import { PatchgateError, problem } from "../support/problem.js";
import { tokenIn } from "./auth.js";
import { streamOf } from "./body.js";
import type { Metrics } from "./metrics.js";
import { answerTooLong, problemReply, type Reply } from "./reply.js";

interface RequestLog extends Partial<ReportSummary> {
  request_id: string;
  method: string;
  route: string;
  status: number;
  ms: number;
  proposal_status?: ProposalStatus;
  /** Where a fault of our own was thrown, or what is damaged. */
  error?: string;
}

export interface Observers {
  metrics: Metrics;
  log?: (line: RequestLog) => void;
}

const LOCKED_DOWN = "default-src 'none'; frame-ancestors 'none'";
const DAY = 86_400;

/** The headers that tell a client what to do about a problem. */
function adviceOn({ code }: Problem, request: HonoRequest): Record<string, string> {
  if (code === "busy") return { "retry-after": "1" };
  if (code === "quota_exceeded") return { "retry-after": String(DAY - (Math.floor(Date.now() / 1000) % DAY)) };
  if (code !== "unauthorized") return {};
  return { "www-authenticate": tokenIn(request) === undefined ? "Bearer" : 'Bearer error="invalid_token"' };
}

/** What the log says of an error. The message of a fault of our own is left out, since it could quote the input. */
export function logTextOf(thrown: unknown): string {
  if (thrown instanceof PatchgateError) return thrown.problem.detail;
  const { name, stack } = thrown as Error;
  return String(stack).replace(/^.*?\n {4}at /s, `${name} at `);
}

function replyFor(thrown: unknown, request: HonoRequest): Reply & { error?: string } {
  if (thrown instanceof PatchgateError) {
    const reply = problemReply(thrown.problem, adviceOn(thrown.problem, request));
    return thrown.problem.code === "store_damaged" ? { ...reply, error: logTextOf(thrown) } : reply;
  }
  // This is all that V8 says of a text that is longer than a string can be.
  if ((thrown as Error).message === "Invalid string length") return problemReply(answerTooLong().problem);
  return {
    ...problemReply(problem("internal", "patchgate failed. Nothing was accepted.").problem),
    error: logTextOf(thrown),
  };
}

/**
 * What every request gets: an id, a problem for whatever is thrown, the headers, and a line in the log. It is not
 * middleware, because each layer of that costs a small request a measurable share of its time.
 */
export async function exchange(
  { req }: Context,
  route: string,
  { metrics, log }: Observers,
  respond: () => Reply | Promise<Reply>,
): Promise<Response> {
  const started = performance.now();
  const sentId = req.header("x-request-id");
  const request_id = sentId && /^[\w.:-]{1,64}$/.test(sentId) ? sentId : randomUUID();
  let made: Reply & { error?: string };
  try {
    made = await respond();
  } catch (thrown) {
    made = replyFor(thrown, req);
  }
  const { status, body, summary, proposalStatus: proposal_status, error } = made;
  const ms = performance.now() - started;
  metrics.record(route, status, ms / 1000, summary);
  log?.({
    request_id,
    method: req.method,
    route,
    status,
    ms: Math.round(ms * 10) / 10,
    ...summary,
    proposal_status,
    error,
  });
  const headers = {
    "content-security-policy": LOCKED_DOWN,
    "x-content-type-options": "nosniff",
    "x-request-id": request_id,
    ...made.headers,
  };
  if (typeof body === "string") return new Response(status === 304 ? null : body, { status, headers });
  // The length lets a client tell a whole answer from one that was cut off.
  const length = body.reduce((sum, chunk) => sum + chunk.length, 0);
  const content = length > LARGE_BODY ? streamOf(body) : Buffer.concat(body);
  return new Response(length > 0 ? content : null, { status, headers: { ...headers, "content-length": `${length}` } });
}
