// One spelling for each value, so that equal values have equal hashes.

import { createHash, type Hash, hash } from "node:crypto";
import { isContainer } from "../values.js";
import { Char } from "./parse.js";
import { canonicalNumber } from "./spelling.js";

export const writeCanonical: WriteValue = (out, value, container, key) => {
  if (typeof value === "string") out.quoted(value);
  else if (typeof value === "number") out.ascii(canonicalNumber(container, key, value));
  else if (Array.isArray(value)) out.list(value, writeCanonical);
  else if (isContainer(value)) out.object(value, Object.keys(value).sort(), writeCanonical);
  else out.ascii(String(value ?? null));
};

/** It holds no object, whose keys need sorting, and no number. */
const hasOneSpelling = (value: unknown): boolean =>
  Array.isArray(value) ? value.every(hasOneSpelling) : typeof value !== "number" && !isContainer(value);

/** Canonical JSON (RFC 8785), except that an integer keeps all its digits. */
export function canonical(value: unknown, container?: object, key: string | number = ""): string {
  if (hasOneSpelling(value)) return JSON.stringify(value ?? null);
  return Writer.text((out) => writeCanonical(out, value, container, key));
}

export const hashOf = (value: unknown): string => Writer.hash((out) => writeCanonical(out, value, undefined, ""));

export const sha256 = (text: string): string => hash("sha256", text);

const SIZE = 1 << 16;

// One buffer serves every writer. Writing is synchronous, and nothing that writes starts a second writer.
const buffer = Buffer.allocUnsafeSlow(SIZE);

/** Writes JSON as UTF-8, a chunk at a time. Joining strings instead made hashing most of a request's time. */
export class Writer {
  readonly #sink: (chunk: Buffer | string) => void;

  #length = 0;

  private constructor(sink: (chunk: Buffer | string) => void) {
    this.#sink = sink;
  }

  /** The text that `write` writes. */
  static text(write: (out: Writer) => void): string {
    let text = "";
    const out = new Writer((chunk) => {
      text += chunk;
    });
    write(out);
    return text + buffer.toString("utf8", 0, out.#length);
  }

  /** `sha256:` and the hash of what `write` writes. */
  static hash(write: (out: Writer) => void): string {
    let running: Hash | undefined;
    const out = new Writer((chunk) => {
      running ??= createHash("sha256");
      running.update(chunk);
    });
    write(out);
    const rest = buffer.subarray(0, out.#length);
    return `sha256:${running ? running.update(rest).digest("hex") : hash("sha256", rest)}`;
  }

  /** Tells whether that many bytes fit now. */
  #makeRoom(size: number): boolean {
    if (this.#length + size <= SIZE) return true;
    this.#sink(buffer.subarray(0, this.#length));
    this.#length = 0;
    return size <= SIZE;
  }

  #mark(code: number): void {
    if (this.#length === SIZE) this.#makeRoom(1);
    buffer[this.#length++] = code;
  }

  /** A number, a keyword or punctuation. */
  ascii(text: string): void {
    if (!this.#makeRoom(text.length)) this.#sink(text);
    else for (let index = 0; index < text.length; index++) buffer[this.#length++] = text.charCodeAt(index);
  }

  bytes(bytes: Uint8Array): void {
    if (!this.#makeRoom(bytes.length)) this.#sink(Buffer.from(bytes));
    else {
      buffer.set(bytes, this.#length);
      this.#length += bytes.length;
    }
  }

  /** A JSON string. */
  quoted(text: string): void {
    if (!this.#makeRoom(text.length + 2) || !this.#quotedPlainly(text)) this.bytes(Buffer.from(JSON.stringify(text)));
  }

  /** Gives up at the first character that needs an escape or more than one byte. */
  #quotedPlainly(text: string): boolean {
    const bytes = buffer;
    let at = this.#length;
    bytes[at++] = Char.Quote;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code < Char.Space || code > Char.Tilde || code === Char.Quote || code === Char.Backslash) return false;
      bytes[at++] = code;
    }
    bytes[at++] = Char.Quote;
    this.#length = at;
    return true;
  }

  list(items: readonly unknown[], write: WriteValue): void {
    this.#mark(Char.OpenList);
    for (let index = 0; index < items.length; index++) {
      if (index > 0) this.#mark(Char.Comma);
      write(this, items[index], items, index);
    }
    this.#mark(Char.CloseList);
  }

  /** The members under `keys`, in that order. One that is undefined is left out. */
  object(object: object, keys: readonly string[], write: WriteValue): void {
    let isFirst = true;
    this.#mark(Char.OpenObject);
    for (const key of keys) {
      const value = (object as Record<string, unknown>)[key];
      if (value === undefined) continue;
      if (!isFirst) this.#mark(Char.Comma);
      this.quoted(key);
      this.#mark(Char.Colon);
      write(this, value, object, key);
      isFirst = false;
    }
    this.#mark(Char.CloseObject);
  }
}

/** A value comes with its place, because its container knows how a number was spelt. */
export type WriteValue = (out: Writer, value: unknown, container: object | undefined, key: string | number) => void;
