// Who sent a request, and whether they may use its route.

import { hash, timingSafeEqual } from "node:crypto";
import type { HonoRequest } from "hono";
import { idOf } from "../formats/index.js";
import type { Settings } from "../formats/settings.js";
import type { Bearer } from "../proposals/store/tokens.js";
import type { WorkflowDocument } from "../schema/document.js";
import type { TokenRole } from "../schema/orders.js";
import type { Caller } from "../schema/proposals.js";
import { type InputFormat, type Inputs, read } from "../schema/read.js";
import { type PatchgateError, problem } from "../util/errors.js";
import { show } from "../util/text.js";

export interface Tokens {
  /** If set, every request but those for health and the page's own files needs it. */
  token?: string;
  /** Opens all that `token` does, and lets a request waive findings. */
  reviewerToken?: string;
}

/** Who may use a route of a service that has tokens. One that has none lets anyone use any. */
export type Access =
  | "anyone"
  /** Anyone, unless the agents' token is set: it is a file that every package has. */
  | "published"
  /** Anyone on a first run, since the route only judges what it is sent. */
  | "stateless"
  | "token";

export interface AccessOptions extends Tokens {
  /** It is on loopback, with no config, ceiling or public URL, so a verdict tells nothing of the operator's. */
  isFirstRun: boolean;
  findStored?: (token: string) => Promise<Bearer | undefined>;
}

const SEND_ONE = 'Send a token, as the header "Authorization: Bearer TOKEN".';
const UNKNOWN_TOKEN =
  "This service does not know the token. It may be mistyped, revoked, rotated, expired, or from another store.";
const FOREIGN_HOST = `Without a token, this service answers only to the name localhost. ${SEND_ONE}`;

export const noToken = (): PatchgateError => problem("unauthorized", SEND_ONE);

/** What a request offers as its token. Basic credentials are for a proxy in front. */
export function tokenIn(request: HonoRequest): string | undefined {
  const header = request.header("authorization");
  return !header || /^Basic /i.test(header) ? undefined : (/^Bearer +(.+)$/i.exec(header)?.[1] ?? "");
}

const ONLY_A_PERSON = "Only a person can waive a finding: send the reviewer's bearer token.";

export const waiverRefusalFor = (caller: Caller | undefined): string | undefined =>
  caller?.role === "reviewer" ? undefined : ONLY_A_PERSON;

/** A page on another site can reach loopback by pointing its own name there, but it cannot take one of these names. */
export const isLoopbackUrl = (url: string): boolean =>
  URL.canParse(url) && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);

const hashOfToken = (token: string) => hash("sha256", token, "buffer");

/** HTTP drops the white space round a header's value, so a token that is read from a file may keep its newline. */
function sendable(token: string | undefined, name: string): string | undefined {
  if (!token) return undefined;
  const trimmed = token.trim();
  if (/^[\t\x20-\x7e\xa0-\xff]+$/.test(trimmed)) return trimmed;
  const cause = trimmed === "" ? "is only white space" : "has a line break or other character that HTTP cannot carry";
  throw problem("malformed", `The ${name} ${cause}, so no client could send it. Use letters, digits and punctuation.`);
}

/** The tokens as a client sends them. It refuses any that could not work. */
export function checkTokens(tokens: Tokens): Tokens {
  const token = sendable(tokens.token, "token (PATCHGATE_TOKEN)");
  const reviewerToken = sendable(tokens.reviewerToken, "reviewer's token (PATCHGATE_REVIEWER_TOKEN)");
  if (!token || token !== reviewerToken) return { token, reviewerToken };
  const cause = "The two tokens are the same, so every agent could waive its own findings.";
  throw problem("malformed", `${cause} Set different ones.`);
}

/** What a caller is told of itself. */
export const callerOf = ({ name, role, workflows }: Bearer): Caller => ({ name, role, workflows });

export const fromEnvironment = (role: TokenRole): Caller => ({ name: `env:${role}`, role, workflows: null });

/** Gives whom a request's token names, or undefined if it may go on with none. Otherwise it throws. */
type Authenticate = (request: HonoRequest, access: Access) => Promise<Bearer> | Bearer | undefined;

export function authenticator({ isFirstRun, findStored, ...tokens }: AccessOptions): Authenticate {
  const { token, reviewerToken } = checkTokens(tokens);
  if (!token && !reviewerToken && !findStored) return () => undefined;
  const agent = token ? hashOfToken(token) : undefined;
  const reviewer = reviewerToken ? hashOfToken(reviewerToken) : undefined;

  async function storedCallerWith(sent: string): Promise<Bearer> {
    const caller = await findStored?.(sent);
    if (!caller) throw problem("unauthorized", sent === "" ? SEND_ONE : UNKNOWN_TOKEN);
    return caller;
  }

  return (request, access) => {
    if (access === "anyone" || (access === "published" && !agent)) return undefined;
    const sent = tokenIn(request);
    if (sent === undefined) {
      if (access !== "stateless" || !isFirstRun || agent) throw noToken();
      if (!isLoopbackUrl(request.url)) throw problem("unauthorized", FOREIGN_HOST);
      return undefined;
    }
    // Digests have one length, so the comparison takes one time.
    const isSent = (expected?: Buffer) => expected !== undefined && timingSafeEqual(hashOfToken(sent), expected);
    if (isSent(reviewer)) return fromEnvironment("reviewer");
    return isSent(agent) ? fromEnvironment("agent") : storedCallerWith(sent);
  };
}

/** A document with no id of its own is taken for the first workflow, so that its files' names pick nothing. */
export const confined = (settings: Settings, workflows: readonly string[]): Settings => ({
  ...settings,
  confinedTo: workflows,
  origin: { id: workflows[0] ?? "" },
});

/** A bundle's id picks what the config says of it, so a made-up one would show another workflow's protected steps. */
export function refuseOtherWorkflows(
  documents: (WorkflowDocument | undefined)[],
  { confinedTo, origin }: Settings,
): void {
  const ids = confinedTo ? documents.map((document) => document && idOf(document, origin)) : [];
  const other = ids.find((id) => id && !confinedTo?.includes(id));
  if (other) throw problem("not_found", `This token is for other workflows than ${show(other)}.`);
}

/** A request that brings its own bundles, if the caller may ask about them. */
export function readRequest<F extends InputFormat>(format: F, body: Uint8Array, settings: Settings): Inputs[F] {
  const request = read(format, body, settings.limits);
  const { bundle, before, after } = request as Partial<Record<"bundle" | "before" | "after", WorkflowDocument>>;
  refuseOtherWorkflows([bundle, before, after], settings);
  return request;
}
