import { hash } from "node:crypto";
import { isContainer } from "../support/values.js";
import { canonicalNumber } from "./spelling.js";
import { Writer, type WriteValue } from "./writer.js";

export const writeCanonical: WriteValue = (out, value, container, key) => {
  if (typeof value === "string") out.quoted(value);
  else if (typeof value === "number") out.ascii(canonicalNumber(container, key, value));
  else if (Array.isArray(value)) out.list(value, writeCanonical);
  else if (isContainer(value)) out.object(value, Object.keys(value).sort(), writeCanonical);
  else out.ascii(String(value ?? null));
};

/** It holds no object, whose keys need sorting, and no number. */
const hasOneSpelling = (value: unknown): boolean =>
  Array.isArray(value) ? value.every(hasOneSpelling) : typeof value !== "number" && !isContainer(value);

/** Canonical JSON (RFC 8785), except that an integer keeps all its digits. */
export function canonical(value: unknown, container?: object, key: string | number = ""): string {
  if (hasOneSpelling(value)) return JSON.stringify(value ?? null);
  return Writer.text((out) => writeCanonical(out, value, container, key));
}

export const hashOf = (value: unknown): string => Writer.hash((out) => writeCanonical(out, value, undefined, ""));

export const sha256 = (text: string): string => hash("sha256", text);
