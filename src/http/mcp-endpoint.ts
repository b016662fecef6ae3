import type { Context } from "hono";
import type { RouteAnswers, RouteCall } from "../mcp/routes.js";
import type { Caller } from "../schema/proposals.js";
import { runWithStored, textOfBody } from "../service/runner.js";
import { lazy } from "../support/collections.js";
import { PatchgateError, problem } from "../support/problem.js";
import { unauthorized } from "./auth.js";
import type { Keeper } from "./keeper.js";
import { isTrustedOrigin, MCP_PATH, type McpMessage } from "./mcp.js";
import { problemReply, type Reply } from "./reply.js";
import { type Endpoint, type Service, withBody } from "./service.js";

async function callRoute(keeper: Keeper, call: RouteCall, caller: Caller, signal: () => AbortSignal) {
  const { route, id = "", query = {}, body = "" } = call;
  const request = { id, query, body: Buffer.from(body) };
  return keeper.answer(route, request, caller, signal).catch((error) => {
    if (error instanceof PatchgateError) return problemReply(error.problem);
    throw error;
  });
}

/**
 * A message may be read on a worker, which cannot reach the store. So one that needs it is run twice: once to learn
 * which routes it calls, and once with their answers.
 */
async function replyToMessage(context: Context, service: Service, body: Uint8Array, caller?: Caller): Promise<Reply> {
  const { runner, settings, keeper } = service;
  const signal = lazy(() => service.watchClient(context));
  const message: McpMessage = { body, settings, headers: context.req.header() };
  if (!keeper || !caller) return runner.run(message, signal);
  const first = await runner.run({ ...message, stored: {} }, signal);
  if (!first.routeCalls?.length) return first;
  const stored: RouteAnswers = {};
  let heard: Pick<Reply, "summary" | "proposalStatus"> = {};
  for (const [key, call] of first.routeCalls) {
    const { status, body: answer, summary, proposalStatus } = await callRoute(keeper, call, caller, signal);
    stored[status < 400 ? key : `refused ${key}`] = textOfBody(answer);
    heard = { summary, proposalStatus };
  }
  const second = await runWithStored(runner, { ...message, stored }, signal);
  return { ...second, ...heard, summary: second.summary ?? heard.summary };
}

export const MCP_ENDPOINT: Endpoint = {
  method: "POST",
  path: MCP_PATH,
  needsCaller: true,
  screen({ req }, { corsOrigins }) {
    if (isTrustedOrigin(req.header("origin"), corsOrigins)) return;
    const advice = "The operator can name it with --cors-origin. For MCP, * does not count.";
    throw problem("forbidden", `This Origin may not use MCP. ${advice}`);
  },
  respond(context, service, { caller }) {
    const authorization = context.req.header("authorization");
    // Otherwise an agent whose token was revoked would only see its tools vanish.
    if (service.keeper && !caller && authorization) throw unauthorized(authorization);
    return withBody(context, service, (body) => replyToMessage(context, service, body, caller));
  },
};
