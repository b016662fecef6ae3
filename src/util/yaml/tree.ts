import { createRequire } from "node:module";
import type * as YAML from "yaml";
import { lazy } from "../collections.js";
import { type Fault, fault, hintForPasted, malformed } from "../errors.js";
import type { Position } from "../json/parse.js";
import { checkLimit, type Limits, MAX_FAULTS } from "../limits.js";
import { shorten, visible } from "../text.js";
import type { Path } from "../values.js";

/** The library, loaded on first use. It would otherwise add to the start of every command. */
export const yaml = lazy<typeof YAML>(() => createRequire(import.meta.url)("yaml"));

const LISTS_OF_PAIRS = ["omap", "pairs"].map(
  (name): YAML.CollectionTag => ({
    tag: `tag:yaml.org,2002:${name}`,
    collection: "seq",
    resolve: (_list, onError) => onError("an ordered map, which JSON cannot hold"),
  }),
);

/** Under `%YAML 1.1`, `1:30` is a number in base 60. One of this many places is past any number that JSON holds. */
const ENDLESS_BASE_60: YAML.ScalarTag = {
  tag: "tag:yaml.org,2002:int",
  default: true,
  test: /^[-+]?[\d_]+(:\d\d?){200}[\d:._]*$/,
  resolve: () => Infinity,
};

// The library takes quadratic time to look for repeated keys, and to read these tags.
const OPTIONS = {
  uniqueKeys: false,
  customTags: (tags: YAML.Tags) => [...LISTS_OF_PAIRS, ENDLESS_BASE_60, ...tags],
  intAsBigInt: true,
  keepSourceTokens: true,
};

/** Beside the open collections, the parser's stack holds the document and the scalar in hand. */
const OTHERS_ON_STACK = 2;

type ErrorPlace = number | [number, ...number[]] | { offset: number };

const offsetOf = (place: ErrorPlace) =>
  typeof place === "number" ? place : "offset" in place ? place.offset : place[0];

function hintFor(line: string, code?: string): string {
  if (code === "TAB_AS_INDENT") return "Indent with spaces.";
  return hintForPasted(line, "YAML") ?? "Fix the YAML there. A file holds one document, with no custom tags.";
}

/**
 * The syntax tree of one YAML document. The library's `parseDocument` recurses as deep as the text goes and keeps every
 * error, so its three stages are run here, with the limits checked between them.
 */
export class YamlTree {
  /** A lone carriage return ends a line in YAML, and the library would take it for text. Offsets are the original's. */
  readonly text: string;
  readonly root: YAML.ParsedNode | null;
  /** Each comment, by its offset. */
  readonly comments = new Map<number, string>();
  readonly #lines = new (yaml().LineCounter)();
  readonly #faults: Fault[] = [];

  constructor(original: string, limits: Limits) {
    checkLimit("maxYamlBytes", Buffer.byteLength(original), limits);
    this.text = original.replace(/\r(?!\n)/g, "\n");
    const onError = (place: ErrorPlace, code: string, message: string) => this.#report(offsetOf(place), message, code);
    const composer = new (yaml().Composer)(OPTIONS);
    Object.assign(composer, { onError });
    const [document] = [...composer.compose(this.#tokens(limits), true, original.length)];
    for (const { pos, message } of document?.errors ?? []) this.#report(pos[0], message);
    if (this.#faults.length > 0) throw malformed(this.#faults);
    this.root = document?.contents ?? null;
  }

  /** The top-level tokens, as far as the first fault among them. */
  *#tokens(limits: Limits): Iterable<YAML.CST.Token> {
    const seen = new Set<string>();
    for (const token of this.#parse(limits)) {
      if (token.type === "error")
        return this.#report(token.offset, `${token.message}: ${JSON.stringify(token.source)}`);
      if (token.type === "document" && seen.has("document"))
        return this.#report(token.offset, "a second document starts");
      if (token.type === "doc-end" && !seen.has("document")) return this.#report(token.offset, "no document ends");
      seen.add(token.type);
      yield token;
    }
  }

  *#parse(limits: Limits): Iterable<YAML.CST.Token> {
    const parser = new (yaml().Parser)(this.#lines.addNewLine);
    this.#lines.addNewLine(0);
    let previous = "";
    for (const lexeme of new (yaml().Lexer)().lex(this.text)) {
      if (lexeme.startsWith("#") && previous !== yaml().CST.SCALAR) this.comments.set(parser.offset, lexeme);
      previous = lexeme;
      yield* parser.next(lexeme);
      checkLimit("maxDepth", parser.stack.length - OTHERS_ON_STACK, limits);
    }
    yield* parser.end();
  }

  #report(offset: number, message: string, code?: string): void {
    const { line } = this.positionAt(offset);
    const hint = hintFor(this.text.slice(this.#lines.lineStarts[line - 1], this.#lines.lineStarts[line]), code);
    if (this.#faults.length >= MAX_FAULTS) throw malformed(this.#faults);
    const found = this.faultAt(offset, [], visible(shorten(message, 200)), hint);
    // The parser reports each bracket that is left open, all at the end of the text.
    if (found.message !== this.#faults.at(-1)?.message) this.#faults.push(found);
  }

  positionAt(offset: number): Position {
    const { line, col } = this.#lines.linePos(offset);
    return { line, column: col };
  }

  faultAt(offset: number, path: Path, cause: string, hint: string): Fault {
    const { line, column } = this.positionAt(offset);
    return { ...fault(path, `Not valid YAML at line ${line}, column ${column}: ${cause}.`, hint), line, column };
  }
}
