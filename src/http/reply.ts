import type { RouteCall } from "../mcp/routes.js";
import { REPORT_CSP } from "../render/html/html.js";
import type { ProposalStatus } from "../schema/orders.js";
import type { Problem } from "../schema/report.js";
import { type Answer, type ReportSummary, refusalOf } from "../service/answer.js";
import type { AnswerFormat } from "../service/operations.js";
import { type Finished, joined } from "../service/runner.js";
import { MAX_ANSWER_BYTES } from "../service/unsent.js";
import { type PatchgateError, problem } from "../support/problem.js";
import { MEDIA_TYPES } from "./routes.js";

export interface ReplyHead {
  status: number;
  headers: Record<string, string>;
  summary?: ReportSummary;
  proposalStatus?: ProposalStatus;
  /** What an MCP message needs from the store before it can be answered, by key. */
  routeCalls?: [string, RouteCall][];
}

export type Reply = Finished<ReplyHead>;

/** A reply whose text is made a part at a time, as it is read. */
export type PendingReply = Finished<ReplyHead, Iterable<string>>;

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
