import { stringifyAsWritten } from "../json/spelling.js";
import type { Preview } from "../schema/bundle-reports.js";
import type { CheckReport, Report } from "../schema/report.js";
import { escaped } from "./escape.js";
import { exportJsonParts } from "./export-json.js";
import { outcomeOf, type Sheet } from "./sheet.js";

/** Any answer as JSON, with numbers and keys as they were sent, and with invisible characters as escapes. */
export const jsonText = (value: unknown, indent = ""): string => escaped(stringifyAsWritten(value, indent));

/** The text of `jsonText(report)`, a part at a time. */
export function* reportJsonParts(report: Report): Iterable<string> {
  if (!report.graph_export) return yield jsonText(report);
  yield `${jsonText({ ...report, graph_export: undefined }).slice(0, -1)},"graph_export":`;
  yield* exportJsonParts(report.graph_export);
  yield "}";
}

/** The text of `jsonText(preview)`, a part at a time. */
export function* previewJsonParts(preview: Preview): Iterable<string> {
  const rest = jsonText({ ...preview, graph: 0 });
  // The keys before `graph` are all ours, so the first match is the right one.
  const at = rest.indexOf('"graph":0') + '"graph":'.length;
  yield rest.slice(0, at);
  yield* exportJsonParts(preview.graph);
  yield rest.slice(at + 1);
}

export function renderJson(sheet: Sheet, indent = ""): string {
  const { entries, check } = sheet;
  if (!check)
    return entries
      .map(({ review }) =>
        review && !indent ? [...reportJsonParts(review.report)].join("") : jsonText(review?.report, indent),
      )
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
