import { INVALID_PARAMS, ProtocolError, Server } from "@modelcontextprotocol/server";
import { VERSION } from "../report/report.js";
import { member } from "../support/values.js";
import { chooseFrom, show } from "../support/words.js";
import { callTool, type McpHost } from "./call.js";
import { instructionsUnder, listTools } from "./listing.js";
import { TOOLS } from "./tools.js";

export function createMcpServer(host: McpHost): Server {
  const server = new Server(
    { name: "patchgate", version: VERSION },
    { capabilities: { tools: {} }, instructions: instructionsUnder(host.settings.marks) },
  );
  server.setRequestHandler("tools/list", () => ({ tools: listTools(host.load !== undefined) }));
  server.setRequestHandler("tools/call", ({ params }) => {
    const tool = member(TOOLS, params.name);
    if (tool) return callTool(tool, params.arguments ?? {}, host);
    const hint = chooseFrom(params.name, Object.keys(TOOLS));
    throw new ProtocolError(INVALID_PARAMS, `There is no tool ${show(params.name)}. ${hint}`);
  });
  return server;
}
