/** All that a screen may not show. JSON.stringify escapes the control characters below U+0020 itself. */
const INVISIBLE = /[\u007f-\u009f\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

const escapeOf = (codeUnit: string) => `\\u${codeUnit.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** JSON text with its invisible and direction-changing characters written as escapes. */
export function escaped(json: string): string {
  // Most reports are ASCII, which is several times quicker to find out than to search one.
  if (Buffer.byteLength(json) === json.length && !json.includes("\u007f")) return json;
  return json.replace(INVISIBLE, (char) => char.split("").map(escapeOf).join(""));
}
