import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { fault, malformed } from "./errors.js";

const refusal = (message: string) => malformed([fault([], message, "Save or send it as UTF-8.")]);

/** UTF-8, or UTF-16 with a byte order mark. Anything else is refused: a guess could change a name. */
export function decode(bytes: Uint8Array): string {
  const encoding = getBOMEncoding(bytes) ?? "utf-8";
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw refusal(`The text is not valid ${encoding.toUpperCase()}.`);
  }
  if (text.slice(0, 2).includes("\0"))
    throw refusal("The text looks like UTF-32, or UTF-16 without a byte order mark.");
  return text;
}

/** A file's text with its UTF-8 byte order mark, if it has one, so that writing it out gives the same bytes. */
export const exactText = (bytes: Uint8Array): string =>
  (getBOMEncoding(bytes) === "utf-8" ? "\uFEFF" : "") + decode(bytes);

export const isUtf16 = (bytes: Uint8Array): boolean => getBOMEncoding(bytes)?.startsWith("utf-16") ?? false;
