import { hash, timingSafeEqual } from "node:crypto";
import { problem } from "../input/problem.js";

export interface Tokens {
  /** If set, every request but those for health and the page's own files needs it. */
  token?: string;
  /** Opens all that `token` does, and lets a request waive findings. */
  reviewerToken?: string;
}

export type Role = "reviewer" | "caller" | "stranger";

const digestOf = (token: string) => hash("sha256", token, "buffer");

export function roleReader({ token, reviewerToken }: Tokens): (authorization: string | undefined) => Role {
  if (token && token === reviewerToken) {
    throw problem(
      "malformed",
      "The two tokens are the same, so every agent could waive its own findings. Set different ones.",
    );
  }
  const [caller, reviewer] = [token, reviewerToken].map((each) => (each ? digestOf(each) : undefined));
  return (authorization) => {
    const [, sent] = /^Bearer +(.+)$/i.exec(authorization ?? "") ?? [];
    // Digests have one length, so the comparison takes one time.
    const isSent = (expected?: Buffer) =>
      sent !== undefined && expected !== undefined && timingSafeEqual(digestOf(sent), expected);
    if (isSent(reviewer)) return "reviewer";
    return !caller || isSent(caller) ? "caller" : "stranger";
  };
}
