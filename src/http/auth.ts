import { hash, timingSafeEqual } from "node:crypto";
import type { TokenRole } from "../schema/orders.js";
import type { Caller } from "../schema/proposals.js";
import { type PatchgateError, problem } from "../support/problem.js";

export interface Tokens {
  /** If set, every request but those for health and the page's own files needs it. */
  token?: string;
  /** Opens all that `token` does, and lets a request waive findings. */
  reviewerToken?: string;
}

export interface Identity {
  /** It may use the routes that need no store. */
  isAdmitted: boolean;
  /** Whom its token names, if anyone. */
  caller?: Caller;
}

const NO_TOKEN = 'Send a token, as the header "Authorization: Bearer TOKEN".';
const UNKNOWN_TOKEN = "This service does not know the token. It may be mistyped, revoked, or from another store.";

const tokenIn = (authorization = ""): string | undefined => /^Bearer +(.+)$/i.exec(authorization)?.[1];

export const unauthorized = (authorization: string | undefined): PatchgateError =>
  problem("unauthorized", tokenIn(authorization) === undefined ? NO_TOKEN : UNKNOWN_TOKEN);

const ONLY_A_PERSON = "Only a person can waive a finding: send the reviewer's bearer token.";

export const waiverRefusalFor = (caller: Caller | undefined): string | undefined =>
  caller?.role === "reviewer" ? undefined : ONLY_A_PERSON;

const fromEnvironment = (role: TokenRole): Identity => ({
  isAdmitted: true,
  caller: { name: `env:${role}`, role, workflows: null },
});

const hashOfToken = (token: string) => hash("sha256", token, "buffer");

/** HTTP drops the white space round a header's value, so a token that is read from a file may keep its newline. */
function sendable(token: string | undefined, name: string): string | undefined {
  if (!token) return undefined;
  const trimmed = token.trim();
  if (/^[\t\x20-\x7e\xa0-\xff]+$/.test(trimmed)) return trimmed;
  const cause = trimmed === "" ? "is only white space" : "has a line break or other character that HTTP cannot carry";
  throw problem("malformed", `The ${name} ${cause}, so no client could send it. Use letters, digits and punctuation.`);
}

type Identify = (authorization: string | undefined, needsCaller?: boolean) => Identity | Promise<Identity>;

export function identifier(tokens: Tokens, findStored?: (token: string) => Promise<Caller | undefined>): Identify {
  const token = sendable(tokens.token, "token (PATCHGATE_TOKEN)");
  const reviewerToken = sendable(tokens.reviewerToken, "reviewer's token (PATCHGATE_REVIEWER_TOKEN)");
  if (token && token === reviewerToken) {
    throw problem(
      "malformed",
      "The two tokens are the same, so every agent could waive its own findings. Set different ones.",
    );
  }
  const agent = token ? hashOfToken(token) : undefined;
  const reviewer = reviewerToken ? hashOfToken(reviewerToken) : undefined;
  const nameless: Identity = { isAdmitted: !agent };
  return (authorization, needsCaller) => {
    const sent = tokenIn(authorization);
    if (sent === undefined) return nameless;
    // Digests have one length, so the comparison takes one time.
    const isSent = (expected?: Buffer) => expected !== undefined && timingSafeEqual(hashOfToken(sent), expected);
    if (isSent(reviewer)) return fromEnvironment("reviewer");
    if (isSent(agent)) return fromEnvironment("agent");
    if (!findStored) return nameless;
    return findStored(sent).then(
      (caller) => (caller ? { isAdmitted: true, caller } : nameless),
      (storeFault) => (nameless.isAdmitted && !needsCaller ? nameless : Promise.reject(storeFault)),
    );
  };
}
