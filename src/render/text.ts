import type { Preview, ValidationReport } from "../schema/bundle-reports.js";
import type { CeilingReport, Decision, Finding } from "../schema/findings.js";
import type { Problem, Report } from "../schema/report.js";
import { show, showAll } from "../support/words.js";
import { askedFor, ceilingHeadline, nodeText, triggerText, validationHeadline } from "./bundle-phrases.js";
import {
  changesOf,
  diagnosed,
  edgeText,
  entryHeadline,
  errorsOf,
  faultsOfProblem,
  findingText,
  type Headline,
  problemHeadline,
  sheetHeadline,
  sideLists,
  tally,
  titleOf,
  waiverLines,
  witnessText,
} from "./phrases.js";
import { type Entry, notable, type Sheet } from "./sheet.js";

const COLOURS = { good: "1;32", bad: "1;31", heading: "1", faint: "2" };

export type Paint = (style: keyof typeof COLOURS, text: string) => string;
export const plain: Paint = (_style, text) => text;
export const coloured: Paint = (style, text) => `\u001b[${COLOURS[style]}m${text}\u001b[0m`;

const GOOD_NEWS = ["Accepted", "Valid", "Within the ceiling", "Allow"];

const lead = ({ verdict, reason }: Headline, paint: Paint) =>
  `${paint(GOOD_NEWS.includes(verdict) ? "good" : "bad", verdict)}: ${reason}`;
const section = (title: string, lines: string[], paint: Paint) =>
  lines.length > 0 ? ["", paint("heading", title), ...lines] : [];
const note = (label: string, text: string | null | undefined, paint: Paint) =>
  text ? [`    ${paint("faint", `${label}:`)} ${text}`] : [];
const items = (lines: string[]) => lines.map((line) => `  - ${line}`);
const joined = (lines: string[]) => `${lines.join("\n")}\n`;

const faultLines = (faults: { text: string; hint: string | null }[], paint: Paint) =>
  faults.flatMap(({ text, hint }) => [`  - ${text}`, ...note("hint", hint, paint)]);

const diagnosticLines = (diagnostics: ValidationReport["errors"], paint: Paint) =>
  faultLines(diagnostics.map(diagnosed), paint);

function wideningLines(findings: Finding[], locate: Entry["locate"], paint: Paint): string[] {
  const locations = locate?.(findings);
  return findings.flatMap((finding, index) => {
    const location = locations?.[index];
    return [
      `  - [${finding.kind}] ${findingText(finding)}`,
      ...note("at", location && `${show(location.file)}:${location.line}`, paint),
      ...note("proof", finding.witness && "call" in finding.witness ? witnessText(finding) : undefined, paint),
      ...note("hint", finding.hint, paint),
      ...note("waive", finding.waivable ? `--waive ${finding.fingerprint}` : undefined, paint),
    ];
  });
}

function reportLines(report: Report, { locate, status }: Entry, paint: Paint): string[] {
  const waivers = status ? waiverLines(report, Infinity).map((line) => `  ${line}`) : [];
  return [
    ...section("Errors", faultLines(errorsOf(report), paint), paint),
    ...section("Widenings", wideningLines(report.capability_delta.widening, locate, paint), paint),
    ...section("A person can accept these under waivers in patchgate.config.json, on the base branch", waivers, paint),
    ...section("A repair passes (the JSON report has it)", items(report.repair?.changes ?? []), paint),
    ...section("What changed", items(changesOf(report.graph_diff)), paint),
    ...sideLists(report).flatMap(([title, findings]) =>
      section(title, items(findings.map((finding) => `[${finding.kind}] ${findingText(finding)}`)), paint),
    ),
    ...section("Warnings", diagnosticLines(report.bundle_validation.warnings, paint), paint),
  ];
}

function entryLines(entry: Entry, paint: Paint): string[] {
  if (entry.review) return reportLines(entry.review.report, entry, paint);
  return entry.problem ? section("Faults", faultLines(faultsOfProblem(entry.problem), paint), paint) : [];
}

export function renderText(sheet: Sheet, paint = plain): string {
  const first = lead(sheetHeadline(sheet), paint);
  if (!sheet.check) return joined([first, ...sheet.entries.flatMap((entry) => entryLines(entry, paint))]);
  const remarks = sheet.check.remarks.map(({ message }) => `  - ${message}`);
  const files = notable(sheet).flatMap((entry) => [
    "",
    paint("heading", `== ${titleOf(entry)}`),
    lead(entryHeadline(entry), paint),
    ...entryLines(entry, paint),
  ]);
  return joined([first, tally(sheet), ...section("Mind", remarks, paint), ...files]);
}

export function problemText(problem: Problem, paint = plain): string {
  return joined([
    lead(problemHeadline(problem), paint),
    ...(problem.errors ? faultLines(faultsOfProblem(problem), paint) : []),
  ]);
}

export function validationText(report: ValidationReport, paint = plain): string {
  return joined([
    lead(validationHeadline(report), paint),
    `Graph digest: ${report.graph_digest}`,
    ...section("Errors", diagnosticLines(report.errors, paint), paint),
    ...section("Warnings", diagnosticLines(report.warnings, paint), paint),
  ]);
}

export function previewText({ validation, triggers, nodes, edges }: Preview, paint = plain): string {
  const lines = [
    ...section("Triggers", items(triggers.map(triggerText)), paint),
    ...section("Nodes", items(nodes.map(nodeText)), paint),
    ...section("Edges", items(edges.map(edgeText)), paint),
  ];
  return validationText(validation, paint) + joined(lines);
}

export function ceilingText(report: CeilingReport, paint = plain): string {
  const holders = report.nodes
    .filter(({ tools }) => tools.length > 0)
    .map(
      ({ id, tools, gates }) =>
        `${show(id)} holds ${showAll(tools, 12)}${gates.length > 0 ? `, behind ${showAll(gates)}` : ""}`,
    );
  return joined([
    lead(ceilingHeadline(report), paint),
    ...section("Violations", items(report.violations.map(({ kind, detail }) => `[${kind}] ${detail}`)), paint),
    ...section("The bundle asks for", items(askedFor(report)), paint),
    ...section("Nodes", items(holders), paint),
  ]);
}

export function decisionText({ decision, gate, reason }: Decision, paint = plain): string {
  const verdict = { allow: "Allow", hold: "Hold", deny: "Deny" }[decision];
  return joined([lead({ verdict, reason: gate ? `${reason} (gate ${gate})` : reason }, paint)]);
}
