import { createMcpHandler } from "@modelcontextprotocol/server";
import { decode } from "../input/decode.js";
import { parseJson } from "../input/json/parse.js";
import type { McpHost } from "./call.js";
import { createMcpServer } from "./server.js";

/** The JSON-RPC envelope around a tool's arguments. */
const ENVELOPE_DEPTH = 2;

/** One exchange of streamable HTTP. Nothing is kept between two, so any copy of the service can answer. */
export async function answerMcp(body: Uint8Array, headers: Record<string, string>, host: McpHost): Promise<Response> {
  const { limits } = host.settings;
  // Our reader, and not the SDK's, so that a repeated key is refused here as everywhere.
  const parsedBody = parseJson(decode(body), { ...limits, maxDepth: limits.maxDepth + ENVELOPE_DEPTH });
  const handler = createMcpHandler(() => createMcpServer(host), { maxSubscriptions: 0 });
  try {
    const response = await handler.fetch(new Request("http://localhost/mcp", { method: "POST", headers }), {
      parsedBody,
    });
    return new Response(response.body && (await response.arrayBuffer()), response);
  } finally {
    await handler.close();
  }
}
