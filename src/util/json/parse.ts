// Strict JSON. It refuses a repeated key, keeps how numbers were spelt, and says where and why a text is malformed.

import { createRequire } from "node:module";
import { lazy } from "../collections.js";
import { type Fault, fault, malformed } from "../errors.js";
import { checkLimit, DEEPEST, DEFAULT_LIMITS, type Limits, MAX_FAULTS } from "../limits.js";
import { show } from "../text.js";
import { isBlank, isContainer, type JsonObject, member, type Path, pathOf, pointerStep, setMember } from "../values.js";
import { recordKeyOrder, recordNumber } from "./spelling.js";

/** The character codes of JSON's syntax. An enum, because the build writes its values into the loops that use them. */
export enum Char {
  Space = 32,
  Quote = 34,
  Comma = 44,
  Minus = 45,
  Zero = 48,
  Nine = 57,
  Colon = 58,
  OpenList = 91,
  Backslash = 92,
  CloseList = 93,
  OpenObject = 123,
  CloseObject = 125,
  Tilde = 126,
}

/** Strict JSON that loses nothing. `base` is where the text sits in the request, for the faults. */
export function parseJson(text: string, limits: Limits, base: Path = []): unknown {
  const { depth, keys, lossy } = scan(text);
  checkLimit("maxDepth", depth + base.length, limits);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw malformed(syntaxFaults(text, base));
  }
  const faults = lossy || keys !== countKeys(value) ? readClosely(text, value, base) : [];
  if (faults.length > 0) throw malformed(faults);
  return value;
}

const countKeys = (value: unknown): number => (isContainer(value) ? countKeysIn(value) : 0);

function countKeysIn(container: object): number {
  let count = 0;
  if (Array.isArray(container)) for (let at = 0; at < container.length; at++) count += countKeys(container[at]);
  else for (const key in container) count += 1 + countKeys((container as JsonObject)[key]);
  return count;
}

interface Open {
  container: object;
  key: string | number;
  keys: Set<string> | undefined;
}

/** The slow reading: records spellings on `root`, and finds repeated keys and numbers that are out of range. */
function readClosely(text: string, root: unknown, base: Path): Fault[] {
  const faults: Fault[] = [];
  const outer: Open[] = [];
  let open: Open = { container: [root], key: -1, keys: undefined };

  const report = (message: string, hint: string, line: number, column: number) => {
    if (faults.length >= MAX_FAULTS) return;
    const path = [...outer, open].slice(1).map(({ key }) => key);
    faults.push({ ...fault([...base, ...path], message, hint), line: line + 1, column: column + 1 });
  };
  const nextValue = () => {
    if (typeof open.key === "number") open.key++;
    return member(open.container, open.key);
  };
  const begin = (keys?: Set<string>) => {
    const value = nextValue();
    outer.push(open);
    open = { container: isContainer(value) ? value : {}, key: keys ? "" : -1, keys };
  };
  const end = () => {
    const keys = [...(open.keys ?? [])];
    if (keys.some((key) => /^\d+$/.test(key))) recordKeyOrder(open.container, keys);
    open = outer.pop() ?? open;
  };

  jsonc().visit(text, {
    onObjectBegin: () => begin(new Set()),
    onArrayBegin: () => begin(),
    onObjectEnd: end,
    onArrayEnd: end,
    onObjectProperty(key, _offset, _length, line, column) {
      open.key = key;
      if (open.keys?.has(key)) {
        report(`The key ${show(key)} appears twice.`, "Keep one: two parsers could read two values.", line, column);
      }
      open.keys?.add(key);
    },
    onLiteralValue(value, offset, length, line, column) {
      nextValue();
      if (typeof value !== "number") return;
      if (Number.isFinite(value)) recordNumber(open.container, open.key, text.slice(offset, offset + length));
      else report("The number is out of range.", "Keep it under 1e308, or write it as a string.", line, column);
    },
  });
  return faults;
}

/** What the store holds was checked on its way in, and stays readable when the operator lowers a limit. */
export const parseStored = <T>(text: string): T => parseJson(text, { ...DEFAULT_LIMITS, maxDepth: 2 * DEEPEST }) as T;

interface Scan {
  depth: number;
  /** Colons outside strings: one for each key, repeated ones too. */
  keys: number;
  /** Whether JSON.parse would forget how a number or the order of keys was written. */
  lossy: boolean;
}

const NUMBER = /[-+.\deE]+/y;

const isDigit = (code: number) => code >= Char.Zero && code <= Char.Nine;

function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end !== -1; end = text.indexOf('"', end + 1)) {
    let slashes = 0;
    while (text.charCodeAt(end - slashes - 1) === Char.Backslash) slashes++;
    if (slashes % 2 === 0) return end;
  }
  return text.length;
}

/** One quick pass over JSON text, well formed or not, for what JSON.parse does not tell. */
function scan(text: string): Scan {
  let depth = 0;
  let deepest = 0;
  let keys = 0;
  let lossy = false;
  let lastString = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === Char.Quote) {
      lastString = at;
      at = endOfString(text, at);
    } else if (code === Char.Colon) {
      keys++;
      const first = text.charCodeAt(lastString + 1);
      lossy ||= isDigit(first) || first === Char.Backslash;
    } else if (code === Char.OpenObject || code === Char.OpenList) {
      if (++depth > deepest) deepest = depth;
    } else if (code === Char.CloseObject || code === Char.CloseList) {
      depth--;
    } else if (isDigit(code) || code === Char.Minus) {
      NUMBER.lastIndex = at;
      const written = NUMBER.exec(text)?.[0] ?? "-";
      lossy ||= written !== String(Number(written));
      at += written.length - 1;
    }
  }
  return { depth: deepest, keys, lossy };
}

type Diagnosis = [cause: string, hint: string];

const COMMENT: Diagnosis = ["a comment", "Remove it: JSON has no comments."];
const TRAILING_COMMA: Diagnosis = ["a trailing comma", "Remove the comma before the closing bracket."];
const CUT_OFF: Diagnosis = ["the text is cut off", "Send the whole text, with every bracket and string closed."];
const FENCE: Diagnosis = ["a Markdown code fence", "Keep only the JSON between the two ``` lines."];
const CONFLICT: Diagnosis = ["a merge conflict marker", "Resolve the conflict."];

const BY_CODE: Record<string, Diagnosis> = {
  InvalidCommentToken: COMMENT,
  InvalidNumberFormat: ["a malformed number", "Write it like 12, -0.5 or 1e3."],
  UnexpectedEndOfNumber: ["a malformed number", "Write it like 12, -0.5 or 1e3."],
  PropertyNameExpected: ["a key is missing", "Put each key in double quotes."],
  ValueExpected: ["a value is missing", "Add the value, or remove the extra comma."],
  ColonExpected: ["a colon is missing", "Put a colon between the key and its value."],
  CommaExpected: ["a comma is missing", "Put a comma between two values."],
  CloseBraceExpected: ["an object is not closed", "Close it with }."],
  CloseBracketExpected: ["a list is not closed", "Close it with ]."],
  EndOfFileExpected: ["more text follows the value", "Send one JSON value and nothing else."],
  UnexpectedEndOfString: ["a string is not closed on its line", 'Close it with ", and write a line break as \\n.'],
  InvalidUnicode: ["a malformed \\u escape", "Follow \\u with four hex digits."],
  InvalidEscapeCharacter: ["an unknown escape", "Write a backslash as \\\\."],
  InvalidCharacter: ["a control character in a string", "Write a tab as \\t and a line break as \\n."],
};

function explain(code: string, text: string, offset: number, length: number): Diagnosis {
  const token = text.slice(offset, offset + length);
  const runsToEnd = offset + length >= text.trimEnd().length;
  if (code === "InvalidCommentToken") return COMMENT;
  if (token.startsWith("```")) return FENCE;
  if (/^([<=>])\1{6}/.test(token)) return CONFLICT;
  if (token === "" || (runsToEnd && code.startsWith("UnexpectedEnd"))) return CUT_OFF;
  if (/^[\]}]$/.test(token) && text.slice(0, offset).trimEnd().endsWith(",")) return TRAILING_COMMA;
  return BY_CODE[code] ?? [`unexpected ${show(token)}`, 'Use straight double quotes ("), and true, false or null.'];
}

/** Says where and why JSON.parse refused the text. */
function syntaxFaults(text: string, base: Path): Fault[] {
  if (isBlank(text)) return [fault(base, "The text is empty.", "Send a JSON object.")];
  const faults: Fault[] = [];
  let lastOffset = -1;
  const onError = (code: number, offset: number, length: number, line: number, column: number) => {
    if (offset === lastOffset) return;
    lastOffset = offset;
    const explanation = explain(jsonc().printParseErrorCode(code), text, offset, length);
    const [cause, hint] = explanation;
    const message = `Not valid JSON at line ${line + 1}, column ${column + 1}: ${cause}.`;
    faults.push({ ...fault(base, message, hint), line: line + 1, column: column + 1 });
    // The parser finds its feet after these two. After any other, what it reports is only an echo.
    const recovers = explanation === COMMENT || explanation === TRAILING_COMMA;
    if (!recovers || faults.length >= MAX_FAULTS) throw new RangeError("enough");
  };
  try {
    jsonc().visit(text, { onError }, { disallowComments: true });
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  return faults.length > 0 ? faults : [fault(base, "Not valid JSON.", "Look for invisible characters between values.")];
}

/**
 * A caller's value as plain JSON of our own, so that nothing is shared with it and no getter can answer twice.
 * A key whose value is undefined is left out, as JSON.stringify would.
 */
export function copyJson(root: unknown, limits: Limits): unknown {
  const path: (string | number)[] = [];
  let leastBytes = 0;

  function copyAt(key: string | number, value: unknown): unknown {
    // A host's YAML reader gives aliases as shared objects, which unfold here. As JSON, each value takes two bytes.
    leastBytes += 2;
    checkLimit("maxBytes", leastBytes, limits);
    path.push(key);
    const copied = copy(value);
    path.pop();
    return copied;
  }

  function copy(value: unknown): unknown {
    if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value))
      return value;
    if (isContainer(value)) checkLimit("maxDepth", path.length + 1, limits);
    if (Array.isArray(value)) return Array.from(value, (item, index) => copyAt(index, item));
    if (Object.prototype.toString.call(value) !== "[object Object]") {
      throw malformed([
        fault(path, "The value is not JSON.", "Use objects, lists, strings, numbers, booleans and null."),
      ]);
    }
    const object: JsonObject = {};
    for (const [key, inner] of Object.entries(value as JsonObject)) {
      if (inner !== undefined) setMember(object, key, copyAt(key, inner));
    }
    return object;
  }

  return copy(root);
}

/** jsonc-parser, loaded on first use: clean input never needs it, and the command starts sooner without it. */
export const jsonc = lazy<typeof import("jsonc-parser")>(() => createRequire(import.meta.url)("jsonc-parser"));

export interface Position {
  line: number;
  column: number;
}

export const FIRST_LINE: Position = { line: 1, column: 1 };

function withAncestors(pointer: string): string[] {
  const chain = [""];
  for (const key of pathOf(pointer)) chain.push(chain.at(-1) + pointerStep(key));
  return chain;
}

/** Where each pointer, or the nearest thing above it, is written in JSON text. One pass, and no tree in memory. */
export function positionsInJson(text: string, pointers: readonly string[]): Position[] {
  const chains = pointers.map(withAncestors);
  const wanted = new Set(chains.flat());
  const found = new Map<string, Position>();
  const open: { pointer: string | undefined; key: string | number }[] = [];

  const mark = (line: number, column: number): string | undefined => {
    const parent = open.at(-1);
    if (parent && parent.pointer === undefined) return undefined;
    const pointer = parent ? parent.pointer + pointerStep(parent.key) : "";
    if (!wanted.has(pointer)) return undefined;
    if (!found.has(pointer)) found.set(pointer, { line: line + 1, column: column + 1 });
    return pointer;
  };
  const markValue = (line: number, column: number) => {
    const parent = open.at(-1);
    if (typeof parent?.key === "number") parent.key++;
    return mark(line, column);
  };

  jsonc().visit(text, {
    onObjectBegin: (_offset, _length, line, column) => void open.push({ pointer: markValue(line, column), key: "" }),
    onArrayBegin: (_offset, _length, line, column) => void open.push({ pointer: markValue(line, column), key: -1 }),
    onObjectEnd: () => open.pop(),
    onArrayEnd: () => open.pop(),
    onLiteralValue: (_value, _offset, _length, line, column) => markValue(line, column),
    onObjectProperty(key, _offset, _length, line, column) {
      const parent = open.at(-1);
      if (parent) parent.key = key;
      mark(line, column);
    },
  });
  return chains.map((chain) => found.get(chain.findLast((pointer) => found.has(pointer)) ?? "") ?? FIRST_LINE);
}
