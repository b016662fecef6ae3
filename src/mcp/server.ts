import { type CallToolResult, INVALID_PARAMS, ProtocolError, Server } from "@modelcontextprotocol/server";
import { checkLimit, type Limits } from "../input/limits.js";
import { PatchgateError, problem } from "../input/problem.js";
import { stringifyAsWritten } from "../input/spelling.js";
import { isContainer, type JsonObject, member } from "../input/values.js";
import { chooseFrom, show } from "../input/words.js";
import { problemText } from "../render/text.js";
import { VERSION } from "../report/report.js";
import type { Problem } from "../schema/report.js";
import { type GateTool, listTools, TOOLS } from "./tools.js";

export interface McpHost {
  limits: Limits;
  /** Answers one of the service's routes in the brief view, for a caller that is the agent. */
  ask: (route: string, body: Uint8Array) => Promise<{ status: number; json: JsonObject }>;
  /** Over stdio: reads the file that an argument names. */
  load?: (format: "Bundle" | "Patch", path: string) => Promise<unknown>;
}

const LONGEST_SUMMARY = 1500;
const FILE_ARGUMENTS = { bundle: "Bundle", patch: "Patch" } as const;

const result = (text: string, structuredContent: JsonObject, isError = false): CallToolResult => ({
  content: [
    {
      type: "text",
      text:
        text.length > LONGEST_SUMMARY
          ? `${text.slice(0, text.lastIndexOf("\n", LONGEST_SUMMARY) + 1)}…`
          : text.trimEnd(),
    },
  ],
  structuredContent,
  isError,
});

/** Over stdio the SDK has parsed the message, so nothing has measured its depth yet. */
function checkDepth(value: unknown, limits: Limits, depth = 1): void {
  if (!isContainer(value)) return;
  checkLimit("maxDepth", depth, limits);
  for (const inner of Object.values(value)) checkDepth(inner, limits, depth + 1);
}

async function call(tool: GateTool, given: JsonObject, { ask, load, limits }: McpHost): Promise<CallToolResult> {
  if ("waive" in given) throw problem("forbidden", "Only a person can waive a finding, so these tools take no waive.");
  checkDepth(given, limits);
  const request = { ...given };
  for (const [key, format] of Object.entries(FILE_ARGUMENTS)) {
    const value = given[key];
    if (load && typeof value === "string" && !/^\s*[{`]/.test(value)) request[key] = await load(format, value);
  }
  const { status, json } = await ask(tool.route, Buffer.from(stringifyAsWritten(request)));
  return status === 200
    ? result(tool.summarize(json as never), json)
    : result(problemText(json as Problem), json, true);
}

/** Arguments are checked by our own readers and not the SDK's, so that an agent hears of every fault at once. */
export function createMcpServer(host: McpHost): Server {
  const server = new Server({ name: "patchgate", version: VERSION }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", () => ({ tools: listTools(host.load !== undefined) }));
  server.setRequestHandler("tools/call", async ({ params }) => {
    const tool = member(TOOLS, params.name);
    if (!tool)
      throw new ProtocolError(
        INVALID_PARAMS,
        `There is no tool ${show(params.name)}. ${chooseFrom(params.name, Object.keys(TOOLS))}`,
      );
    try {
      return await call(tool, params.arguments ?? {}, host);
    } catch (error) {
      if (error instanceof PatchgateError) return result(problemText(error.problem), error.problem, true);
      throw error;
    }
  });
  return server;
}
