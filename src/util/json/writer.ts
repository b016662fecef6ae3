// Writes JSON as UTF-8, a chunk at a time. As strings, millions of small values would not fit in a worker's heap.

import { createHash } from "node:crypto";
import { Char } from "./parse.js";

/** A value comes with its place, because its container knows how a number was spelt. */
export type WriteValue = (out: Writer, value: unknown, container?: object, key?: string | number) => void;

const SIZE = 1 << 16;
// One buffer serves every writer. Writing is synchronous, and nothing that writes starts a second writer.
const buffer = Buffer.allocUnsafeSlow(SIZE);

export class Writer {
  readonly #sink: (chunk: Buffer) => void;
  #length = 0;

  private constructor(sink: (chunk: Buffer) => void) {
    this.#sink = sink;
  }

  /** The text that `write` writes. A chunk never ends inside a character. */
  static text(write: (out: Writer) => void): string {
    const chunks: string[] = [];
    const out = new Writer((chunk) => chunks.push(chunk.toString()));
    write(out);
    return chunks.join("") + buffer.toString("utf8", 0, out.#length);
  }

  /** `sha256:` and the hash of what `write` writes. */
  static hash(write: (out: Writer) => void): string {
    const hash = createHash("sha256");
    const out = new Writer((chunk) => hash.update(chunk));
    write(out);
    return `sha256:${hash.update(buffer.subarray(0, out.#length)).digest("hex")}`;
  }

  /** Tells whether that many bytes fit now. */
  #makeRoom(size: number): boolean {
    if (this.#length + size <= SIZE) return true;
    this.#sink(buffer.subarray(0, this.#length));
    this.#length = 0;
    return size <= SIZE;
  }

  bytes(bytes: Buffer): void {
    if (!this.#makeRoom(bytes.length)) return void this.#sink(bytes);
    buffer.set(bytes, this.#length);
    this.#length += bytes.length;
  }

  /** A number, a keyword or punctuation. */
  ascii(text: string): void {
    if (!this.#makeRoom(text.length)) this.#sink(Buffer.from(text));
    else for (let index = 0; index < text.length; index++) buffer[this.#length++] = text.charCodeAt(index);
  }

  /** A JSON string. Most need no escape, and are copied as they are. */
  quoted(text: string): void {
    let isPlain = this.#makeRoom(text.length + 2);
    let at = this.#length;
    for (let index = 0; isPlain && index < text.length; index++) {
      const code = text.charCodeAt(index);
      isPlain = code >= Char.Space && code <= Char.Tilde && code !== Char.Quote && code !== Char.Backslash;
      buffer[++at] = code;
    }
    if (!isPlain) return void this.bytes(Buffer.from(JSON.stringify(text)));
    buffer[this.#length] = buffer[++at] = Char.Quote;
    this.#length = at + 1;
  }

  /** A list, or an object with its keys in this order. A member that is undefined is left out. */
  container(container: object, write: WriteValue, inOrder: (keys: string[]) => string[]): void {
    const isList = Array.isArray(container);
    let count = 0;
    this.ascii(isList ? "[" : "{");
    for (const key of isList ? container.keys() : inOrder(Object.keys(container))) {
      const value = (container as Record<string, unknown>)[key];
      if (value === undefined && !isList) continue;
      if (count++ > 0) this.ascii(",");
      if (typeof key === "string") {
        this.quoted(key);
        this.ascii(":");
      }
      write(this, value, container, key);
    }
    this.ascii(isList ? "]" : "}");
  }
}
