import { isContainer, type JsonObject, member, shallowCopy } from "../values.js";

// JSON.parse forgets two things that we must not: how a number was written (1.0, 9007199254740993), and the order of
// keys that look like integers. A container remembers them under a symbol, which `{ ...copy }` keeps and JSON ignores.
const SPELLING = Symbol("spelling");

/** By key. A list has a list of them, which can be spliced along with it. */
type Numbers = Record<string | number, string | undefined>;

interface Spelling {
  numbers: Numbers;
  keys?: string[];
}

type Spelt = { [SPELLING]?: Spelling };

function spellingFor(container: Spelt): Spelling {
  container[SPELLING] ??= { numbers: Array.isArray(container) ? [] : Object.create(null) };
  return container[SPELLING];
}

export function recordNumber(container: object, key: string | number, written: string): void {
  if (written !== String(Number(written))) spellingFor(container).numbers[key] = written;
}

export function recordKeyOrder(container: object, keys: string[]): void {
  spellingFor(container).keys = keys;
}

export const hasSpelling = (container: object): boolean => SPELLING in container;

/** The number at `key` as its source wrote it. */
export function numberText(container: object | undefined, key: string | number, value: number): string {
  const written = (container as Spelt | undefined)?.[SPELLING]?.numbers[key];
  return written !== undefined && Number(written) === value ? written : String(value);
}

export const isIntegerText = (written: string): boolean => /^-?\d+$/.test(written);

/** The number at `key` in its one spelling: as JavaScript writes it, except that an integer keeps all its digits. */
export function canonicalNumber(container: object | undefined, key: string | number, value: number): string {
  if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return String(value);
  const written = numberText(container, key, value);
  return isIntegerText(written) ? written : String(value);
}

/** An object's keys in the order of its source, then those added since. */
export function keysInOrder(object: object): string[] {
  const written = (object as Spelt)[SPELLING]?.keys;
  if (!written) return Object.keys(object);
  return [...new Set([...written.filter((key) => Object.hasOwn(object, key)), ...Object.keys(object)])];
}

/** A value out of its container. A number that JavaScript would write otherwise brings its digits along. */
export interface Written {
  value?: unknown;
  digits?: string;
}

export function writtenAt(container: object, key: string | number): Written {
  const value = member(container, key);
  const digits = typeof value === "number" ? numberText(container, key, value) : undefined;
  return digits === undefined || digits === String(value) ? { value } : { value, digits };
}

/** A shallow copy with spellings of its own. A plain one would share its original's. */
export function editableCopy(container: object): object {
  const copy: Spelt = Array.isArray(container) ? (container.slice() as object) : shallowCopy(container);
  const { numbers, keys } = (container as Spelt)[SPELLING] ?? {};
  if (!numbers) return copy;
  const own = Array.isArray(copy) ? copy.map((_, at) => numbers[at]) : Object.assign(Object.create(null), numbers);
  copy[SPELLING] = { numbers: own, keys };
  return copy;
}

/** The spellings of an `editableCopy`, which take each write that it takes. */
export function numberSpellingsOf(container: object): Numbers {
  const { numbers } = spellingFor(container);
  if (Array.isArray(numbers) && Array.isArray(container)) numbers.length = container.length;
  return numbers;
}

export function isSpeltWithin(value: unknown): boolean {
  if (!isContainer(value)) return false;
  if (hasSpelling(value)) return true;
  if (Array.isArray(value)) return value.some(isSpeltWithin);
  for (const key in value) if (isSpeltWithin((value as JsonObject)[key])) return true;
  return false;
}

/** Deep equality of JSON values. Key order does not count; every digit of an integer does. */
export function sameJson(left: unknown, right: unknown): boolean {
  if (left === right) return true;
  if (!isContainer(left) || !isContainer(right) || Array.isArray(left) !== Array.isArray(right)) return false;
  const keys = Object.keys(left);
  return keys.length === Object.keys(right).length && keys.every((key) => sameMember(left, right, key));
}

export function sameMember(left: object | undefined, right: object | undefined, key: string, rightKey = key): boolean {
  const was = member(left, key);
  const is = member(right, rightKey);
  if (typeof was !== "number" || was !== is) return sameJson(was, is);
  return canonicalNumber(left, key, was) === canonicalNumber(right, rightKey, was);
}

/** JSON.stringify, with numbers and keys as their source wrote them. */
export function stringifyAsWritten(value: unknown, indent = "", margin = "\n"): string {
  if (!isContainer(value) || (indent === "" && !isSpeltWithin(value))) return JSON.stringify(value);
  const inner = margin + indent;
  const write = (key: string | number) => memberAsWritten(value, key, indent, inner);
  const parts = Array.isArray(value)
    ? value.map((_, index) => write(index))
    : keysInOrder(value)
        .filter((key) => (value as JsonObject)[key] !== undefined)
        .map((key) => `${JSON.stringify(key)}:${indent && " "}${write(key)}`);
  const body = indent && parts.length > 0 ? inner + parts.join(`,${inner}`) + margin : parts.join(",");
  return Array.isArray(value) ? `[${body}]` : `{${body}}`;
}

export function memberAsWritten(container: object, key: string | number, indent: string, margin: string): string {
  const value = member(container, key);
  return typeof value === "number" ? numberText(container, key, value) : stringifyAsWritten(value, indent, margin);
}
