import type { CeilingReport, Decision, Finding, Preview, Report, ValidationReport } from "../../schema/reports.js";
import type { Problem } from "../../util/errors.js";
import { show, showAll, showAsSpelt } from "../../util/text.js";
import { type BundleResult, notable, type Results } from "../results.js";
import type { Judged, Outcome } from "../verdict.js";
import { PERMISSIONS_TITLE, permissionsOfNewBundle, tally, titleOf, waysToAccept } from "./check.js";
import { bundleHeadline, problemHeadline, resultsHeadline } from "./headline.js";
import * as phrases from "./phrases.js";

export type Paint = (style: "good" | "bad" | "heading" | "faint", text: string) => string;
export const plain: Paint = (_style, text) => text;

const lead = ({ verdict, reason }: phrases.Headline, outcome: Outcome, paint: Paint) =>
  `${paint(outcome === "accepted" ? "good" : "bad", verdict)}: ${reason}`;
const section = (title: string, lines: string[], paint: Paint) =>
  lines.length > 0 ? ["", paint("heading", title), ...lines] : [];
const note = (label: string, text: string | null | undefined, paint: Paint) =>
  text ? [`    ${paint("faint", `${label}:`)} ${text}`] : [];
const items = (lines: string[]) => lines.map((line) => `  - ${line}`);
const joined = (lines: string[]) => `${lines.join("\n")}\n`;

const faultLines = (faults: { text: string; hint: string | null }[], paint: Paint) =>
  faults.flatMap(({ text, hint }) => [`  - ${text}`, ...note("hint", hint, paint)]);

const diagnosticLines = (diagnostics: ValidationReport["errors"], paint: Paint) =>
  faultLines(diagnostics.map(phrases.diagnosed), paint);

function wideningLines(findings: Finding[], bundle: BundleResult, paint: Paint): string[] {
  const { locate, context, status } = bundle;
  const locations = locate?.(findings);
  return findings.flatMap((finding, index) => {
    const location = locations?.[index];
    return [
      `  - [${finding.kind}] ${phrases.findingText(finding)}`,
      ...note("at", location && `${showAsSpelt(location.file)}:${location.line}`, paint),
      ...note("proof", finding.witness && "call" in finding.witness ? phrases.witnessText(finding) : undefined, paint),
      ...note("hint", phrases.hintOf(finding, bundle), paint),
      ...note("waive", finding.waivable && !context && !status ? `--waive ${finding.fingerprint}` : undefined, paint),
    ];
  });
}

function reportLines(report: Report, bundle: BundleResult, paint: Paint): string[] {
  return [
    ...section("Errors", faultLines(phrases.errorsOf(report), paint), paint),
    ...section("Widenings", wideningLines(report.capability_delta.widening, bundle, paint), paint),
    ...section(phrases.EARLIER_REASONS_TITLE, wideningLines(phrases.earlierReasons(bundle), bundle, paint), paint),
    ...section("A repair passes (the JSON report has it)", items(report.repair?.changes ?? []), paint),
    ...section(
      "Risks",
      faultLines(
        phrases
          .risksOf(report)
          .map((risk) => ({ text: `[${risk.kind}] ${phrases.findingText(risk)}`, hint: risk.hint })),
        paint,
      ),
      paint,
    ),
    ...section("What changed", items(phrases.changesOf(report.graph_diff)), paint),
    ...section(phrases.HOLDERS_TITLE, items(phrases.holderLines(report.capability_delta.holders)), paint),
    ...phrases
      .sideLists(report)
      .flatMap(([title, findings]) =>
        section(title, items(findings.map((finding) => `[${finding.kind}] ${phrases.findingText(finding)}`)), paint),
      ),
    ...section("Warnings", diagnosticLines(report.bundle_validation.warnings, paint), paint),
  ];
}

function bundleLines(bundle: BundleResult, paint: Paint): string[] {
  if (bundle.review) return reportLines(bundle.review.report, bundle, paint);
  return bundle.problem ? section("Faults", faultLines(phrases.faultsOfProblem(bundle.problem), paint), paint) : [];
}

function checkedBundleLines(bundle: BundleResult, paint: Paint): string[] {
  return [
    "",
    paint("heading", `== ${titleOf(bundle)}`),
    lead(bundleHeadline(bundle), bundle.outcome, paint),
    ...section(PERMISSIONS_TITLE, items(bundle.review ? permissionsOfNewBundle(bundle.review, Infinity) : []), paint),
    ...bundleLines(bundle, paint),
  ];
}

/** The report without the ways to accept it, for someone who is already taking one. */
export function findingsText(results: Results, paint = plain): string {
  const { check, outcome, bundles } = results;
  const first = lead(resultsHeadline(results), outcome, paint);
  if (!check) return joined([first, ...bundles.flatMap((bundle) => bundleLines(bundle, paint))]);
  return joined([
    first,
    tally(bundles, check),
    ...section("Mind", items(check.remarks.map(({ message }) => message)), paint),
    ...notable(results).flatMap((bundle) => checkedBundleLines(bundle, paint)),
  ]);
}

export function renderText(results: Results, paint = plain): string {
  const ways = waysToAccept(results);
  if (!ways) return findingsText(results, paint);
  const indented = (lines: string[]) => lines.map((line) => `  ${line}`);
  const advice = [
    ...section(ways.commandTitle, indented([ways.command]), paint),
    ...section(ways.waiversTitle, indented(ways.waivers), paint),
  ];
  return findingsText(results, paint) + joined(advice);
}

export function problemText(problem: Problem, paint = plain): string {
  return joined([
    lead(problemHeadline(problem), "unchecked", paint),
    ...(problem.errors ? faultLines(phrases.faultsOfProblem(problem), paint) : []),
  ]);
}

export function validationText({ outcome, answer: report }: Judged<ValidationReport>, paint = plain): string {
  return joined([
    lead(phrases.validationHeadline(report), outcome, paint),
    `Graph digest: ${report.graph_digest}`,
    ...section("Errors", diagnosticLines(report.errors, paint), paint),
    ...section("Warnings", diagnosticLines(report.warnings, paint), paint),
  ]);
}

export function previewText({ outcome, answer }: Judged<Preview>, paint = plain): string {
  const { validation, triggers, nodes, edges } = answer;
  const lines = [
    ...section("Triggers", items(triggers.map(phrases.triggerText)), paint),
    ...section("Nodes", items(nodes.map(phrases.nodeText)), paint),
    ...section("Edges", items(edges.map(phrases.edgeText)), paint),
  ];
  return validationText({ outcome, answer: validation }, paint) + joined(lines);
}

export function ceilingText({ outcome, answer: report }: Judged<CeilingReport>, paint = plain): string {
  const protectedSteps = report.nodes.filter((node) => node.protected).map(({ id }) => show(id));
  const holders = report.nodes
    .filter(({ tools }) => tools.length > 0)
    .map(
      (node) =>
        `${show(node.id)} holds ${showAll(node.tools, 12)}${phrases.gatesText(node) && `, behind ${phrases.gatesText(node)}`}`,
    );
  return joined([
    lead(phrases.ceilingHeadline(report), outcome, paint),
    ...section("Violations", items(report.violations.map(({ kind, detail }) => `[${kind}] ${detail}`)), paint),
    ...section("The bundle asks for", items(phrases.requestedLines(report)), paint),
    ...section("Nodes", items(holders), paint),
    ...section("Protected steps", items(protectedSteps), paint),
    ...section(phrases.FLOWS_TITLE, items(phrases.flowLines(report)), paint),
  ]);
}

export function decisionText({ outcome, answer }: Judged<Decision>, paint = plain): string {
  const { decision, gate, reason } = answer;
  const verdict = { allow: "Allow", hold: "Hold", deny: "Deny" }[decision];
  return joined([lead({ verdict, reason: gate ? `${reason} (gate ${gate})` : reason }, outcome, paint)]);
}
