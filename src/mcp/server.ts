import { INVALID_PARAMS, ProtocolError, Server } from "@modelcontextprotocol/server";
import { VERSION } from "../report/report.js";
import { member } from "../support/values.js";
import { chooseFrom, show } from "../support/words.js";
import { callTool, type McpHost } from "./call.js";
import { instructionsUnder, listTools } from "./listing.js";
import { NEEDS_STORE, toolsOffered } from "./offer.js";

export function createMcpServer(host: McpHost): Server {
  const hasStore = host.routes !== undefined;
  const tools = toolsOffered(hasStore);
  const server = new Server(
    { name: "patchgate", version: VERSION },
    { capabilities: { tools: {} }, instructions: instructionsUnder(host.settings.marks, hasStore) },
  );
  server.setRequestHandler("tools/list", () => ({ tools: listTools(tools, host.load !== undefined) }));
  server.setRequestHandler("tools/call", ({ params }) => {
    const tool = member(tools, params.name);
    if (tool) return callTool(tool, params.arguments ?? {}, host);
    const hint = member(toolsOffered(true), params.name) ? NEEDS_STORE : chooseFrom(params.name, Object.keys(tools));
    throw new ProtocolError(INVALID_PARAMS, `There is no tool ${show(params.name)}. ${hint}`);
  });
  return server;
}
