import type { Fault } from "../../schema/report.js";
import { MAX_FAULTS } from "../../support/limits.js";
import type { Path } from "../../support/pointer.js";
import { fault } from "../../support/problem.js";
import { isBlank } from "../../support/values.js";
import { show } from "../../support/words.js";
import { jsonc } from "./jsonc.js";

type Diagnosis = [cause: string, hint: string];

const COMMENT: Diagnosis = ["a comment", "Remove it: JSON has no comments."];
const TRAILING_COMMA: Diagnosis = ["a trailing comma", "Remove the comma before the closing bracket."];
const CUT_OFF: Diagnosis = ["the text is cut off", "Send the whole text, with every bracket and string closed."];
const FENCE: Diagnosis = ["a Markdown code fence", "Keep only the JSON between the two ``` lines."];
const CONFLICT: Diagnosis = ["a merge conflict marker", "Resolve the conflict."];

const BY_CODE: Record<string, Diagnosis> = {
  InvalidCommentToken: COMMENT,
  InvalidNumberFormat: ["a malformed number", "Write it like 12, -0.5 or 1e3."],
  UnexpectedEndOfNumber: ["a malformed number", "Write it like 12, -0.5 or 1e3."],
  PropertyNameExpected: ["a key is missing", "Put each key in double quotes."],
  ValueExpected: ["a value is missing", "Add the value, or remove the extra comma."],
  ColonExpected: ["a colon is missing", "Put a colon between the key and its value."],
  CommaExpected: ["a comma is missing", "Put a comma between two values."],
  CloseBraceExpected: ["an object is not closed", "Close it with }."],
  CloseBracketExpected: ["a list is not closed", "Close it with ]."],
  EndOfFileExpected: ["more text follows the value", "Send one JSON value and nothing else."],
  UnexpectedEndOfString: ["a string is not closed on its line", 'Close it with ", and write a line break as \\n.'],
  InvalidUnicode: ["a malformed \\u escape", "Follow \\u with four hex digits."],
  InvalidEscapeCharacter: ["an unknown escape", "Write a backslash as \\\\."],
  InvalidCharacter: ["a control character in a string", "Write a tab as \\t and a line break as \\n."],
};

function explain(code: string, text: string, offset: number, length: number): Diagnosis {
  const token = text.slice(offset, offset + length);
  const runsToEnd = offset + length >= text.trimEnd().length;
  if (code === "InvalidCommentToken") return COMMENT;
  if (token.startsWith("```")) return FENCE;
  if (/^([<=>])\1{6}/.test(token)) return CONFLICT;
  if (token === "" || (runsToEnd && code.startsWith("UnexpectedEnd"))) return CUT_OFF;
  if (/^[\]}]$/.test(token) && text.slice(0, offset).trimEnd().endsWith(",")) return TRAILING_COMMA;
  return BY_CODE[code] ?? [`unexpected ${show(token)}`, 'Use straight double quotes ("), and true, false or null.'];
}

/** Says where and why JSON.parse refused the text. */
export function syntaxFaults(text: string, base: Path): Fault[] {
  if (isBlank(text)) return [fault(base, "The text is empty.", "Send a JSON object.")];
  const faults: Fault[] = [];
  let lastOffset = -1;
  const onError = (code: number, offset: number, length: number, line: number, column: number) => {
    if (offset === lastOffset) return;
    lastOffset = offset;
    const explanation = explain(jsonc().printParseErrorCode(code), text, offset, length);
    const [cause, hint] = explanation;
    const message = `Not valid JSON at line ${line + 1}, column ${column + 1}: ${cause}.`;
    faults.push({ ...fault(base, message, hint), line: line + 1, column: column + 1 });
    // The parser finds its feet after these two. After any other, what it reports is only an echo.
    const recovers = explanation === COMMENT || explanation === TRAILING_COMMA;
    if (!recovers || faults.length >= MAX_FAULTS) throw new RangeError("enough");
  };
  try {
    jsonc().visit(text, { onError }, { disallowComments: true });
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  return faults.length > 0 ? faults : [fault(base, "Not valid JSON.", "Look for invisible characters between values.")];
}
