// JSON as it is sent and shown.

import { hash } from "node:crypto";
import { isContainer, member } from "../values.js";
import { canonicalNumber, hasSpelling, keysInOrder, numberText, stringifyAsWritten } from "./spelling.js";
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

function holdsLongList(value: unknown, depth: number): value is object {
  if (Array.isArray(value)) return value.length > LONG_LIST && !hasSpelling(value);
  return depth > 0 && isContainer(value) && Object.values(value).some((inner) => holdsLongList(inner, depth - 1));
}

/** The text of `jsonText(value)`, a part at a time. A full report can be 200 MiB, which is too much for one string. */
export function* jsonParts(value: unknown, depth = LIST_DEPTH): Iterable<string> {
  if (!holdsLongList(value, depth)) return yield jsonText(value);
  if (Array.isArray(value)) {
    for (let at = 0; at < value.length; at += LONG_LIST) {
      yield (at === 0 ? "[" : ",") + jsonText(value.slice(at, at + LONG_LIST)).slice(1, -1);
    }
    return yield "]";
  }
  for (const [index, key] of keysInOrder(value)
    .filter((each) => member(value, each) !== undefined)
    .entries()) {
    const inner = member(value, key);
    yield `${index === 0 ? "{" : ","}${jsonText(key)}:`;
    yield* typeof inner === "number" ? [numberText(value, key, inner)] : jsonParts(inner, depth - 1);
  }
  yield "}";
}

// One spelling for each value, so that equal values have equal hashes.

const inUtf16Order = (keys: string[]) => keys.sort();

export const writeCanonical: WriteValue = (out, value, container, key = "") => {
  if (typeof value === "string") out.quoted(value);
  else if (isContainer(value)) out.container(value, writeCanonical, inUtf16Order);
  else out.ascii(typeof value === "number" ? canonicalNumber(container, key, value) : String(value ?? null));
};

/** Canonical JSON (RFC 8785), except that an integer keeps all its digits. A number's container knows those. */
export const canonical = (value: unknown, container?: object, key?: string | number): string =>
  Writer.text((out) => writeCanonical(out, value, container, key));

export const hashOf = (value: unknown): string => Writer.hash((out) => writeCanonical(out, value));

export const sha256 = (text: string): string => hash("sha256", text);
