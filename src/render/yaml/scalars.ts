// Readers of YAML differ, so text is left bare only where versions 1.1 and 1.2 both take it for that text.

const KEYWORD = /^(y|n|yes|no|on|off|true|false|null|e[-+]?\d+)$/i;
/** Numbers, dates, `<<` and YAML's own marks all start with something else. */
const SAFE_START = /^[\p{L}_/]/u;
const ENDS_BARE_TEXT = /: | #|[: ]$|[^\S ]/;
const ENDS_BARE_TEXT_IN_BRACKETS = /[,:?[\]{}]/;
/** What a screen may not show, or a reader may refuse or take for a line break. */
const HIDDEN = /(?![\n\t])[\p{Cc}\p{Cs}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\ufffe\uffff]/gu;

const hasHidden = (text: string) => text.search(HIDDEN) >= 0;

function escapeOf(char: string): string {
  const hex = (char.codePointAt(0) ?? 0).toString(16);
  return char.length > 1 ? `\\U${hex.padStart(8, "0")}` : `\\u${hex.padStart(4, "0")}`;
}

export const quotedString = (text: string): string => JSON.stringify(text).replace(HIDDEN, escapeOf);

export function yamlString(text: string, { inBrackets }: { inBrackets: boolean }): string {
  const isBare =
    SAFE_START.test(text) &&
    !KEYWORD.test(text) &&
    !ENDS_BARE_TEXT.test(text) &&
    !hasHidden(text) &&
    !(inBrackets && ENDS_BARE_TEXT_IN_BRACKETS.test(text));
  return isBare ? text : quotedString(text);
}

/** YAML 1.1 takes `1e3` for text. It wants a point, and a sign on the exponent. */
export const yamlNumber = (json: string): string => json.replace(/^(-?\d+)(?=e)/i, "$1.0").replace(/e(?=\d)/i, "$&+");

/** Text of several lines as a `|` block, unless its white space would make that unclear. */
export function literalOf(text: string): { header: string; lines: string[] } | undefined {
  if (!text.includes("\n") || hasHidden(text) || /^\s|\n\n$|[ \t](\n|$)/.test(text)) return undefined;
  return { header: text.endsWith("\n") ? "|" : "|-", lines: text.replace(/\n$/, "").split("\n") };
}
