import { Char } from "../../json/chars.js";

export interface Scan {
  depth: number;
  /** Colons outside strings: one for each key, repeated ones too. */
  keys: number;
  /** Whether JSON.parse would forget how a number or the order of keys was written. */
  lossy: boolean;
}

const NUMBER = /[-+.\deE]+/y;

const isDigit = (code: number) => code >= Char.Zero && code <= Char.Nine;

function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end !== -1; end = text.indexOf('"', end + 1)) {
    let slashes = 0;
    while (text.charCodeAt(end - slashes - 1) === Char.Backslash) slashes++;
    if (slashes % 2 === 0) return end;
  }
  return text.length;
}

/** One quick pass over JSON text, well formed or not, for what JSON.parse does not tell. */
export function scan(text: string): Scan {
  let depth = 0;
  let deepest = 0;
  let keys = 0;
  let lossy = false;
  let lastString = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === Char.Quote) {
      lastString = at;
      at = endOfString(text, at);
    } else if (code === Char.Colon) {
      keys++;
      const first = text.charCodeAt(lastString + 1);
      lossy ||= isDigit(first) || first === Char.Backslash;
    } else if (code === Char.OpenObject || code === Char.OpenList) {
      if (++depth > deepest) deepest = depth;
    } else if (code === Char.CloseObject || code === Char.CloseList) {
      depth--;
    } else if (isDigit(code) || code === Char.Minus) {
      NUMBER.lastIndex = at;
      const written = NUMBER.exec(text)?.[0] ?? "-";
      lossy ||= written !== String(Number(written));
      at += written.length - 1;
    }
  }
  return { depth: deepest, keys, lossy };
}
