import { keysInOrder, numberText, stringifyAsWritten } from "../json/spelling.js";
import type { Results } from "../report/results.js";
import { verdictViewOf } from "../report/verdict-view.js";
import type { CheckReport, Report } from "../schema/report.js";
import { isContainer, member } from "../support/values.js";
import { escaped } from "./escape.js";

/** Any answer as JSON, with numbers and keys as they were sent, and with invisible characters as escapes. */
export const jsonText = (value: unknown, indent = ""): string => escaped(stringifyAsWritten(value, indent));

/** An object's JSON, with more members whose values are JSON already. */
export function jsonWith(value: object, members: Record<string, string>): string {
  const more = Object.entries(members).map(([name, text]) => `,${JSON.stringify(name)}:${text}`);
  return `${jsonText(value).slice(0, -1)}${more.join("")}}`;
}

/** An answer's long lists lie no deeper than this, as in `report.graph_export.nodes`. */
const LIST_DEPTH = 3;
const LONG_LIST = 1000;

function holdsLongList(value: unknown, depth: number): value is object {
  if (Array.isArray(value)) return value.length > LONG_LIST;
  return depth > 0 && isContainer(value) && Object.values(value).some((inner) => holdsLongList(inner, depth - 1));
}

/** The text of `jsonText(value)`, a part at a time. A full report can be 200 MiB, which is too much for one string. */
export function* jsonParts(value: unknown, depth = LIST_DEPTH): Iterable<string> {
  if (!holdsLongList(value, depth)) return yield jsonText(value);
  const isList = Array.isArray(value);
  const keys = isList ? value.keys() : keysInOrder(value).filter((key) => member(value, key) !== undefined);
  let separator = isList ? "[" : "{";
  for (const key of keys) {
    yield isList ? separator : `${separator}${jsonText(key)}:`;
    const inner = member(value, key);
    if (typeof inner === "number") yield numberText(value, key, inner);
    else yield* jsonParts(inner, isList ? 0 : depth - 1);
    separator = ",";
  }
  yield isList ? "]" : "}";
}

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
