import type { YamlTree } from "../../input/yaml/tree.js";
import { checkLimit, type Limits } from "../../support/limits.js";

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
