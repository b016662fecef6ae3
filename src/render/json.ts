import { stringifyAsWritten } from "../json/spelling.js";
import type { Results } from "../report/results.js";
import { verdictViewOf } from "../report/verdict-view.js";
import type { Preview } from "../schema/bundle-reports.js";
import type { Applied, CheckReport, Problem, Report, VerdictReport } from "../schema/report.js";
import { escaped } from "./escape.js";
import { exportJsonParts } from "./export-json.js";

/** Any answer as JSON, with numbers and keys as they were sent, and with invisible characters as escapes. */
export const jsonText = (value: unknown, indent = ""): string => escaped(stringifyAsWritten(value, indent));

/** An object's JSON, with more members whose values are JSON already. */
export function jsonWith(value: object, members: Record<string, string>): string {
  const more = Object.entries(members).map(([name, text]) => `,${JSON.stringify(name)}:${text}`);
  return `${jsonText(value).slice(0, -1)}${more.join("")}}`;
}

/** The text of `jsonText(report)`, a part at a time. */
export function* reportJsonParts(report: VerdictReport & Partial<Pick<Report, "graph_export">>): Iterable<string> {
  if (!report.graph_export) return yield jsonText(report);
  yield `${jsonText({ ...report, graph_export: undefined }).slice(0, -1)},"graph_export":`;
  yield* exportJsonParts(report.graph_export);
  yield "}";
}

/** The text of `jsonText(applied)`, a part at a time. */
export function* appliedJsonParts({ report, bundle }: Applied<VerdictReport>): Iterable<string> {
  yield '{"report":';
  yield* reportJsonParts(report);
  yield `,"bundle":${jsonText(bundle)}}`;
}

/** The text of `jsonText(problem)`, a part at a time. */
export function* problemJsonParts({ report, ...rest }: Problem): Iterable<string> {
  if (!report) return yield jsonText(rest);
  yield `${jsonText(rest).slice(0, -1)},"report":`;
  yield* reportJsonParts(report);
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

export function renderJson(results: Results, indent = ""): string {
  const { bundles, check } = results;
  if (!check)
    return bundles
      .map(({ review }) =>
        review && !indent ? [...reportJsonParts(review.report)].join("") : jsonText(review?.report, indent),
      )
      .join("");
  const inView = (report: Report) => (check.view === "verdict" ? verdictViewOf(report) : report);
  const files = bundles.map(({ file = "", oldFile, status = "modified", review, problem, approval }) => ({
    path: file,
    old_path: oldFile ?? null,
    status,
    report: review ? inView(review.report) : null,
    problem: problem ?? null,
    approval: approval ?? null,
  }));
  const report: CheckReport = {
    schema_version: 1,
    valid: results.outcome === "accepted",
    base: check.base,
    base_name: check.base_name,
    base_reason: check.base_reason,
    base_tip: check.base_tip,
    nothing_compared: check.nothing_compared,
    files,
    remarks: check.remarks,
  };
  return jsonText(report, indent);
}
