/** JSON.stringify escapes the other control characters itself. */
const HIDDEN = /[\u007f-\u009f\u00ad\u061c\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff]/g;

/** JSON text with its invisible and direction-changing characters written as escapes. */
export function escaped(json: string): string {
  // Most reports are ASCII, which is several times quicker to find out than to search one.
  if (Buffer.byteLength(json) === json.length && !json.includes("\u007f")) return json;
  return json.replace(HIDDEN, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
