import { hash } from "node:crypto";
import { isContainer } from "../support/values.js";
import { canonicalNumber } from "./spelling.js";
import { Writer, type WriteValue } from "./writer.js";

const FEW_KEYS = 12;

/** By number of keys: the last list that was sorted, and its result. */
const lastSorts: { keys: string[]; sorted: string[] }[] = [];

/** Most objects have the keys of an earlier one. Sorting each afresh costs a fifth of a large request's time. */
function sortedKeysOf(object: object): readonly string[] {
  const keys = Object.keys(object);
  if (keys.length > FEW_KEYS) return keys.sort();
  const last = lastSorts[keys.length];
  if (last?.keys.every((key, index) => key === keys[index])) return last.sorted;
  const sorted = keys.toSorted();
  lastSorts[keys.length] = { keys, sorted };
  return sorted;
}

export const writeCanonical: WriteValue = (out, value, container, key) => {
  if (typeof value === "string") out.quoted(value);
  else if (typeof value === "number") out.ascii(canonicalNumber(container, key, value));
  else if (!isContainer(value)) out.ascii(String(value ?? null));
  else if (Array.isArray(value)) out.list(value, writeCanonical);
  else out.object(value, sortedKeysOf(value), writeCanonical);
};

/** Canonical JSON (RFC 8785), except that an integer keeps all its digits. */
export function canonical(value: unknown, container?: object, key: string | number = ""): string {
  if (value == null || typeof value === "string") return JSON.stringify(value ?? null);
  return Writer.text((out) => writeCanonical(out, value, container, key));
}

export const hashOf = (value: unknown): string => Writer.hash((out) => writeCanonical(out, value, undefined, ""));

export const sha256 = (text: string): string => hash("sha256", text);
