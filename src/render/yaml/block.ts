import { isCollection } from "yaml";
import type { YamlEntry } from "./entries.js";
import { entryLines, indented, inlineValue, linesAfterMark, type Slot } from "./fresh.js";
import type { Layout } from "./layout.js";
import type { Hunk } from "./plan.js";
import type { Splices } from "./splices.js";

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
