import type { CheckReport, Report } from "../../schema/report.js";
import { jsonText } from "../../util/json/print.js";
import { verdictViewOf } from "../report.js";
import type { Results } from "../results.js";

export function renderJson(results: Results, indent = ""): string {
  const { bundles, check } = results;
  if (!check) return bundles.map(({ review }) => jsonText(review?.report, indent)).join("");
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
