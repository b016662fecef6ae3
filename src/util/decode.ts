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
