// The two costly parts of MCP over HTTP: reading a message, and answering a tool's call. Either may run on a worker.

import type { Settings } from "../../formats/settings.js";
import { type Answer, orRefusal, type ReportSummary, summaryOf } from "../../report/answer.js";
import type { VerdictReport } from "../../schema/reports.js";
import { decode } from "../../util/decode.js";
import { problem, unlessProblem } from "../../util/errors.js";
import { parseJson, parseStored } from "../../util/json/parse.js";
import { stringifyAsWritten } from "../../util/json/spelling.js";
import { LARGE_BODY } from "../../util/runner.js";
import { isObject, member } from "../../util/values.js";
import { callTool, type StoreAnswer, storeCallOf } from "./call.js";
import { sizeOf } from "./fit.js";
import { type OfferedTool, type StoreCall, toolsOffered } from "./tools.js";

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
