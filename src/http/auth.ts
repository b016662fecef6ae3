import { hash, timingSafeEqual } from "node:crypto";
import { problem } from "../support/problem.js";

export interface Tokens {
  /** If set, every request but those for health and the page's own files needs it. */
  token?: string;
  /** Opens all that `token` does, and lets a request waive findings. */
  reviewerToken?: string;
}

export type Role = "reviewer" | "caller" | "stranger";

const hashOfToken = (token: string) => hash("sha256", token, "buffer");

/** HTTP drops the white space round a header's value, so a token that is read from a file may keep its newline. */
function sendable(token: string | undefined, name: string): string | undefined {
  if (!token) return undefined;
  const trimmed = token.trim();
  if (/^[\t\x20-\x7e\xa0-\xff]+$/.test(trimmed)) return trimmed;
  const cause = trimmed === "" ? "is only white space" : "has a line break or other character that HTTP cannot carry";
  throw problem("malformed", `The ${name} ${cause}, so no client could send it. Use letters, digits and punctuation.`);
}

export function roleReader(tokens: Tokens): (authorization: string | undefined) => Role {
  const token = sendable(tokens.token, "token (PATCHGATE_TOKEN)");
  const reviewerToken = sendable(tokens.reviewerToken, "reviewer's token (PATCHGATE_REVIEWER_TOKEN)");
  if (token && token === reviewerToken) {
    throw problem(
      "malformed",
      "The two tokens are the same, so every agent could waive its own findings. Set different ones.",
    );
  }
  const caller = token ? hashOfToken(token) : undefined;
  const reviewer = reviewerToken ? hashOfToken(reviewerToken) : undefined;
  return (authorization) => {
    const [, sent] = /^Bearer +(.+)$/i.exec(authorization ?? "") ?? [];
    // Digests have one length, so the comparison takes one time.
    const isSent = (expected?: Buffer) =>
      sent !== undefined && expected !== undefined && timingSafeEqual(hashOfToken(sent), expected);
    if (isSent(reviewer)) return "reviewer";
    return !caller || isSent(caller) ? "caller" : "stranger";
  };
}
