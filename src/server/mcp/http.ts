import {
  type CallToolResult,
  createMcpHandler,
  isLegacyRequest,
  PARSE_ERROR,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import type { Context } from "hono";
import { type Problem, problemIn } from "../../util/errors.js";
import { jsonText } from "../../util/json/print.js";
import { type Client, joined, textOfBody } from "../../util/runner.js";
import type { Env, Service } from "../context.js";
import { type Reply, type ReplyHead, replyWith, textReply } from "../reply.js";
import { answerToolCall, type McpToolCall, type SealedArguments, type StoreAnswer } from "./call.js";
import { createMcpServer, type McpHost } from "./server.js";
import type { StoreCall } from "./tools.js";

/** One exchange of streamable HTTP. Nothing is kept between two, so any replica can answer. */
async function exchange(parsedBody: unknown, headers: Record<string, string>, host: McpHost): Promise<Response> {
  // The SDK refuses a client that does not name both types, though one is all that an answer has.
  const request = new Request("http://localhost/mcp", { method: "POST", headers: { ...headers, accept: BOTH_TYPES } });
  const takesEvents = headers.accept?.includes("text/event-stream");
  if (!takesEvents && (await isLegacyRequest(request, parsedBody))) return answerInJson(request, parsedBody, host);
  const handler = createMcpHandler(() => createMcpServer(host), { maxSubscriptions: 0 });
  try {
    const response = await handler.fetch(request, { parsedBody });
    return new Response(response.body && (await response.arrayBuffer()), response);
  } finally {
    await handler.close();
  }
}

/** JSON-RPC has its own form for a message that cannot be read. */
function unread(reply: Reply): Reply {
  const { code, detail }: Problem = JSON.parse(textOfBody(reply.body));
  if (code !== "malformed") return reply;
  const body = JSON.stringify({ jsonrpc: "2.0", id: null, error: { code: PARSE_ERROR, message: detail } });
  return { ...textReply("application/json", body), status: 400 };
}

/** The SDK and the store are used in this thread. Reading the message, and each tool's work, are tasks. */
export async function answerMcp(c: Context<Env>, { runner, store }: Service): Promise<Reply> {
  const { body, caller, client, settings } = c.var;
  const hasStore = store !== undefined && caller !== undefined;
  const read = await runner.run({ body, settings, hasStore }, client);
  if (read.status !== 200) return unread(read);

  const logged: Pick<Reply, "summary" | "proposalStatus"> = {};
  const failures: unknown[] = [];
  let hasStored = false;

  async function ask(storeCall: StoreCall | undefined): Promise<StoreAnswer> {
    if (!storeCall || !store || !caller) return {};
    const context = store.contextOf(caller, client, ({ summary, workflow }) => {
      logged.summary = summary ?? logged.summary;
      if (workflow) c.set("workflow", workflow);
    });
    try {
      const { json, status, isNew = false } = await store.answer(context, storeCall);
      logged.proposalStatus = status;
      hasStored ||= isNew;
      return { json };
    } catch (error) {
      const refusal = problemIn(error);
      if (refusal.code === "unauthorized" && !hasStored) throw error;
      return { refusal: jsonText(refusal) };
    }
  }

  async function callOne(tool: string, { json, storeCall }: SealedArguments): Promise<CallToolResult> {
    const task = { tool, body: Buffer.from(json), settings, hasStore, stored: await ask(storeCall) };
    const reply = await (hasStored ? replyAfterCommit(runner, task, client) : runner.run(task, client));
    logged.summary = reply.summary ?? logged.summary;
    return JSON.parse(textOfBody(reply.body));
  }

  const callInTurn = (tool: string, sealed: SealedArguments) =>
    hasStore && sealed.storeCall?.route === "revision"
      ? store.readInTurn(caller, () => callOne(tool, sealed))
      : callOne(tool, sealed);

  // The calls of a batch go in turn, so that one message holds no more than one worker.
  let last: Promise<unknown> = Promise.resolve();
  const call: McpHost["call"] = (tool, sealed) => {
    const result = last.then(() =>
      failures.length > 0 ? Promise.reject(failures[0]) : callInTurn(tool, sealed as SealedArguments),
    );
    last = result.catch((error) => failures.push(error));
    return result;
  };

  const host = { settings, hasStore, takesPaths: false, call };
  const response = await exchange(JSON.parse(textOfBody(read.body)), c.req.header(), host);
  // A full queue or a revoked token is for the client to act on, and not for its model.
  if (failures.length > 0 && !hasStored) throw failures[0];
  const text = await response.text();
  runner.reserve(text.length, { ...client, isUrgent: hasStored });
  return { status: response.status, headers: Object.fromEntries(response.headers), body: text, ...logged };
}

/** An error must mean that nothing was stored. So this answer skips the queue, and outlives the loss of its worker. */
const replyAfterCommit = (runner: Service["runner"], task: McpToolCall, client: Client): Promise<Reply> =>
  runner.run(task, { ...client, isUrgent: true }).catch((error) => {
    if (client.ended().aborted) throw error;
    return joined<ReplyHead>(replyWith(answerToolCall(task)));
  });

const BOTH_TYPES = "application/json, text/event-stream";

/** The SDK's handler answers the protocol's older versions only with a stream of events. */
async function answerInJson(request: Request, parsedBody: unknown, host: McpHost): Promise<Response> {
  const server = createMcpServer(host);
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  return transport.handleRequest(request, { parsedBody }).finally(() => server.close());
}
