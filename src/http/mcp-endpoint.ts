import type { RouteAnswers, RouteCall } from "../mcp/routes.js";
import type { Caller } from "../schema/proposals.js";
import { type Client, joined, textOfBody } from "../service/runner.js";
import { problem, problemIn } from "../support/problem.js";
import type { Keeper } from "./keeper.js";
import { isTrustedOrigin, MCP_PATH, type McpMessage, replyToMcp } from "./mcp.js";
import { problemReply, type Reply, type ReplyHead } from "./reply.js";
import { type Endpoint, type Service, withBody } from "./service.js";

function callRoute(keeper: Keeper, call: RouteCall, caller: Caller, client: Client): Promise<Reply> {
  const { route, id = "", query = {}, body = "" } = call;
  const request = { id, query, body: Buffer.from(body) };
  return keeper.answer(route, request, caller, client).catch((error) => problemReply(problemIn(error)));
}

/** An error must mean that nothing was stored. So this answer skips the queue, and outlives the loss of its worker. */
const replyAfterCommit = ({ runner }: Service, message: McpMessage, client: Client): Promise<Reply> =>
  runner.run(message, { ...client, isUrgent: true }).catch(async (error) => {
    if (client.ended().aborted) throw error;
    return joined<ReplyHead>(await replyToMcp(message));
  });

/**
 * A message may be read on a worker, which cannot reach the store. So one that needs it is run twice: once to learn
 * which routes it calls, and once with their answers.
 */
async function replyToMessage(service: Service, message: McpMessage, client: Client, caller?: Caller): Promise<Reply> {
  const { runner, keeper } = service;
  if (!keeper || !caller) return runner.run(message, client);
  const first = await runner.run({ ...message, stored: {} }, client);
  if (!first.routeCalls?.length) return first;
  const stored: RouteAnswers = {};
  let heard: Pick<Reply, "summary" | "proposalStatus"> = {};
  let hasStored = false;
  for (const [key, call] of first.routeCalls) {
    const { status, body, summary, proposalStatus } = await callRoute(keeper, call, caller, client);
    if (status === 401 && !hasStored) throw problem("unauthorized", "The token is revoked.");
    stored[status < 400 ? key : `refused ${key}`] = textOfBody(body);
    heard = { summary, proposalStatus };
    hasStored ||= status === 201;
  }
  const answered = { ...message, stored };
  const second = await (hasStored ? replyAfterCommit(service, answered, client) : runner.run(answered, client));
  return { ...second, ...heard, summary: second.summary ?? heard.summary };
}

export const MCP_ENDPOINT: Endpoint = {
  method: "POST",
  path: MCP_PATH,
  access: "stateless",
  screen({ req }, { corsOrigins }) {
    if (isTrustedOrigin(req.header("origin"), corsOrigins)) return;
    const advice = "The operator can name it with --cors-origin. For MCP, * does not count.";
    throw problem("forbidden", `This Origin may not use MCP. ${advice}`);
  },
  respond: (context, service, { caller, client, settings }) =>
    withBody(context, service, client, (body, admitted) =>
      replyToMessage(service, { body, settings, headers: context.req.header() }, admitted, caller),
    ),
};
