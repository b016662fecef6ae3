// Replaces stretches of a YAML text, in either of its two styles.

import { isCollection } from "yaml";
import { checkLimit, type Limits } from "../limits.js";
import type { Hunk, YamlEntry } from "./plan.js";
import { entryLines, indented, inlineEntry, inlineValue, type Layout, linesAfterMark, type Slot } from "./print.js";
import type { YamlTree } from "./tree.js";

/** A YAML text, and replacements in it that are made from its start to its end. */
export class Splices {
  /** The text to search. Every line of it ends in `\n`. */
  readonly text: string;
  readonly #original: string;
  readonly #tree: YamlTree;
  readonly #limits: Limits;
  readonly #newline: string;
  #written = "";
  #copiedTo = 0;

  constructor(original: string, tree: YamlTree, limits: Limits) {
    this.text = tree.text;
    this.#original = original;
    this.#tree = tree;
    this.#limits = limits;
    this.#newline = newlineOf(original);
  }

  replace(start: number, end: number, text: string): void {
    this.#written += this.#original.slice(this.#copiedTo, start) + text.replaceAll("\n", this.#newline);
    this.#copiedTo = Math.max(this.#copiedTo, end);
    checkLimit("maxYamlBytes", this.#written.length, this.#limits, "The patched bundle");
  }

  insert(offset: number, text: string): void {
    this.replace(offset, offset, text);
  }

  result(): string {
    return this.#written + this.#original.slice(this.#copiedTo);
  }

  columnOf(offset: number): number {
    return this.#tree.positionAt(offset).column - 1;
  }

  /** Whether only indentation comes before this on its line. */
  startsLine(offset: number): boolean {
    return this.text.slice(offset - this.columnOf(offset), offset).trimStart() === "";
  }

  /** The start of the line after what ends here. */
  lineAfter(end: number): number {
    return this.text.indexOf("\n", end - 1) + 1;
  }

  /** Past what a sticky pattern matches here. */
  skip(offset: number, pattern: RegExp): number {
    pattern.lastIndex = offset;
    return offset + (pattern.exec(this.text)?.[0].length ?? 0);
  }

  commentsIn(start: number, end: number): string[] {
    const signs = [...this.text.slice(start, end).matchAll(/#/g)];
    return signs.flatMap(({ index }) => this.#tree.comments.get(start + index) ?? []);
  }
}

export const newlineOf = (text: string): string => /\r\n?|\n/.exec(text)?.[0] ?? "\n";

const WHITE_SPACE = /[ \t\r\n]*/y;
const EMPTY_AND_COMMENT_LINES = /([ \t]*(#[^\n]*)?\r?\n)*/y;

const isInBrackets = (entry?: YamlEntry) =>
  isCollection(entry?.value) && entry.value.flow === true && entry.value.items.length > 0;

/** Edits a collection that is set out by indentation. Comments in what it removes stay, each on a line of its own. */
export class BlockEditor {
  readonly #splices: Splices;
  readonly #layout: Layout;

  constructor(splices: Splices, layout: Layout) {
    this.#splices = splices;
    this.#layout = layout;
  }

  replaceValue(entry: YamlEntry, slot: Slot, anchor?: string): void {
    const splices = this.#splices;
    const { afterMark = 0 } = entry;
    const [first = "", ...rest] = linesAfterMark(slot, entry.key ? ":" : "-", this.#layout, anchor);
    const old = splices.text.slice(afterMark, entry.end);
    if (rest.length === 0 && !old.includes("\n")) {
      if (old === "") splices.insert(afterMark, first);
      else splices.replace(entry.end - old.replace(/^[ \t]+/, "").length, entry.end, first.trimStart());
      return;
    }
    const end = splices.lineAfter(entry.end);
    const firstLineEnd = splices.lineAfter(afterMark);
    const heading = [first, ...splices.commentsIn(afterMark, firstLineEnd)].join(" ");
    const below = [...rest, ...splices.commentsIn(firstLineEnd, end)];
    splices.replace(afterMark, end, `${heading}\n${this.#linesAt(entry, below)}`);
  }

  swap({ previous, removed, added, next }: Hunk): void {
    const splices = this.#splices;
    const lines = added.flatMap((slot) => this.#linesOf(slot, previous ?? next));
    const first = removed[0];
    const last = removed.at(-1);
    if (first && last) {
      const end = this.#endOfRemoval(last);
      this.#replaceLines(first, end, [...splices.commentsIn(first.start, end), ...lines]);
    } else if (previous) {
      // Comments that are indented under an entry belong to it.
      const ownComments = new RegExp(`( {${splices.columnOf(previous.start) + 1},}#[^\n]*\n)*`, "y");
      splices.insert(splices.skip(splices.lineAfter(previous.end), ownComments), this.#linesAt(previous, lines));
    } else if (next) {
      const margin = " ".repeat(splices.columnOf(next.start));
      splices.insert(next.start, this.#linesAt(next, lines).trimStart() + margin);
    }
  }

  /** A list with one item a line stays that way. */
  #linesOf(slot: Slot, neighbour?: YamlEntry): string[] {
    if (!Array.isArray(slot.container) || !isInBrackets(neighbour)) return entryLines(slot, this.#layout);
    return ["-".padEnd(this.#layout.dashWidth) + inlineValue(slot, { inBrackets: false })];
  }

  #linesAt({ start }: YamlEntry, lines: string[]): string {
    return indented(lines, this.#splices.columnOf(start))
      .map((line) => `${line}\n`)
      .join("");
  }

  /** Without literals, what trails an entry goes with it, so that no `|` block before it can take those lines in. */
  #endOfRemoval(entry: YamlEntry): number {
    const end = this.#splices.lineAfter(entry.end);
    return this.#layout.literals ? end : this.#splices.skip(end, EMPTY_AND_COMMENT_LINES);
  }

  #replaceLines(first: YamlEntry, end: number, lines: string[]): void {
    const splices = this.#splices;
    const text = this.#linesAt(first, lines);
    if (splices.startsLine(first.start)) splices.replace(first.start - splices.columnOf(first.start), end, text);
    // It shares its line with a `-`, and so does what takes its place.
    else if (text) splices.replace(first.start, end, text.trimStart());
    else splices.replace(first.start, splices.skip(end, WHITE_SPACE), "");
  }
}

const TRAILING_COMMENT = /[ \t]*,?[ \t]*#[^\r\n]*/y;

/** Edits a collection in brackets. Comments in what it removes stay. */
export class FlowEditor {
  readonly #splices: Splices;

  constructor(splices: Splices) {
    this.#splices = splices;
  }

  replaceValue(entry: YamlEntry, slot: Slot, anchor?: string): void {
    const start = entry.afterMark ?? entry.start;
    const gap = entry.afterMark === undefined ? "" : " ";
    const value = (anchor ? `&${anchor} ` : "") + inlineValue(slot, { inBrackets: true });
    this.#splices.replace(start, entry.end, (this.#comments(entry, start, entry.end) || gap) + value);
  }

  swap({ previous, removed, added, next }: Hunk): void {
    const splices = this.#splices;
    const first = removed[0];
    const last = removed.at(-1);
    const gap = this.#gapBefore((first ?? next ?? previous) as YamlEntry);
    const text = added.map(inlineEntry).join(`,${gap}`);
    if (first && last) {
      // An entry that leaves no other in its place takes a comma with it.
      const start = text || next ? first.start : (previous ?? first).end;
      const end = text || !next ? last.end : next.start;
      splices.replace(start, end, this.#comments(first, start, end) + text);
    } else if (next) splices.insert(next.start, `${text},${gap}`);
    else if (previous) this.#append(previous, gap, text);
  }

  #append(last: YamlEntry, gap: string, text: string): void {
    const splices = this.#splices;
    const commentEnd = splices.skip(last.end, TRAILING_COMMENT);
    const trailing = splices.text.slice(last.end, commentEnd);
    if (!trailing.trimStart().startsWith(",")) splices.insert(last.end, ",");
    splices.insert(commentEnd, (trailing ? this.#newLineFor(last) : gap) + text);
  }

  #newLineFor({ start }: YamlEntry): string {
    return `\n${" ".repeat(this.#splices.columnOf(start))}`;
  }

  #gapBefore(entry: YamlEntry): string {
    return this.#splices.startsLine(entry.start) ? this.#newLineFor(entry) : " ";
  }

  /** The comments of a stretch of text, fit to stand in its place. */
  #comments(entry: YamlEntry, start: number, end: number): string {
    const comments = this.#splices.commentsIn(start, end).map((comment) => comment + this.#newLineFor(entry));
    const needsSpace = comments.length > 0 && !this.#splices.startsLine(start);
    return (needsSpace ? " " : "") + comments.join("");
  }
}
