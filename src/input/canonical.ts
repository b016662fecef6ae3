import { hash } from "node:crypto";
import { canonicalNumber } from "./spelling.js";
import { isContainer, type JsonObject } from "./values.js";

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters that JSON escapes
const NEEDS_ESCAPE = /["\\\u0000-\u001f\ud800-\udfff]/;

/** JSON.stringify for a string, without the cost of the call in the usual case. */
export const quote = (text: string): string => (NEEDS_ESCAPE.test(text) ? JSON.stringify(text) : `"${text}"`);

/** Canonical JSON (RFC 8785), except that an integer keeps all its digits. */
export function canonical(value: unknown, container?: object, key: string | number = ""): string {
  if (typeof value === "string") return quote(value);
  if (typeof value === "number") return canonicalNumber(container, key, value);
  if (!isContainer(value)) return String(value ?? null);
  let body = "";
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++)
      body += (index > 0 ? "," : "") + canonical(value[index], value, index);
    return `[${body}]`;
  }
  for (const name of Object.keys(value).sort()) {
    const inner = (value as JsonObject)[name];
    if (inner !== undefined) body += `${body && ","}${quote(name)}:${canonical(inner, value, name)}`;
  }
  return `{${body}}`;
}

export const sha256 = (text: string): string => hash("sha256", text);

export const hashOf = (value: unknown): string => `sha256:${sha256(canonical(value))}`;
