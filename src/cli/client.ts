// How a command asks a running service.

import { type Command, InvalidArgumentError, Option } from "commander";
import { naming } from "../formats/files.js";
import { checkWorkflowId } from "../proposals/limits.js";
import { decode } from "../util/decode.js";
import { PatchgateError, type Problem, problem } from "../util/errors.js";
import { DEFAULT_LIMITS } from "../util/limits.js";
import { visible } from "../util/text.js";
import { isObject } from "../util/values.js";
import { readBytes } from "./files.js";
import { notEmpty, withLimits, withVariable } from "./options.js";

export interface ClientFlags {
  url: string;
  tokenFile: string;
  json?: boolean;
}

type Query = Record<string, string | number | undefined>;

interface Asking {
  query?: Query;
  /** JSON, which makes it a POST. */
  body?: string;
  /** How long the whole answer may take. */
  seconds?: number;
}

export const workflowRoute = (id: string, part = ""): string =>
  `workflows/${encodeURIComponent(checkWorkflowId(id))}${part}`;

/** The file is read for each request, so a command that runs for long takes up a rotated token. */
const tokenIn = (file: string): Promise<string> =>
  naming(file, async () => {
    const token = decode(await readBytes(file, DEFAULT_LIMITS)).trim();
    if (/^[\t\x20-\x7e\xa0-\xff]+$/.test(token)) return token;
    throw problem("malformed", "It holds no token. Put the token there, alone on one line.");
  });

function parsed(bytes: Uint8Array, reviver?: (key: string, value: unknown) => unknown): unknown {
  try {
    return JSON.parse(decode(bytes), reviver);
  } catch {
    return undefined;
  }
}

const notTheService = (url: string, what: string) =>
  problem("malformed", `${url} answered with ${what}, which patchgate would not. Check --url.`);

/** The service's own problem, or else what is known of a proxy's page. */
function refusalIn(url: string, status: number, bytes: Uint8Array): PatchgateError {
  const answer = parsed(bytes, (_key, value) => (typeof value === "string" ? visible(value) : value));
  if (isObject(answer) && typeof answer.detail === "string" && answer.status === status && "code" in answer) {
    return new PatchgateError(answer as unknown as Problem);
  }
  if (status >= 500) return problem("busy", `${url} answered with status ${status}.`);
  return notTheService(url, status >= 300 && status < 400 ? "a redirect" : `status ${status}`);
}

export class ServiceClient {
  readonly #flags: ClientFlags;

  constructor(flags: ClientFlags) {
    this.#flags = flags;
  }

  /** An answer from under `/v1`, as it was sent. It throws a refusal, and `busy` if there is no answer. */
  async bytes(route: string, { query = {}, body, seconds = 30 }: Asking = {}): Promise<Uint8Array> {
    const { url, tokenFile } = this.#flags;
    const address = new URL(`${url}/v1/${route}`);
    if (address.username || address.password) throw problem("malformed", "--url takes no password. Use --token-file.");
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) address.searchParams.set(name, `${value}`);
    const headers = { authorization: `Bearer ${await tokenIn(tokenFile)}`, "content-type": "application/json" };
    const signal = AbortSignal.timeout(seconds * 1000);
    const { status, bytes } = await fetch(address, {
      method: body ? "POST" : "GET",
      headers,
      body,
      signal,
      redirect: "manual",
    })
      .then(async (response) => ({ status: response.status, bytes: new Uint8Array(await response.arrayBuffer()) }))
      .catch(({ cause }) => {
        const why = signal.aborted ? `it did not answer in ${seconds} seconds` : (cause?.code ?? cause?.message);
        throw problem("busy", `Cannot reach the service at ${url}: ${why}. Check that it runs, and --url.`);
      });
    if (status >= 300) throw refusalIn(url, status, bytes);
    return bytes;
  }

  /** An answer that has this field, with its text, which keeps every digit of a large number. */
  async json<Answer>(route: string, field: keyof Answer & string, asking?: Asking) {
    const bytes = await this.bytes(route, asking);
    const answer = parsed(bytes);
    if (!isObject(answer) || !(field in answer)) throw notTheService(this.#flags.url, "something else");
    return { answer: answer as Answer, text: decode(bytes) };
  }

  async *pages<Item>(route: string, query: Query = {}): AsyncGenerator<Item[]> {
    for (let cursor: string | null | undefined; cursor !== null; ) {
      const asking: Asking = { query: { ...query, limit: 200, cursor } };
      const { answer } = await this.json<{ items: Item[]; next: string | null }>(route, "items", asking);
      yield answer.items;
      cursor = answer.next ?? null;
    }
  }
}

export function baseUrl(text: string): string {
  if (/^https?:\/\/[^\s?#]+$/.test(text) && URL.canParse(text)) return text.replace(/\/+$/, "");
  throw new InvalidArgumentError("Use a scheme, a host and any path, such as https://gate.example.com.");
}

/** A token has no flag of its own, because other users of a machine can read a command line. */
export function clientCommand(program: Command, name: string, description: string): Command {
  const url = new Option("--url <url>", "the service").default("http://127.0.0.1:8787").argParser(baseUrl);
  const tokenFile = new Option("--token-file <file>", "the file that holds your token").argParser(notEmpty);
  const command = program.command(name).description(description);
  return withLimits(command.addOption(withVariable(url)).addOption(withVariable(tokenFile).makeOptionMandatory()));
}
