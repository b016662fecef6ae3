// `client/` is how the commands and n8n's hook ask a running service.

import { checkWorkflowId } from "../proposals/limits.js";
import type { Proposal, StoredWorkflow } from "../schema/proposals.js";
import { decode } from "../util/decode.js";
import { PatchgateError, type Problem, problem, problemIn } from "../util/errors.js";
import { visible } from "../util/text.js";
import { isObject } from "../util/values.js";
import { type Asking, jsonIn, type Server, secretIn, send } from "./http.js";

export interface Connection {
  url: string;
  tokenFile: string;
}

export const workflowRoute = (id: string, part = ""): string =>
  `workflows/${encodeURIComponent(checkWorkflowId(id))}${part}`;

/** Seconds for a large change to wait its turn and be judged. */
const PATIENCE = 120;

const notTheService = ({ url, setting }: Server, what: string) =>
  problem("malformed", `${url} answered with ${what}, which patchgate would not. Check ${setting}.`);

/** The service's own problem, or else what is known of a proxy's page. */
function refusalIn(server: Server, status: number, bytes: Uint8Array): PatchgateError {
  const answer = jsonIn(bytes, (_key, value) => (typeof value === "string" ? visible(value) : value));
  if (isObject(answer) && typeof answer.detail === "string" && answer.status === status && "code" in answer) {
    return new PatchgateError(answer as unknown as Problem);
  }
  if (status >= 500) return problem("busy", `${server.url} answered with status ${status}.`);
  return notTheService(server, status >= 300 && status < 400 ? "a redirect" : `status ${status}`);
}

export class ServiceClient {
  readonly #server: Server;
  readonly #tokenFile: string;

  constructor({ url, tokenFile }: Connection, setting = "--url") {
    this.#server = { name: "the service", url, setting };
    this.#tokenFile = tokenFile;
  }

  /** An answer from under `/v1`, as it was sent. It throws a refusal, and `busy` if there is no answer. */
  async bytes(route: string, asking: Asking = {}): Promise<Uint8Array> {
    // It is read for each request, so that a program that runs for long takes up a rotated token.
    const token = await secretIn(this.#tokenFile, "token");
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const { status, bytes } = await send(this.#server, `/v1/${route}`, headers, asking);
    if (status >= 300) throw refusalIn(this.#server, status, bytes);
    return bytes;
  }

  /** An answer that has this field, with its text, which keeps every digit of a large number. */
  async json<Answer>(route: string, field: keyof Answer & string, asking?: Asking) {
    const bytes = await this.bytes(route, asking);
    const answer = jsonIn(bytes);
    if (!isObject(answer) || !(field in answer)) throw notTheService(this.#server, "something else");
    return { answer: answer as Answer, text: decode(bytes) };
  }

  /** Sends a change or a decision, and gives the proposal as it then stands. */
  submit(route: string, body: string, asking?: Asking) {
    return this.json<Proposal>(route, "review_hash", { seconds: PATIENCE, ...asking, body });
  }

  async *pages<Item>(route: string, query: Asking["query"] = {}): AsyncGenerator<Item[]> {
    for (let cursor: string | null | undefined; cursor !== null; ) {
      const asking: Asking = { query: { ...query, limit: 200, cursor } };
      const { answer } = await this.json<{ items: Item[]; next: string | null }>(route, "items", asking);
      yield answer.items;
      cursor = answer.next ?? null;
    }
  }

  /** Undefined if it has no revision yet. */
  workflow(id: string, asking?: Asking): Promise<StoredWorkflow | undefined> {
    return this.json<StoredWorkflow>(workflowRoute(id), "revision", asking).then(
      ({ answer }) => answer,
      (error) => (problemIn(error).code === "not_found" ? undefined : Promise.reject(error)),
    );
  }
}
