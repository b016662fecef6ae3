// Writes JSON as UTF-8, a chunk at a time. As strings, millions of small values would not fit in a worker's heap.

import { createHash, type Hash, hash } from "node:crypto";
import { Char } from "./parse.js";

/** A value comes with its place, because its container knows how a number was spelt. */
export type WriteValue = (out: Writer, value: unknown, container?: object, key?: string | number) => void;

const SIZE = 1 << 16;
/** So few are copied one by one in less time than it takes to make a view of them. */
const FEW_BYTES = 64;
// One buffer serves every writer. Writing is synchronous, and nothing that writes starts a second writer.
const buffer = Buffer.allocUnsafeSlow(SIZE);

export class Writer {
  readonly #sink: (chunk: Uint8Array) => void;
  #drained = 0;
  #length = 0;

  private constructor(sink: (chunk: Uint8Array) => void) {
    this.#sink = sink;
  }

  /** The bytes that `write` writes. */
  static bytes(write: (out: Writer) => void): Uint8Array {
    const chunks: Uint8Array[] = [];
    const out = new Writer((chunk) => chunks.push(Buffer.from(chunk)));
    write(out);
    // A plain array, since a part of a Buffer takes several times as long to make.
    const all = Buffer.concat([...chunks, buffer.subarray(0, out.#length)]);
    return new Uint8Array(all.buffer, all.byteOffset, all.length);
  }

  /** The text that `write` writes. A chunk never ends inside a character. */
  static text(write: (out: Writer) => void): string {
    const chunks: string[] = [];
    const out = new Writer((chunk) => chunks.push(Buffer.from(chunk).toString()));
    write(out);
    return chunks.join("") + buffer.toString("utf8", 0, out.#length);
  }

  /** `sha256:` and the hash of what `write` writes. */
  static hash(write: (out: Writer) => void): string {
    let running: Hash | undefined;
    const out = new Writer((chunk) => {
      running = (running ?? createHash("sha256")).update(chunk);
    });
    write(out);
    const rest = buffer.subarray(0, out.#length);
    return `sha256:${running ? running.update(rest).digest("hex") : hash("sha256", rest)}`;
  }

  /** How many bytes it has written. */
  get position(): number {
    return this.#drained + this.#length;
  }

  #drain(chunk: Uint8Array): void {
    this.#drained += chunk.length;
    this.#sink(chunk);
  }

  /** Tells whether that many bytes fit now. */
  #makeRoom(size: number): boolean {
    if (this.#length + size <= SIZE) return true;
    this.#drain(buffer.subarray(0, this.#length));
    this.#length = 0;
    return size <= SIZE;
  }

  #mark(char: Char): void {
    this.#makeRoom(1);
    buffer[this.#length++] = char;
  }

  bytes(bytes: Uint8Array, start = 0, end = bytes.length): void {
    if (!this.#makeRoom(end - start)) return void this.#drain(bytes.subarray(start, end));
    if (end - start > FEW_BYTES) buffer.set(bytes.subarray(start, end), this.#length);
    else for (let at = start, to = this.#length; at < end; ) buffer[to++] = bytes[at++] as number;
    this.#length += end - start;
  }

  /** A number, a keyword or punctuation. */
  ascii(text: string): void {
    if (!this.#makeRoom(text.length)) this.#drain(Buffer.from(text));
    else for (let index = 0; index < text.length; index++) buffer[this.#length++] = text.charCodeAt(index);
  }

  /** A JSON string. Most need no escape, and are copied as they are. */
  quoted(text: string): void {
    if (!this.#makeRoom(text.length + 2) || !this.#copyPlain(text)) this.bytes(Buffer.from(JSON.stringify(text)));
  }

  /** Gives up at the first character that needs an escape, or more than one byte. */
  #copyPlain(text: string): boolean {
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

  /** A list, or an object with its keys in this order. */
  container(container: object, write: WriteValue, inOrder: (keys: string[]) => string[]): void {
    if (Array.isArray(container)) this.#list(container, write);
    else this.#object(container, inOrder(Object.keys(container)), write);
  }

  #list(items: unknown[], write: WriteValue): void {
    this.#mark(Char.OpenList);
    for (let index = 0; index < items.length; index++) {
      if (index > 0) this.#mark(Char.Comma);
      write(this, items[index], items, index);
    }
    this.#mark(Char.CloseList);
  }

  /** The members under these keys. One that is undefined is left out. */
  #object(object: object, keys: readonly string[], write: WriteValue): void {
    let count = 0;
    this.#mark(Char.OpenObject);
    for (const key of keys) {
      const value = (object as Record<string, unknown>)[key];
      if (value === undefined) continue;
      if (count++ > 0) this.#mark(Char.Comma);
      this.quoted(key);
      this.#mark(Char.Colon);
      write(this, value, object, key);
    }
    this.#mark(Char.CloseObject);
  }
}
