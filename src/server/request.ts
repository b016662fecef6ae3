import { setMaxListeners } from "node:events";
import type { HttpBindings } from "@hono/node-server";
import type { HonoRequest } from "hono";
import { checkTokenName, LARGEST_PAGE, LONGEST_WAIT, PAGE_SIZE } from "../proposals/limits.js";
import type { PageRange } from "../proposals/store/pages.js";
import type { AnswerFormat } from "../report/answer.js";
import { isOneOf, VIEWS, type View } from "../schema/orders.js";
import { fault, malformed, problem } from "../util/errors.js";
import { checkLimit, type Limits } from "../util/limits.js";
import { LARGE_BODY } from "../util/runner.js";
import { chooseFrom, show } from "../util/text.js";
import { TIME_HINT, timeIn } from "../util/time.js";
import { formatsOf, type OperationName } from "./operations.js";
import type { QueryName } from "./routes.js";

/**
 * Reads a body within the limit. `onLarge` is called once, before a large one is buffered, and may refuse it.
 * Hono's own bodyLimit would halve the throughput of small requests.
 */
export async function readBody(request: HonoRequest, limits: Limits, onLarge: () => void): Promise<Uint8Array> {
  const declared = request.header("content-length");
  const cutOff = () => {
    throw problem("malformed", "The connection ended before the body did.");
  };
  if (declared !== undefined) {
    checkLimit("maxBytes", Number(declared), limits);
    if (Number(declared) > LARGE_BODY) onLarge();
    return new Uint8Array(await request.raw.arrayBuffer().catch(cutOff));
  }
  const reader = request.raw.body?.getReader();
  const chunks = [] as Uint8Array[];
  for (let total = 0; reader; ) {
    const { value } = await reader.read().catch(cutOff);
    if (!value) break;
    if (total <= LARGE_BODY && total + value.length > LARGE_BODY) onLarge();
    total += value.length;
    checkLimit("maxBytes", total, limits);
    chunks.push(value);
  }
  return Buffer.concat(chunks);
}

/** Lets go of each chunk once it is sent. */
export const streamOf = (chunks: Uint8Array[]): ReadableStream<Uint8Array> =>
  new ReadableStream({
    pull(controller) {
      const chunk = chunks.shift();
      if (chunk) controller.enqueue(chunk);
      else controller.close();
    },
  });

const ENDED = problem("malformed", "The connection ended before the answer was ready.");

/**
 * A signal that aborts once the answer is sent, or its client has gone. From here on the client may stay silent for as
 * long as its answer takes, since the wait is ours.
 */
export function watchClient({ incoming: { socket }, outgoing }: HttpBindings): AbortSignal {
  if (socket.destroyed) return AbortSignal.abort(ENDED);
  const control = new AbortController();
  const end = () => {
    socket.off("close", end);
    control.abort(ENDED);
  };
  // Of several requests sent down one connection, only the first hears that it has closed.
  setMaxListeners(0, socket);
  socket.once("close", end);
  outgoing.once("close", end);
  outgoing.on("timeout", () => outgoing.headersSent && socket.destroy());
  return control.signal;
}

export function readQuery(operation: OperationName, request: HonoRequest): { view: View; format: AnswerFormat } {
  const view = request.query("view") ?? "full";
  const format = request.query("format") ?? "json";
  const formats = formatsOf(operation);
  if (isOneOf(VIEWS, view) && isOneOf(formats, format)) return { view, format };
  const misfit = (name: string, value: string, valid: readonly string[]) =>
    valid.includes(value) ? [] : [fault([], `?${name} cannot be ${show(value)} here.`, chooseFrom(value, valid))];
  throw malformed([...misfit("view", view, VIEWS), ...misfit("format", format, formats)]);
}

type QueryValues = Record<string, string>;

const misfit = (name: QueryName, value: string, hint: string) =>
  malformed([fault([], `${name} cannot be ${show(value)}.`, hint)]);

export function numberIn(query: QueryValues, name: QueryName, least: number, most: number): number | undefined {
  const text = query[name];
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw misfit(name, text, `Use a whole number from ${least} to ${most}.`);
}

export function choiceIn<T extends string>(query: QueryValues, name: QueryName, valid: readonly T[]): T | undefined {
  const text = query[name];
  if (text === undefined || isOneOf(valid, text)) return text;
  throw misfit(name, text, chooseFrom(text, valid));
}

export function momentIn(query: QueryValues, name: "since" | "until"): string | undefined {
  const text = query[name];
  const time = text === undefined ? undefined : timeIn(text, name === "since" ? "first" : "last");
  if (text === undefined || time) return time;
  throw misfit(name, text, TIME_HINT);
}

export const tokenNameIn = (query: QueryValues, name: "author" | "actor"): string | undefined =>
  query[name] === undefined ? undefined : checkTokenName(name, query[name]);

export function rangeIn(query: QueryValues): PageRange {
  const { cursor } = query;
  if (cursor && !/^[1-9]\d{0,14}$/.test(cursor)) throw misfit("cursor", cursor, "Send the last page's next.");
  return { limit: numberIn(query, "limit", 1, LARGEST_PAGE) ?? PAGE_SIZE, below: cursor ? Number(cursor) : undefined };
}

export const waitIn = (query: QueryValues): number | undefined => numberIn(query, "wait", 0, LONGEST_WAIT);
