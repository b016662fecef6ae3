import type { CallToolResult } from "@modelcontextprotocol/server";
import { stringifyAsWritten } from "../json/spelling.js";
import type { Fault, Problem } from "../schema/report.js";
import { checkLimit, type Limits } from "../support/limits.js";
import { pathOf } from "../support/pointer.js";
import { fault, malformed, PatchgateError, problem } from "../support/problem.js";
import { isContainer, type JsonObject, omit } from "../support/values.js";
import { didYouMean } from "../support/words.js";
import { NEEDS_STORE, type OfferedTool } from "./offer.js";
import { problemOutline } from "./outlines.js";
import type { NodeIds } from "./parts.js";
import { resultOf, type ToolAnswer } from "./result.js";
import type { RouteCaller } from "./routes.js";
import { textArgument } from "./store-tools.js";
import type { ToolContext } from "./tools.js";

export interface McpHost extends ToolContext {
  /** Over stdio: reads the file that an argument names. */
  load?: (format: "Bundle" | "Patch", path: string) => Promise<unknown>;
  /** Runs the costly part of a call, and may give up on it by throwing. */
  supervise?: (work: () => ToolAnswer) => ToolAnswer;
  /** With a store and a token. */
  routes?: RouteCaller;
}

const FILE_ARGUMENTS = { bundle: "Bundle", patch: "Patch" } as const;

/** Over stdio the SDK has parsed the message, so nothing has measured its depth yet. */
function checkDepth(value: unknown, limits: Limits, depth = 1): void {
  if (!isContainer(value)) return;
  checkLimit("maxDepth", depth, limits);
  for (const inner of Object.values(value)) checkDepth(inner, limits, depth + 1);
}

function nodeIdsOf(given: unknown): NodeIds {
  const ids = given ?? [];
  if (Array.isArray(ids) && ids.every((id) => typeof id === "string")) return new Set(ids.filter((id) => id !== ""));
  throw malformed([fault(["node_ids"], "node_ids is not a list of strings.", 'Make it one, such as ["plan"].')]);
}

/** The request with the workflow's current bundle in place of its id. */
function withStoredBundle(request: JsonObject, routes: RouteCaller): JsonObject {
  if (request.bundle != null) throw malformed([fault(["bundle"], "Both bundle and workflow are sent.", "Send one.")]);
  return {
    ...omit(request, "workflow"),
    bundle: routes.ask({ route: "bundle", id: textArgument(request, "workflow") }),
  };
}

async function answer(tool: OfferedTool, given: JsonObject, host: McpHost): Promise<ToolAnswer> {
  const { load, routes, supervise = (work) => work() } = host;
  if ("waive" in given) throw problem("forbidden", "Only a person can waive a finding, so these tools take no waive.");
  checkDepth(given, host.settings.limits);
  // Models send "" for an argument that they mean to leave out.
  const filled = omit(given, ...tool.optional.filter((name) => given[name] === ""));
  if ("call" in tool) {
    if (!routes) throw problem("no_store", "This tool needs a store and a token.");
    return tool.call(filled, routes);
  }
  const nodeIds = nodeIdsOf(filled.node_ids);
  const sent = omit(filled, "node_ids");
  const isStored = routes !== undefined && sent.workflow != null;
  const request = isStored ? withStoredBundle(sent, routes) : sent;
  // The config's waivers do not hold for a proposal, so they would mislead here.
  const context = isStored ? { ...host, settings: { ...host.settings, waivers: [] } } : host;
  for (const [key, format] of Object.entries(FILE_ARGUMENTS)) {
    const value = request[key];
    if (load && typeof value === "string" && /^\s*[^\s{`]/.test(value)) request[key] = await load(format, value);
  }
  return supervise(() => tool.answer(Buffer.from(stringifyAsWritten(request)), nodeIds, context));
}

/** The reader's hint for an unknown key names the keys of an HTTP request, and `waive` is among them. */
function withOwnArguments(refusal: Problem, tool: OfferedTool, given: JsonObject): Problem {
  const names: string[] = [...tool.required, ...tool.optional];
  const reworded = (each: Fault): Fault => {
    const [key = "", ...deeper] = pathOf(each.pointer);
    if (deeper.length > 0 || names.includes(key) || !Object.hasOwn(given, key)) return each;
    if (key === "workflow" && !("call" in tool)) return { ...each, hint: `${NEEDS_STORE} Or send the bundle.` };
    return { ...each, hint: didYouMean(key, names) ?? `Remove it. The arguments are: ${names.join(", ")}.` };
  };
  return refusal.errors ? { ...refusal, errors: refusal.errors.map(reworded) } : refusal;
}

/** Arguments are checked by our own readers and not the SDK's, so that an agent hears of every fault at once. */
export async function callTool(tool: OfferedTool, given: JsonObject, host: McpHost): Promise<CallToolResult> {
  try {
    return resultOf(await answer(tool, given, host));
  } catch (error) {
    if (!(error instanceof PatchgateError)) throw error;
    const refusal = withOwnArguments(error.problem, tool, given);
    return resultOf({ outline: problemOutline(refusal), content: refusal, isError: true });
  }
}
