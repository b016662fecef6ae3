// Where an HTTP request goes, as far as the workflow's own text settles that.

import type { Kind } from "../table/table.js";
import type { Value } from "./parameters.js";

/** It stands for whatever is computed as the workflow runs. */
export const ANY = "*";

export interface Address {
  /** With the port, if that is not the usual one. */
  host: string;
  origin: string;
  hasPassword: boolean;
}

const UNKNOWN: Address = { host: ANY, origin: ANY, hasPassword: false };

/** Parsers disagree on a backslash or a space here, and braces are a placeholder for the model. */
const UP_TO_THE_PATH = /^https?:\/\/[^/?#\\\s{}*]+(?=[/?#]|$)/i;

/** `https://api.test/{{ x }}` has a host. `https://api.test{{ x }}` has none, since `x` may be `.other.test`. */
export function addressOf(url: Pick<Value, "start" | "literal"> | undefined): Address {
  const text = url?.start.trim() ?? "";
  const [head] = UP_TO_THE_PATH.exec(text) ?? [];
  const isClosed = head !== undefined && (url?.literal !== undefined || text[head.length] === "/");
  if (!isClosed || !URL.canParse(head)) return UNKNOWN;
  const { host, origin, username, password } = new URL(head);
  return { host, origin, hasPassword: username !== "" || password !== "" };
}

export interface Request extends Address {
  method: string;
  /** A GET to a known host, with no credential, header or body. Its path and query can only pick what is read there. */
  isPlain: boolean;
  /** A proxy, paging or a redirect may take it, and its credential, to some other host. */
  mayStray: boolean;
}

const ADDS_TO_A_GET =
  /^(authentication|send(Headers|Body|BinaryData)|(header|body)Parameters(Ui|Json)|provideSslCertificates)$/;
const STRAYS = /^(proxy|pagination|sendCredentialsOnCrossOriginRedirect)$/;

export function kindOfMethod(method: string): Kind {
  if (method === ANY) return "command";
  if (method === "DELETE") return "delete";
  return method === "GET" || method === "HEAD" ? "read" : "write";
}

export const isQuery = (name: string): boolean =>
  /^(sendQuery|specifyQuery|jsonQuery|parametersQuery|queryP)/.test(name);

/** `values` holds only what differs from its default. */
export function requestOf(values: readonly (Value & { keys: string[] })[], mayBePlain: boolean): Request {
  const named = (name: string) => values.find(({ keys }) => keys.length === 1 && keys[0] === name);
  const methods = values.filter(({ keys }) => keys[0] === "method" || keys[0] === "requestMethod");
  const { literal = ANY } = methods.length > 1 ? {} : (methods[0] ?? { literal: "GET" });
  const method = /^[a-z]+$/i.test(String(literal)) ? String(literal).toUpperCase() : ANY;
  const address = addressOf(named("url"));
  const mayStray = values.some(({ keys }) => keys[0] === "options" && STRAYS.test(keys[1] ?? ""));
  const isBare = mayBePlain && !address.hasPassword && !values.some(({ keys }) => ADDS_TO_A_GET.test(keys[0] ?? ""));
  return { ...address, method, mayStray, isPlain: method === "GET" && address.host !== ANY && isBare && !mayStray };
}
