// Writes new YAML. Readers differ, so text is left bare only where versions 1.1 and 1.2 both take it for that text.

import { keysInOrder, memberAsWritten, numberText } from "../json/spelling.js";
import { checkLimit, type Limits } from "../limits.js";
import { isContainer, member } from "../values.js";

/** How a file sets out its blocks, in columns. */
export interface Layout {
  mapIndent: number;
  listIndent: number;
  /** A list's `-` with the spaces after it. */
  dashWidth: number;
  /** Whether text of several lines may be a `|` block. */
  literals: boolean;
}

const USUAL_LAYOUT: Layout = { mapIndent: 2, listIndent: 2, dashWidth: 2, literals: true };

/** The first map and list that a file nests set the pattern for new ones. */
export function layoutOf(text: string): Layout {
  const mapIndent = /^\w.*:[ \t\r]*\n( {1,8})[^\s#-]/m.exec(text)?.[1]?.length ?? USUAL_LAYOUT.mapIndent;
  const list = /^( *)\w.*:[ \t\r]*\n\1( {0,8})(- {1,7})[^\s#]/m.exec(text);
  return {
    ...USUAL_LAYOUT,
    mapIndent,
    listIndent: list?.[2]?.length ?? mapIndent,
    dashWidth: list?.[3]?.length ?? USUAL_LAYOUT.dashWidth,
  };
}

// Readers of YAML differ, so text is left bare only where versions 1.1 and 1.2 both take it for that text.

const KEYWORD = /^(y|n|yes|no|on|off|true|false|null|e[-+]?\d+)$/i;
/** Numbers, dates, `<<` and YAML's own marks all start with something else. */
const SAFE_START = /^[\p{L}_/]/u;
const ENDS_BARE_TEXT = /: | #|[: ]$|[^\S ]/;
const ENDS_BARE_TEXT_IN_BRACKETS = /[,:?[\]{}]/;
/** What a screen may not show, or a reader may refuse or take for a line break. */
const HIDDEN = /(?![\n\t])[\p{Cc}\p{Cs}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\ufffe\uffff]/gu;

const hasHidden = (text: string) => text.search(HIDDEN) >= 0;

function escapeOf(char: string): string {
  const hex = (char.codePointAt(0) ?? 0).toString(16);
  return char.length > 1 ? `\\U${hex.padStart(8, "0")}` : `\\u${hex.padStart(4, "0")}`;
}

export const quotedString = (text: string): string => JSON.stringify(text).replace(HIDDEN, escapeOf);

export function yamlString(text: string, { inBrackets }: { inBrackets: boolean }): string {
  const isBare =
    SAFE_START.test(text) &&
    !KEYWORD.test(text) &&
    !ENDS_BARE_TEXT.test(text) &&
    !hasHidden(text) &&
    !(inBrackets && ENDS_BARE_TEXT_IN_BRACKETS.test(text));
  return isBare ? text : quotedString(text);
}

/** YAML 1.1 takes `1e3` for text. It wants a point, and a sign on the exponent. */
const yamlNumber = (json: string): string => json.replace(/^(-?\d+)(?=e)/i, "$1.0").replace(/e(?=\d)/i, "$&+");

/** Text of several lines as a `|` block, unless its white space would make that unclear. */
function literalOf(text: string): { header: string; lines: string[] } | undefined {
  if (!text.includes("\n") || hasHidden(text) || /^\s|\n\n$|[ \t](\n|$)/.test(text)) return undefined;
  return { header: text.endsWith("\n") ? "|" : "|-", lines: text.replace(/\n$/, "").split("\n") };
}

/** A value by its place, since only a container remembers how a number was written. */
export interface Slot {
  container: object;
  key: string;
}

/** YAML wants a `?` before a key of over 1,024 characters. */
export const LONGEST_UNMARKED_KEY = 1000;

export const valueInSlot = ({ container, key }: Slot): unknown => member(container, key);
export const isFilled = (value: unknown): value is object => isContainer(value) && Object.keys(value).length > 0;
export const indented = (lines: string[], columns: number): string[] =>
  lines.map((line) => line && " ".repeat(columns) + line);

const slotsOf = (container: object): Slot[] => keysInOrder(container).map((key) => ({ container, key }));

/** Indentation multiplies a value's size, so one that could not be read back is refused before it is set out. */
export function checkRoom({ container, key }: Slot, limits: Limits): void {
  checkLimit("maxYamlBytes", memberAsWritten(container, key, "", "").length, limits, "The patched bundle");
}

/** A value on one line. */
export function inlineValue(slot: Slot, place: { inBrackets: boolean }): string {
  const value = valueInSlot(slot);
  if (typeof value === "string") return yamlString(value, place);
  if (typeof value === "number") return yamlNumber(numberText(slot.container, slot.key, value));
  if (!isContainer(value)) return String(value);
  const entries = slotsOf(value).map(inlineEntry).join(", ");
  return Array.isArray(value) ? `[${entries}]` : `{${entries}}`;
}

/** An entry of a `[…]` or `{…}`. */
export function inlineEntry(slot: Slot): string {
  const value = inlineValue(slot, { inBrackets: true });
  if (Array.isArray(slot.container)) return value;
  const key = yamlString(slot.key, { inBrackets: true });
  return `${key.length > LONGEST_UNMARKED_KEY ? "? " : ""}${key}: ${value}`;
}

/** The lines of a value in a block. The first goes on the line of its `-` or `key:`. */
export function linesAfterMark(slot: Slot, mark: "-" | ":", layout: Layout, anchor = ""): string[] {
  const value = valueInSlot(slot);
  const gap = mark === "-" ? " ".repeat(layout.dashWidth - mark.length) : " ";
  const label = anchor && `${gap}&${anchor}`;
  if (isFilled(value)) {
    const lines = blockLines(value, layout);
    if (mark === ":") return [label, ...indented(lines, Array.isArray(value) ? layout.listIndent : layout.mapIndent)];
    const [first = "", ...rest] = indented(lines, layout.dashWidth);
    return anchor ? [label, first, ...rest] : [first.slice(mark.length), ...rest];
  }
  const lead = anchor ? `${label} ` : gap;
  const literal = layout.literals && typeof value === "string" && literalOf(value);
  if (literal) return [lead + literal.header, ...indented(literal.lines, layout.mapIndent)];
  return [lead + inlineValue(slot, { inBrackets: false })];
}

/** The lines of an entry of a block. */
export function entryLines(slot: Slot, layout: Layout): string[] {
  const mark = Array.isArray(slot.container) ? "-" : ":";
  const [first, ...rest] = linesAfterMark(slot, mark, layout);
  const key = mark === "-" ? "" : yamlString(slot.key, { inBrackets: false });
  return key.length > LONGEST_UNMARKED_KEY ? [`? ${key}`, mark + first, ...rest] : [key + mark + first, ...rest];
}

const blockLines = (value: object, layout: Layout): string[] =>
  slotsOf(value).flatMap((slot) => entryLines(slot, layout));

export function freshYaml(value: object, limits: Limits): string {
  checkRoom({ container: [value], key: "0" }, limits);
  return `${blockLines(value, USUAL_LAYOUT).join("\n")}\n`;
}
