// One request to another server, with a secret from a file.

import { readFile } from "node:fs/promises";
import { decode } from "../util/decode.js";
import { diskProblem, problem, unlessProblem } from "../util/errors.js";
import { showAsSpelt } from "../util/text.js";

/** A server, as its user named it. */
export interface Server {
  /** What a message calls it. */
  name: string;
  url: string;
  /** The flag or variable that gave the URL. */
  setting: string;
}

export interface Asking {
  query?: Record<string, string | number | undefined>;
  /** JSON, which makes it a POST. */
  body?: string;
  /** How long the whole answer may take. */
  seconds?: number;
  /** When those seconds began, if several requests share them. */
  since?: number;
}

export const URL_HINT = "Use a scheme, a host and any path, such as https://gate.example.com.";

/** Undefined unless a path can be put after it. */
export const baseUrlIn = (text: string): string | undefined =>
  /^https?:\/\/[^\s?#]+$/.test(text) && URL.canParse(text) ? text.replace(/\/+$/, "") : undefined;

export async function secretIn(file: string, what: "token" | "key"): Promise<string> {
  // As `not_found`, it could pass for the server's answer.
  const unread = (error: unknown) => problem("malformed", diskProblem("read", file, error).message);
  const bytes = await readFile(file).catch((error) => Promise.reject(unread(error)));
  const secret = unlessProblem(() => decode(bytes).trim()) ?? "";
  if (/^[\t\x20-\x7e\xa0-\xff]+$/.test(secret)) return secret;
  throw problem(
    "malformed",
    `${showAsSpelt(file)} holds no ${what}. Put the ${what} there as text, alone on one line.`,
  );
}

/** It follows no redirect, which would take the secret elsewhere. It throws `busy` if there is no answer. */
export async function send(
  { name, url, setting }: Server,
  path: string,
  headers: Record<string, string>,
  { query = {}, body, seconds = 30, since = Date.now() }: Asking,
): Promise<{ status: number; bytes: Uint8Array }> {
  const address = new URL(url + path);
  if (address.username || address.password) throw problem("malformed", `${setting} takes no password.`);
  for (const [key, value] of Object.entries(query)) if (value !== undefined) address.searchParams.set(key, `${value}`);
  const signal = AbortSignal.timeout(Math.max(0, since + seconds * 1000 - Date.now()));
  return fetch(address, { method: body ? "POST" : "GET", headers, body, signal, redirect: "manual" })
    .then(async (response) => ({ status: response.status, bytes: new Uint8Array(await response.arrayBuffer()) }))
    .catch(({ cause }) => {
      const why = signal.aborted ? `it did not answer in ${seconds} seconds` : (cause?.code ?? cause?.message);
      throw problem("busy", `Cannot reach ${name} at ${url}: ${why}. Check that it runs, and ${setting}.`);
    });
}

/** Undefined for what is not JSON. */
export function jsonIn(bytes: Uint8Array, reviver?: (key: string, value: unknown) => unknown): unknown {
  try {
    return JSON.parse(decode(bytes), reviver);
  } catch {
    return undefined;
  }
}
