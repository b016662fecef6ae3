import type { Log, Notification, Result } from "sarif";
import { VERSION } from "../report/report.js";
import type { Results } from "../report/results.js";
import { KINDS } from "../schema/kinds.js";
import { plural } from "../support/words.js";
import { type Annotation, annotationsOf } from "./annotations.js";
import { summaryLines } from "./check-phrases.js";
import { jsonText } from "./json.js";

/** GitHub refuses a whole upload that has more. */
const MOST_RESULTS = 25_000;
const LEVELS_BY_WEIGHT = ["error", "warning", "note"];

const RULES = Object.entries({
  ...KINDS,
  invalid: { summary: "The bundle is not valid.", remedy: "Fix the field that the message names." },
  not_applied: { summary: "An operation of the patch failed.", remedy: "Fix the operation that the message names." },
  unreadable: { summary: "The file could not be checked.", remedy: "Fix the fault that the message names." },
  gate: {
    summary: "The gate's own configuration needs a look.",
    remedy: "Review the config, the ceiling and the waivers.",
  },
});

const uriOf = (file: string) =>
  `${file.startsWith("/") ? "file://" : ""}${Buffer.from(file).toString().split("/").map(encodeURIComponent).join("/")}`;

/** In a SARIF message, square brackets make a link and braces a placeholder. */
const messageText = (text: string) => text.replace(/[[\]]/g, "\\$&").replace(/[{}]/g, "$&$&");

const resultOf = ({ rule, level, message, file, line, fingerprint }: Annotation): Result => ({
  ruleId: rule,
  ruleIndex: RULES.findIndex(([id]) => id === rule),
  level,
  message: { text: messageText(message) },
  locations: [{ physicalLocation: { artifactLocation: { uri: uriOf(file) }, region: { startLine: line } } }],
  partialFingerprints: fingerprint ? { "patchgate/v1": fingerprint } : undefined,
});

function weightiest(annotations: Annotation[]): Annotation[] {
  if (annotations.length <= MOST_RESULTS) return annotations;
  const byWeight = LEVELS_BY_WEIGHT.flatMap((level) => annotations.filter((each) => each.level === level));
  return byWeight.slice(0, MOST_RESULTS);
}

function notificationsOf(omitted: number, waived: number): Notification[] {
  const notifications: Notification[] = [];
  if (omitted > 0) {
    const text = `Left out ${plural(omitted, "result")}, past the ${MOST_RESULTS} that code scanning takes. The JSON report has all.`;
    notifications.push({ level: "warning", message: { text } });
  }
  if (waived > 0)
    notifications.push({ level: "note", message: { text: `Left out ${plural(waived, "waived finding")}.` } });
  return notifications;
}

const noteOf = (text: string): Notification => ({ level: "note", message: { text: messageText(text) } });

/** SARIF 2.1.0, for code scanning. */
export function renderSarif(results: Results): string {
  const annotations = annotationsOf(results);
  // GitHub ignores `suppressions`, and would open an alert for a waived finding.
  const open = annotations.filter(({ isWaived }) => !isWaived);
  const kept = weightiest(open);
  const omittedResults = open.length - kept.length;
  const waivedFindings = annotations.length - open.length;
  const rules = RULES.map(([id, { summary, remedy }]) => ({
    id,
    shortDescription: { text: summary },
    help: { text: remedy },
  }));
  const invocation = {
    executionSuccessful: results.outcome !== "unchecked",
    toolExecutionNotifications: [
      ...notificationsOf(omittedResults, waivedFindings),
      ...summaryLines(results).map(noteOf),
    ],
  };
  const run = {
    tool: { driver: { name: "patchgate", version: VERSION, rules } },
    invocations: [invocation],
    results: kept.map(resultOf),
    properties: { omittedResults, waivedFindings },
  };
  const log: Log = { $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] };
  return `${jsonText(log, "  ")}\n`;
}
