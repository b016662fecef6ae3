// JSON as it is sent and shown.

import { hash } from "node:crypto";
import { isContainer, type JsonObject, member } from "../values.js";
import { canonicalNumber, hasSpelling, keysInOrder, memberAsWritten, stringifyAsWritten } from "./spelling.js";
import { Writer, type WriteValue } from "./writer.js";

/** All that a screen may not show. JSON.stringify escapes the control characters below U+0020 itself. */
const INVISIBLE = /[\u007f-\u009f\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

const escapeOf = (codeUnit: string) => `\\u${codeUnit.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** JSON text with its invisible and direction-changing characters written as escapes. */
function escaped(json: string): string {
  // Most reports are ASCII, which is several times quicker to find out than to search one.
  if (Buffer.byteLength(json) === json.length && !json.includes("\u007f")) return json;
  return json.replace(INVISIBLE, (char) => char.split("").map(escapeOf).join(""));
}

/** Any answer as JSON, with numbers and keys as they were sent, and with invisible characters as escapes. */
export const jsonText = (value: unknown, indent = ""): string => escaped(stringifyAsWritten(value, indent));

/** An object's JSON, with more members whose values are JSON already. */
export function jsonWith(value: object, members: Record<string, string>): string {
  const more = Object.entries(members).map(([name, text]) => `,${JSON.stringify(name)}:${text}`);
  return `${jsonText(value).slice(0, -1)}${more.join("")}}`;
}

/** An answer's long lists lie no deeper than this, as in `report.graph_export.nodes`. */
const LIST_DEPTH = 3;
const LONG_LIST = 200;

const PRINTER = Symbol("printer");

type Printed = { [PRINTER]?: () => Iterable<string> };

/** Gives a list, which must not change again, a quicker way to its JSON. No copy of the list inherits it. */
export const withPrinter = <T>(list: T[], print: () => Iterable<string>): T[] =>
  Object.defineProperty(list, PRINTER, { value: print });

function holdsLongList(value: unknown, depth: number): value is object {
  if (Array.isArray(value)) return PRINTER in value || (value.length > LONG_LIST && !hasSpelling(value));
  if (depth === 0 || !isContainer(value)) return false;
  for (const key in value) if (holdsLongList((value as JsonObject)[key], depth - 1)) return true;
  return false;
}

/** A list's JSON, from that of a few items at a time. */
export function* listParts<T>(items: readonly T[], membersOf: (some: T[]) => string): Iterable<string> {
  yield "[";
  for (let at = 0; at < items.length; at += LONG_LIST) {
    yield (at > 0 ? "," : "") + membersOf(items.slice(at, at + LONG_LIST));
  }
  yield "]";
}

/** What stands between the brackets of a list's JSON, or the quotes of a string's. */
export const innerJson = (value: unknown[] | string): string => jsonText(value).slice(1, -1);

/** The text of `jsonText(value)`, a part at a time. A full report can be 200 MiB, which is too much for one string. */
export function* jsonParts(value: unknown, depth = LIST_DEPTH): Iterable<string> {
  if (!holdsLongList(value, depth)) return yield jsonText(value);
  if (Array.isArray(value)) return yield* (value as Printed)[PRINTER]?.() ?? listParts(value, innerJson);
  let text = "";
  let mark = "{";
  for (const key of keysInOrder(value)) {
    const inner = member(value, key);
    if (inner === undefined) continue;
    text += `${mark}${JSON.stringify(key)}:`;
    mark = ",";
    if (!holdsLongList(inner, depth - 1)) text += memberAsWritten(value, key, "", "\n");
    else {
      yield escaped(text);
      yield* jsonParts(inner, depth - 1);
      text = "";
    }
  }
  yield escaped(`${text}}`);
}

// One spelling for each value, so that equal values have equal hashes.

/** Most objects have only a few keys, and for those `sort` takes several times as long to start as this does to end. */
function inUtf16Order(keys: string[]): string[] {
  if (keys.length > 16) return keys.sort();
  for (let next = 1; next < keys.length; next++) {
    const key = keys[next] as string;
    let at = next;
    for (; at > 0 && (keys[at - 1] as string) > key; at--) keys[at] = keys[at - 1] as string;
    keys[at] = key;
  }
  return keys;
}

export const writeCanonical: WriteValue = (out, value, container, key = "") => {
  if (typeof value === "string") out.quoted(value);
  else if (isContainer(value)) out.container(value, writeCanonical, inUtf16Order);
  else out.ascii(typeof value === "number" ? canonicalNumber(container, key, value) : String(value ?? null));
};

/** Without numbers or objects there is no choice of digits or order, so JSON.stringify gives the same, sooner. */
const hasOneSpelling = (value: unknown): boolean =>
  Array.isArray(value) ? value.every(hasOneSpelling) : typeof value !== "number" && !isContainer(value);

/** Canonical JSON (RFC 8785), except that an integer keeps all its digits. A number's container knows those. */
export const canonical = (value: unknown, container?: object, key?: string | number): string =>
  hasOneSpelling(value)
    ? JSON.stringify(value ?? null)
    : Writer.text((out) => writeCanonical(out, value, container, key));

export const hashOf = (value: unknown): string => Writer.hash((out) => writeCanonical(out, value));

/** A document's nodes and edges lie no deeper than this, as in `workflow.nodes.draft`. */
const PART_DEPTH = 3;
/** In bytes. To note where each of millions of smaller ones lies would fill a worker's heap. */
const SMALLEST_PART = 32;

/** Writes canonical JSON, but leaves each container at that depth to `writePart`. */
function downTo(depth: number, writePart: (out: Writer, part: object) => void): WriteValue {
  const deeper = depth > 0 && downTo(depth - 1, writePart);
  return (out, value, container, key) => {
    if (!isContainer(value)) writeCanonical(out, value, container, key);
    else if (deeper) out.container(value, deeper, inUtf16Order);
    else writePart(out, value);
  };
}

/** `hashOf` a document, and of a patched copy. What the copy shares with it, which is nearly all, is written once. */
export function hashesOf(original: unknown, copy: unknown): [string, string] {
  const places = new Map<object, [start: number, end: number]>();
  const writeAndNote = downTo(PART_DEPTH, (out, part) => {
    const start = out.position;
    writeCanonical(out, part);
    if (out.position - start >= SMALLEST_PART) places.set(part, [start, out.position]);
  });
  const bytes = Writer.bytes((out) => writeAndNote(out, original));
  const copyOrWrite = downTo(PART_DEPTH, (out, part) => {
    const place = places.get(part);
    if (place) out.bytes(bytes, place[0], place[1]);
    else writeCanonical(out, part);
  });
  return [`sha256:${sha256(bytes)}`, Writer.hash((out) => copyOrWrite(out, copy))];
}

export const sha256 = (text: string | Uint8Array): string => hash("sha256", text);
