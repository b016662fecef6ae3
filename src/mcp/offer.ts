import { STORE_TOOLS, type StoreTool } from "./store-tools.js";
import { type McpTool, TOOLS } from "./tools.js";

export type OfferedTool = McpTool | StoreTool;

const takingWorkflow = (tool: McpTool): McpTool => ({
  ...tool,
  required: tool.required.filter((name) => name !== "bundle"),
  optional: ["workflow", "bundle", ...tool.optional],
});

const WITH_STORE: Record<string, OfferedTool> = {
  ...Object.fromEntries(Object.entries(TOOLS).map(([name, tool]) => [name, takingWorkflow(tool)])),
  ...STORE_TOOLS,
};

export const toolsOffered = (hasStore: boolean): Record<string, OfferedTool> => (hasStore ? WITH_STORE : TOOLS);

/** Without it, an agent whose client sends no token would only see that a tool or an argument is unknown. */
export const NEEDS_STORE = "It needs a service with a store, and a token in the client's Authorization header.";
