// Findings at their lines, as GitHub's workflow commands and as SARIF.

import type { Log, Notification, Result } from "sarif";
import type { Locatable } from "../../formats/files.js";
import { KINDS } from "../../schema/kinds.js";
import type { Finding, Location } from "../../schema/reports.js";
import { jsonText } from "../../util/json/print.js";
import { plural, visible } from "../../util/text.js";
import { VERSION } from "../report.js";
import type { BundleResult, Results } from "../results.js";
import { outcomeOfRemark } from "../verdict.js";
import { summaryLines, waysToAccept } from "./check.js";
import { resultsHeadline } from "./headline.js";
import { allowedBy, findingText, sentence } from "./phrases.js";

/** One remark at one line: what SARIF and GitHub's annotations are both made of. */
interface Annotation extends Location {
  level: "error" | "warning" | "note";
  rule: string;
  message: string;
  fingerprint?: string;
  isWaived?: boolean;
}

type Unplaced = Omit<Annotation, keyof Location> & Locatable;

const withHint = (text: string, hint: string | null) => (hint ? `${text} ${hint}` : text);

const error = (rule: string, text: string, hint: string | null) => ({
  level: "error" as const,
  rule,
  message: withHint(text, hint),
});

const ofFinding = (level: Annotation["level"], prefix: string) => (finding: Finding) => ({
  ...finding,
  level,
  rule: finding.kind,
  message:
    prefix +
    withHint(findingText(finding), level === "error" ? finding.hint : null) +
    (level === "error" && finding.waivable ? ` Fingerprint: ${finding.fingerprint}` : ""),
});

function annotationsOfBundle({ file = "bundle", review, problem, locate }: BundleResult): Annotation[] {
  if (problem) {
    const faults = problem.errors ?? [{ message: problem.detail, hint: null, line: 1 }];
    return faults.map(({ message, hint, line = 1 }) => ({ ...error("unreadable", message, hint), file, line }));
  }
  if (!review) return [];
  const { apply_errors, bundle_validation, capability_delta: delta, notices } = review.report;
  const unplaced: Unplaced[] = [
    ...apply_errors.map(({ message, hint, op_index, pointer }) => ({
      ...error("not_applied", sentence(message, op_index), hint),
      pointer,
      inPatch: true,
    })),
    ...bundle_validation.errors.map(({ message, hint, pointer }) => ({ ...error("invalid", message, hint), pointer })),
    ...delta.widening.map(ofFinding("error", "")),
    ...delta.waived.map(ofFinding("warning", "Waived: ")).map((each) => ({ ...each, isWaived: true })),
    ...allowedBy("ceiling", review.report).map(ofFinding("note", "Allowed by the ceiling: ")),
    ...allowedBy("routine", review.report).map(ofFinding("note", "Allowed as routine: ")),
    ...notices.map((notice) => (notice.risky ? ofFinding("warning", "Risk: ") : ofFinding("note", ""))(notice)),
  ];
  const locations = locate?.(unplaced);
  return unplaced.map((each, index) => ({ ...each, ...(locations?.[index] ?? { file, line: 1 }) }));
}

/** Every annotation has a file and a line: GitHub drops a whole SARIF upload if one result has none. */
function annotationsOf({ bundles, check }: Results): Annotation[] {
  const remarks = (check?.remarks ?? []).map((remark): Annotation => {
    const { file, line, message } = remark;
    return { level: outcomeOfRemark(remark) === "accepted" ? "warning" : "error", rule: "gate", message, file, line };
  });
  return [...bundles.flatMap(annotationsOfBundle), ...remarks];
}

const COMMANDS = { error: "error", warning: "warning", note: "notice" };

const data = (text: string) => visible(text).replaceAll("%", "%25");
const property = (text: string) => data(text).replaceAll(":", "%3A").replaceAll(",", "%2C");

/** Workflow commands, which GitHub Actions shows at their lines in the pull request. */
export function renderGithub(results: Results): string {
  const { verdict, reason } = resultsHeadline(results);
  const commands = annotationsOf(results).map(
    ({ level, file, line, rule, message }) =>
      `::${COMMANDS[level]} file=${property(file)},line=${line},title=${property(`patchgate ${rule}`)}::${data(message)}`,
  );
  const ways = waysToAccept(results);
  const advice = ways ? [`${ways.commandTitle}: ${ways.command}`] : [];
  return `${[...commands, ...summaryLines(results), ...advice, `${verdict}: ${reason}`].join("\n")}\n`;
}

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
