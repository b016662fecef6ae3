import type { McpHost } from "../mcp/call.js";
import { type RouteAnswers, RouteCaller } from "../mcp/routes.js";
import type { Settings } from "../report/settings.js";
import { type ReportSummary, refusalOf, summaryOf } from "../service/answer.js";
import { ifQuick } from "../support/budget.js";
import { PatchgateError, problem } from "../support/problem.js";
import { isLoopbackUrl } from "./auth.js";
import { type PendingReply, replyWith } from "./reply.js";

export const MCP_PATH = "/mcp";

/** One message to `/mcp`, not yet read. */
export interface McpMessage {
  body: Uint8Array;
  headers: Record<string, string>;
  settings: Settings;
  /** Present when the caller may use a store: the answers that its routes have given so far. */
  stored?: RouteAnswers;
}

export async function replyToMcp(message: McpMessage, supervise?: McpHost["supervise"]): Promise<PendingReply> {
  const { answerMcp } = await import("../mcp/http.js");
  let summary: ReportSummary | undefined;
  const onReport: McpHost["onReport"] = (report) => {
    summary = summaryOf(report);
  };
  const routes = message.stored && new RouteCaller(message.stored);
  try {
    const response = await answerMcp(message.body, message.headers, {
      settings: message.settings,
      onReport,
      supervise,
      routes,
    });
    const headers = Object.fromEntries(response.headers);
    return {
      status: response.status,
      headers,
      body: [await response.text()],
      summary,
      routeCalls: routes && [...routes.wanted],
    };
  } catch (error) {
    if (error instanceof PatchgateError) return replyWith(refusalOf(error.problem));
    throw error;
  }
}

/** The reply, unless a call in the message takes more than these steps. */
export async function replyToMcpIfQuick(steps: number, message: McpMessage): Promise<PendingReply | undefined> {
  let isQuick = true;
  const reply = await replyToMcp(message, (work) => {
    const answer = isQuick && ifQuick(steps, work);
    if (answer) return answer;
    isQuick = false;
    throw problem("busy", "This call is for a worker.");
  });
  return isQuick ? reply : undefined;
}

/** A page on another site could otherwise reach a service on loopback by rebinding its own name. */
export const isTrustedOrigin = (origin: string | undefined, allowed: readonly string[]): boolean =>
  origin === undefined || (origin !== "*" && allowed.includes(origin)) || isLoopbackUrl(origin);
