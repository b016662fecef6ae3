import { fault, malformed } from "../support/problem.js";

const SAVE_AS_UTF8 = "Save or send it as UTF-8.";
const UTF8 = new TextDecoder("utf-8", { fatal: true });

export type Encoding = "utf-8" | "utf-16le" | "utf-16be";

export function encodingOf([first, second]: Uint8Array): Encoding {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : "utf-8";
}

/** UTF-8, or UTF-16 with a byte order mark. Anything else is refused: a guess could change a name. */
export function decode(bytes: Uint8Array): string {
  const encoding = encodingOf(bytes);
  const text = tryDecode(bytes, encoding);
  if (text === undefined)
    throw malformed([fault([], `The text is not valid ${encoding.toUpperCase()}.`, SAVE_AS_UTF8)]);
  if (text.slice(0, 2).includes("\0")) {
    throw malformed([fault([], "The text looks like UTF-32, or UTF-16 without a byte order mark.", SAVE_AS_UTF8)]);
  }
  return text;
}

function tryDecode(bytes: Uint8Array, encoding: Encoding): string | undefined {
  try {
    return (encoding === "utf-8" ? UTF8 : new TextDecoder(encoding, { fatal: true })).decode(bytes);
  } catch {
    return undefined;
  }
}
