import { keysInOrder, memberAsWritten, numberText } from "../../json/spelling.js";
import { checkLimit, type Limits } from "../../support/limits.js";
import { isContainer, member } from "../../support/values.js";
import { type Layout, USUAL_LAYOUT } from "./layout.js";
import { literalOf, yamlNumber, yamlString } from "./scalars.js";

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
