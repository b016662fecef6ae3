import type { YamlEntry } from "./entries.js";
import { inlineEntry, inlineValue, type Slot } from "./fresh.js";
import type { Hunk } from "./plan.js";
import type { Splices } from "./splices.js";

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
