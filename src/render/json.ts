import { stringifyAsWritten } from "../input/spelling.js";
import type { CheckReport, Report } from "../schema/report.js";
import { exportJsonParts } from "./export-json.js";
import { outcomeOf, type Sheet } from "./sheet.js";

/** JSON.stringify escapes the other control characters itself. */
const HIDDEN = /[\u007f-\u009f\u00ad\u061c\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff]/g;

function escaped(json: string): string {
  // Most reports are ASCII, which is several times quicker to find out than to search one.
  if (Buffer.byteLength(json) === json.length && !json.includes("\u007f")) return json;
  return json.replace(HIDDEN, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Any answer as JSON, with numbers and keys as they were sent, and with invisible characters as escapes. */
export const jsonText = (value: unknown, indent = ""): string => escaped(stringifyAsWritten(value, indent));

export function reportJson(report: Report): string {
  if (!report.graph_export) return jsonText(report);
  // The export holds no number from the input, so it has no spellings to keep.
  const rest = stringifyAsWritten({ ...report, graph_export: undefined }).slice(0, -1);
  return escaped([rest, ',"graph_export":'].concat(exportJsonParts(report.graph_export), "}").join(""));
}

export function renderJson(sheet: Sheet, indent = ""): string {
  const { entries, check } = sheet;
  if (!check)
    return entries
      .map(({ review }) => (review && !indent ? reportJson(review.report) : jsonText(review?.report, indent)))
      .join("");
  const files = entries.map(({ file = "", oldFile, status = "modified", review, problem }) => ({
    path: file,
    old_path: oldFile ?? null,
    status,
    report: review?.report ?? null,
    problem: problem ?? null,
  }));
  const report: CheckReport = {
    schema_version: 1,
    valid: outcomeOf(sheet) === "accepted",
    base: check.base,
    files,
    remarks: check.remarks,
  };
  return jsonText(report, indent);
}
