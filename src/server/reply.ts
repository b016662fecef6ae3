import type { Context, HonoRequest } from "hono";
import { type Answer, type AnswerFormat, type ReportSummary, refusalOf } from "../report/answer.js";
import { REPORT_CSP } from "../report/render/html/page.js";
import type { ProposalStatus } from "../schema/orders.js";
import { PatchgateError, type Problem, problem } from "../util/errors.js";
import { type Finished, joined, LARGE_BODY } from "../util/runner.js";
import { tokenIn } from "./auth.js";
import { MAX_ANSWER_BYTES } from "./pool.js";
import { streamOf } from "./request.js";

export interface ReplyHead {
  status: number;
  headers: Record<string, string>;
  summary?: ReportSummary;
  proposalStatus?: ProposalStatus;
  /** For the log: where a fault of our own was thrown, or what is damaged. */
  error?: string;
}

export type Reply = Finished<ReplyHead>;

/** A reply whose text is made a part at a time, as it is read. */
export type PendingReply = Finished<ReplyHead, Iterable<string>>;

/** A reply of no known length. */
export type StreamedReply = Finished<ReplyHead, ReadableStream<Uint8Array>>;

export const PROBLEM_HEADERS = { "content-type": "application/problem+json" };

export function headersFor(format: AnswerFormat): Record<string, string> {
  const type = MEDIA_TYPES[format];
  return format === "html" ? { "content-type": type, "content-security-policy": REPORT_CSP } : { "content-type": type };
}

/** An answer of the service, with its status and headers. */
export function replyWith({ parts, refusal, summary }: Answer, format: AnswerFormat = "json"): PendingReply {
  const headers = refusal ? PROBLEM_HEADERS : headersFor(format);
  return { status: refusal?.status ?? 200, headers, body: parts, summary };
}

export function problemReply(refusal: Problem, moreHeaders?: Record<string, string>): Finished<ReplyHead, string> {
  const reply = joined<ReplyHead>(replyWith(refusalOf(refusal)));
  return { ...reply, headers: { ...reply.headers, ...moreHeaders } };
}

export const answerTooLong = (): PatchgateError =>
  problem(
    "too_large",
    `The answer would be over ${MAX_ANSWER_BYTES / 2 ** 20} MiB. For a report, ask for ?view=brief.`,
  );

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

export function replyFor(thrown: unknown, request: HonoRequest): Reply {
  if (thrown instanceof PatchgateError) {
    const reply = problemReply(thrown.problem, adviceOn(thrown.problem, request));
    return thrown.problem.code === "store_damaged" ? { ...reply, error: logTextOf(thrown) } : reply;
  }
  // This is all that V8 says of a text that is longer than a string can be.
  if ((thrown as Error).message === "Invalid string length") return problemReply(answerTooLong().problem);
  const failure = problem("internal", "patchgate failed. Nothing was accepted.");
  return { ...problemReply(failure.problem), error: logTextOf(thrown) };
}

export const MEDIA_TYPES: Record<AnswerFormat, string> = {
  json: "application/json",
  text: "text/plain; charset=utf-8",
  markdown: "text/markdown; charset=utf-8",
  html: "text/html; charset=utf-8",
};

export const textReply = (type: string, body: string) => ({ status: 200, headers: { "content-type": type }, body });

/**
 * Makes the response, with the headers that every answer has. Hono's `requestId` and `secureHeaders` would set those
 * through a `Headers` object, which costs a small request about 8% of its time.
 */
export function send(c: Context, reply: Reply | StreamedReply): Response {
  const { status, body } = reply;
  c.set("reply", reply);
  const headers = {
    "content-security-policy": LOCKED_DOWN,
    "x-content-type-options": "nosniff",
    "x-request-id": c.get("requestId"),
    ...reply.headers,
  };
  if (!Array.isArray(body)) return new Response(body, { status, headers });
  // The length lets a client tell a whole answer from one that was cut off.
  const length = body.reduce((sum, chunk) => sum + chunk.length, 0);
  const content = length > LARGE_BODY ? streamOf(body) : Buffer.concat(body);
  return new Response(length > 0 ? content : null, { status, headers: { ...headers, "content-length": `${length}` } });
}
