import { hash } from "node:crypto";
import { isContainer } from "../support/values.js";
import { canonicalNumber } from "./spelling.js";
import { Writer, type WriteValue } from "./writer.js";

function canonicalWriter(sort: (keys: string[]) => readonly string[]): WriteValue {
  const write: WriteValue = (out, value, container, key) => {
    if (typeof value === "string") out.quoted(value);
    else if (typeof value === "number") out.ascii(canonicalNumber(container, key, value));
    else if (!isContainer(value)) out.ascii(String(value ?? null));
    else if (Array.isArray(value)) out.list(value, write);
    else out.object(value, sort(Object.keys(value)), write);
  };
  return write;
}

export const writeCanonical = canonicalWriter((keys) => keys.sort());

/** Most objects of a bundle have the keys of an earlier one. Sorting each afresh costs a fifth of a large request. */
function sorterThatRemembers(): (keys: string[]) => readonly string[] {
  const lastByCount = new Map<number, { keys: string[]; sorted: string[] }>();
  return (keys) => {
    const last = lastByCount.get(keys.length);
    if (last?.keys.every((key, index) => key === keys[index])) return last.sorted;
    const sorted = keys.toSorted();
    lastByCount.set(keys.length, { keys, sorted });
    return sorted;
  };
}

/** Canonical JSON (RFC 8785), except that an integer keeps all its digits. */
export function canonical(value: unknown, container?: object, key: string | number = ""): string {
  if (value == null || typeof value === "string") return JSON.stringify(value ?? null);
  return Writer.text((out) => writeCanonical(out, value, container, key));
}

export function hashOf(value: unknown): string {
  const write = canonicalWriter(sorterThatRemembers());
  return Writer.hash((out) => write(out, value, undefined, ""));
}

export const sha256 = (text: string): string => hash("sha256", text);
