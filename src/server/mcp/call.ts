// Answers one call of a tool, whichever way it came.

import type { CallToolResult } from "@modelcontextprotocol/server";
import type { Settings } from "../../formats/settings.js";
import type { DryRunInput } from "../../proposals/dry-run.js";
import { noSuchWorkflow } from "../../proposals/limits.js";
import { type Answer, orRefusal, type ReportSummary, summaryOf } from "../../report/answer.js";
import type { VerdictReport } from "../../schema/reports.js";
import { decode } from "../../util/decode.js";
import {
  type Fault,
  fault,
  malformed,
  PatchgateError,
  type Problem,
  problem,
  problemIn,
  unlessProblem,
} from "../../util/errors.js";
import { parseJson, parseStored } from "../../util/json/parse.js";
import { stringifyAsWritten } from "../../util/json/spelling.js";
import { checkLimit, type Limits } from "../../util/limits.js";
import { LARGE_BODY } from "../../util/runner.js";
import { didYouMean, show } from "../../util/text.js";
import { isContainer, isObject, type JsonObject, member, omit, pathOf } from "../../util/values.js";
import { resultOf, sizeOf, type ToolAnswer } from "./fit.js";
import { type NodeIds, problemOutline } from "./outlines.js";
import {
  NEEDS_STORE,
  type OfferedTool,
  type StoreCall,
  type StoreTool,
  type ToolContext,
  textArgument,
  toolsOffered,
} from "./tools.js";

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

/** The reader's hint for an unknown key names the keys of an HTTP request, and `waive` is among them. */
function withOwnArguments(refusal: Problem, tool: OfferedTool, given: JsonObject): Problem {
  const names: string[] = [...tool.required, ...tool.optional];
  const reworded = (each: Fault): Fault => {
    const [key = "", ...deeper] = pathOf(each.pointer);
    if (deeper.length > 0 || names.includes(key) || !Object.hasOwn(given, key)) return each;
    if (key === "workflow" && !("storeCall" in tool)) return { ...each, hint: `${NEEDS_STORE} Or send the bundle.` };
    return { ...each, hint: didYouMean(key, names) ?? `Remove it. The arguments are: ${names.join(", ")}.` };
  };
  return refusal.errors ? { ...refusal, errors: refusal.errors.map(reworded) } : refusal;
}

/** The arguments that count. It refuses those that no tool takes. */
function argumentsOf(tool: OfferedTool, given: JsonObject, limits: Limits): JsonObject {
  if ("waive" in given) throw problem("forbidden", "Only a person can waive a finding, so these tools take no waive.");
  checkDepth(given, limits);
  // Models send "" for an argument that they mean to leave out.
  return omit(given, ...tool.optional.filter((name) => given[name] === ""));
}

/** A route takes more than its tool does, such as a whole bundle. */
function checkNames({ required, optional }: StoreTool, given: JsonObject): void {
  const names: string[] = [...required, ...optional];
  const faults = [
    ...Object.keys(given).flatMap((key) => (names.includes(key) ? [] : fault([key], `Unknown key ${show(key)}.`, ""))),
    ...required.flatMap((key) => (given[key] == null ? fault([key], `${key} is missing.`, "Add it.") : [])),
  ];
  if (faults.length > 0) throw malformed(faults);
}

/** What a call needs from the store, if anything. It throws if the arguments cannot say. */
function storeCallOf(tool: OfferedTool, given: JsonObject, limits: Limits): StoreCall | undefined {
  const sent = argumentsOf(tool, given, limits);
  if ("storeCall" in tool) {
    checkNames(tool, sent);
    return tool.storeCall(sent);
  }
  nodeIdsOf(sent.node_ids);
  if (sent.workflow == null || !tool.optional.includes("workflow")) return undefined;
  if (sent.bundle != null) throw malformed([fault(["bundle"], "Both bundle and workflow are sent.", "Send one.")]);
  return { route: "state", id: textArgument(sent, "workflow") };
}

/** What the store said to a call: its JSON, or that of its problem. */
export type StoreAnswer = { json?: string; refusal?: string };

function answer(tool: OfferedTool, given: JsonObject, context: ToolContext, stored: StoreAnswer): ToolAnswer {
  const { json, refusal } = stored;
  const { limits } = context.settings;
  if (refusal !== undefined) throw new PatchgateError(JSON.parse(refusal));
  // The store was not asked, which may be because the arguments are wrong.
  if (json === undefined && storeCallOf(tool, given, limits)) throw new Error("The store's answer is missing.");
  const sent = argumentsOf(tool, given, limits);
  if ("present" in tool) return tool.present(json ?? "", sent);
  const request = omit(sent, "node_ids");
  const run = (body: JsonObject, within: ToolContext) =>
    tool.answer(Buffer.from(stringifyAsWritten(body)), nodeIdsOf(sent.node_ids), within);
  if (json === undefined) return run(request, context);
  const state: DryRunInput = JSON.parse(json);
  const { workflow, current } = state;
  if (current === undefined) throw noSuchWorkflow(workflow);
  // The config's waivers do not hold for a proposal, so they would mislead here.
  const settings = { ...context.settings, waivers: [], origin: { id: workflow } };
  return run({ ...omit(request, "workflow"), bundle: parseStored(current) }, { ...context, settings, state });
}

export function refusalResult(error: unknown, tool: OfferedTool, given: JsonObject): CallToolResult {
  const refusal = withOwnArguments(problemIn(error), tool, given);
  return resultOf({ outline: problemOutline(refusal), content: { ...refusal }, isError: true });
}

/** Arguments are checked by our own readers and not the SDK's, so that an agent hears of every fault at once. */
export function callTool(tool: OfferedTool, given: JsonObject, context: ToolContext, stored = {}): CallToolResult {
  try {
    return resultOf(answer(tool, given, context, stored));
  } catch (error) {
    return refusalResult(error, tool, given);
  }
}

// The two costly parts of MCP over HTTP: reading a message, and answering a tool's call. Either may run on a worker.

/** One message to `/mcp`, not yet read. */
export interface McpMessage {
  body: Uint8Array;
  settings: Settings;
  hasStore: boolean;
}

/** Stands in a message for a call's arguments, so that the main thread never has to read them. */
export type SealedArguments = { json: string; storeCall?: StoreCall };

/** One call of a tool. Its body is the JSON of its arguments. */
export interface McpToolCall extends McpMessage {
  tool: string;
  stored: StoreAnswer;
}

/** The JSON-RPC envelope around a tool's arguments. */
const ENVELOPE_DEPTH = 2;

/** Answers with the message, or the batch of them, with each call's arguments sealed. */
export const readMcpMessage = ({ body, settings: { limits }, hasStore }: McpMessage): Answer =>
  orRefusal(() => {
    // Our reader, and not the SDK's, so that a repeated key is refused here as everywhere.
    const parsed = parseJson(decode(body), { ...limits, maxDepth: limits.maxDepth + ENVELOPE_DEPTH });
    const calls = [parsed].flat().flatMap((message) => {
      const params = isObject(message) && message.method === "tools/call" ? message.params : undefined;
      if (!isObject(params) || !(params.arguments === undefined || isObject(params.arguments))) return [];
      const given = params.arguments ?? {};
      delete params.arguments;
      return { params, given };
    });
    if (sizeOf(parsed, LARGE_BODY) > LARGE_BODY) {
      throw problem("too_large", `Beside its tools' arguments, the message has over ${LARGE_BODY} characters.`);
    }
    for (const { params, given } of calls) {
      const tool = typeof params.name === "string" ? member(toolsOffered(hasStore), params.name) : undefined;
      const storeCall = tool && unlessProblem(() => storeCallOf(tool, given, limits));
      params.arguments = { json: stringifyAsWritten(given), storeCall } satisfies SealedArguments;
    }
    return { parts: [JSON.stringify(parsed)] };
  });

export function answerToolCall({ tool: name, body, settings, hasStore, stored }: McpToolCall): Answer {
  let summary: ReportSummary | undefined;
  const onReport = (report: VerdictReport) => {
    summary = summaryOf(report);
  };
  const tool = toolsOffered(hasStore)[name] as OfferedTool;
  const result = callTool(tool, parseStored(decode(body)), { settings, onReport }, stored);
  return { parts: [JSON.stringify(result)], summary };
}
