import { hash } from "node:crypto";
import { isContainer } from "../support/values.js";
import { sortedKeysOf } from "./sorted-keys.js";
import { canonicalNumber } from "./spelling.js";
import { Writer, type WriteValue } from "./writer.js";

export const writeCanonical: WriteValue = (out, value, container, key) => {
  if (typeof value === "string") out.quoted(value);
  else if (typeof value === "number") out.ascii(canonicalNumber(container, key, value));
  else if (isContainer(value)) writeMembers(out, value, writeCanonical);
  else out.ascii(String(value ?? null));
};

function writeMembers(out: Writer, container: object, write: WriteValue): void {
  if (Array.isArray(container)) out.list(container, write);
  else out.object(container, sortedKeysOf(container), write);
}

/** It holds no object, whose keys need sorting, and no number. */
const hasOneSpelling = (value: unknown): boolean =>
  Array.isArray(value) ? value.every(hasOneSpelling) : typeof value !== "number" && !isContainer(value);

/** Canonical JSON (RFC 8785), except that an integer keeps all its digits. */
export function canonical(value: unknown, container?: object, key: string | number = ""): string {
  if (hasOneSpelling(value)) return JSON.stringify(value ?? null);
  return Writer.text((out) => writeCanonical(out, value, container, key));
}

export const hashOf = (value: unknown): string => Writer.hash((out) => writeCanonical(out, value, undefined, ""));

/** In a bundle, each node and each edge is this far down. */
const PART_DEPTH = 3;

/** Writes canonical JSON, but leaves each container at this depth to `writePart`. */
function writerDownTo(depth: number, writePart: (out: Writer, part: object) => void): WriteValue {
  const deeper = depth > 0 ? writerDownTo(depth - 1, writePart) : undefined;
  return (out, value, container, key) => {
    if (!isContainer(value)) writeCanonical(out, value, container, key);
    else if (deeper) writeMembers(out, value, deeper);
    else writePart(out, value);
  };
}

/** The `hashOf` each. The parts that the second shares with the first are copied, and not written again. */
export function hashesOf(first: unknown, second: unknown): [string, string] {
  const spans = new Map<object, [start: number, end: number]>();
  const writeAndNote = writerDownTo(PART_DEPTH, (out, part) => {
    const start = out.position;
    writeMembers(out, part, writeCanonical);
    spans.set(part, [start, out.position]);
  });
  const bytes = Writer.bytes((out) => writeAndNote(out, first, undefined, ""));
  const copyOrWrite = writerDownTo(PART_DEPTH, (out, part) => {
    const span = spans.get(part);
    if (span) out.bytes(bytes.subarray(span[0], span[1]));
    else writeMembers(out, part, writeCanonical);
  });
  return [`sha256:${hash("sha256", bytes)}`, Writer.hash((out) => copyOrWrite(out, second, undefined, ""))];
}

export const sha256 = (text: string): string => hash("sha256", text);
