import {
  createMcpHandler,
  isLegacyRequest,
  PARSE_ERROR,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { decode } from "../input/decode.js";
import { parseJson } from "../input/json/parse.js";
import { problemIn } from "../support/problem.js";
import type { McpHost } from "./call.js";
import { createMcpServer } from "./server.js";

/** The JSON-RPC envelope around a tool's arguments. */
const ENVELOPE_DEPTH = 2;

const BOTH_TYPES = "application/json, text/event-stream";

function parseErrorOf(error: unknown): Response {
  const { code, detail } = problemIn(error);
  if (code !== "malformed") throw error;
  return Response.json({ jsonrpc: "2.0", id: null, error: { code: PARSE_ERROR, message: detail } }, { status: 400 });
}

/** The SDK's handler answers the protocol's older versions only with a stream of events. */
async function answerInJson(request: Request, parsedBody: unknown, host: McpHost): Promise<Response> {
  const server = createMcpServer(host);
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  return transport.handleRequest(request, { parsedBody }).finally(() => server.close());
}

/** One exchange of streamable HTTP. Nothing is kept between two, so any copy of the service can answer. */
export async function answerMcp(body: Uint8Array, headers: Record<string, string>, host: McpHost): Promise<Response> {
  const { limits } = host.settings;
  let parsedBody: unknown;
  try {
    // Our reader, and not the SDK's, so that a repeated key is refused here as everywhere.
    parsedBody = parseJson(decode(body), { ...limits, maxDepth: limits.maxDepth + ENVELOPE_DEPTH });
  } catch (error) {
    return parseErrorOf(error);
  }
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
