// JSON as it is sent and shown.

import { hash } from "node:crypto";
import { isContainer, type JsonObject, member } from "../values.js";
import { canonicalNumber, keysInOrder, numberText, stringifyAsWritten } from "./spelling.js";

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
const LONG_LIST = 1000;

function holdsLongList(value: unknown, depth: number): value is object {
  if (Array.isArray(value)) return value.length > LONG_LIST;
  return depth > 0 && isContainer(value) && Object.values(value).some((inner) => holdsLongList(inner, depth - 1));
}

/** The text of `jsonText(value)`, a part at a time. A full report can be 200 MiB, which is too much for one string. */
export function* jsonParts(value: unknown, depth = LIST_DEPTH): Iterable<string> {
  if (!holdsLongList(value, depth)) return yield jsonText(value);
  const isList = Array.isArray(value);
  const keys = isList ? value.keys() : keysInOrder(value).filter((key) => member(value, key) !== undefined);
  let separator = isList ? "[" : "{";
  for (const key of keys) {
    yield isList ? separator : `${separator}${jsonText(key)}:`;
    const inner = member(value, key);
    if (typeof inner === "number") yield numberText(value, key, inner);
    else yield* jsonParts(inner, isList ? 0 : depth - 1);
    separator = ",";
  }
  yield isList ? "]" : "}";
}

// One spelling for each value, so that equal values have equal hashes.

/** Canonical JSON (RFC 8785), except that an integer keeps all its digits. A number's container knows those. */
export function canonical(value: unknown, container?: object, key: string | number = ""): string {
  if (typeof value === "number") return canonicalNumber(container, key, value);
  if (!isContainer(value)) return JSON.stringify(value ?? null);
  return containerText(value, canonical, (keys) => keys.sort());
}

/** A value comes with its place, because its container knows how a number was spelt. */
export type Writer = (value: unknown, container?: object, key?: string | number) => string;

/** A list or an object as JSON, with its keys in this order. A member that is undefined is left out. */
export function containerText(container: object, write: Writer, inOrder: (keys: string[]) => string[]): string {
  if (Array.isArray(container)) return `[${container.map((item, index) => write(item, container, index)).join(",")}]`;
  const object = container as JsonObject;
  const keys = inOrder(Object.keys(object).filter((key) => object[key] !== undefined));
  return `{${keys.map((key) => `${JSON.stringify(key)}:${write(object[key], object, key)}`).join(",")}}`;
}

export const hashOf = (value: unknown): string => `sha256:${sha256(canonical(value))}`;

export const sha256 = (text: string): string => hash("sha256", text);
