// Reports and other answers as text for a terminal.

import type {
  CeilingReport,
  Decision,
  Finding,
  NodeAuthority,
  Preview,
  Report,
  ValidationReport,
} from "../../schema/reports.js";
import type { Problem } from "../../util/errors.js";
import { show, showAll, showAsSpelt } from "../../util/text.js";
import { type BundleResult, isOfMany, notable, type Results } from "../results.js";
import type { Judged, Outcome } from "../verdict.js";
import { changesOf } from "./changes.js";
import { permissionsOfNewBundle, permissionsTitle, tally, titleOf, waysToAccept } from "./check.js";
import { bundleHeadline, problemHeadline, resultsHeadline } from "./headline.js";
import { changedTexts } from "./line-diff.js";
import { overviewSections, type Section } from "./overview.js";
import * as phrases from "./phrases.js";

type Style = "good" | "bad" | "heading" | "faint";
export type Paint = (style: Style, text: string) => string;
export const plain: Paint = (_style, text) => text;

/** A line, of which one part may be painted. */
type Line = string | { indent?: string; style: Style; part: string; rest?: string };

function joined(lines: Line[], paint: Paint): string {
  const textOf = (line: Line) =>
    typeof line === "string" ? line : `${line.indent ?? ""}${paint(line.style, line.part)}${line.rest ?? ""}`;
  return `${lines.map(textOf).join("\n")}\n`;
}

function lead({ verdict, reason }: phrases.Headline, outcome: Outcome): Line {
  return { style: outcome === "accepted" ? "good" : "bad", part: verdict, rest: `: ${reason}` };
}

const section = (title: string, lines: Line[]): Line[] =>
  lines.length > 0 ? ["", { style: "heading", part: title }, ...lines] : [];
const note = (label: string, text: string | null | undefined): Line[] =>
  text ? [{ indent: "    ", style: "faint", part: `${label}:`, rest: ` ${text}` }] : [];
const item = (text: string) => `  - ${text}`;
const list = (title: string, texts: string[]) => section(title, texts.map(item));
const faultLines = (faults: phrases.Hinted[]) =>
  faults.flatMap(({ text, hint }) => [item(text), ...note("hint", hint)]);

function wideningLines(findings: Finding[], bundle: BundleResult): Line[] {
  const { locate, context, status } = bundle;
  const inOrder = phrases.byCause(findings).flat();
  const locations = locate?.(inOrder);
  return inOrder.flatMap((finding, index) => {
    const location = locations?.[index];
    const { caused_by } = finding;
    return [
      ...(caused_by && caused_by !== inOrder[index - 1]?.caused_by ? [`  From ${caused_by}:`] : []),
      item(phrases.kindAndText(finding)),
      ...note("at", location && `${showAsSpelt(location.file)}:${location.line}`),
      ...note("proof", finding.witness && "call" in finding.witness ? phrases.witnessText(finding) : undefined),
      ...note("hint", phrases.hintOf(finding, bundle)),
      ...note("waive", finding.waivable && !context && !status ? `--waive ${finding.fingerprint}` : undefined),
    ];
  });
}

function reportLines(report: Report, bundle: BundleResult): Line[] {
  return [
    ...section("Errors", faultLines(phrases.errorsOf(report))),
    ...section("Widenings", wideningLines(report.capability_delta.widening, bundle)),
    ...section(phrases.EARLIER_REASONS_TITLE, wideningLines(phrases.earlierReasons(bundle), bundle)),
    ...list("A repair passes (the JSON report has it)", report.repair?.changes ?? []),
    ...section("Risks", faultLines(phrases.risksOf(report).map(phrases.withItsHint))),
    ...list("What changed", changesOf(report)),
    ...list(phrases.HOLDERS_TITLE, phrases.holderLines(report.capability_delta.holders)),
    ...phrases.sideLists(report).flatMap(([title, findings]) => list(title, findings.map(phrases.kindAndText))),
    ...section("Warnings", faultLines(phrases.warningsToShow(report, bundle).map(phrases.diagnosed))),
  ];
}

function bundleLines(bundle: BundleResult): Line[] {
  const { review } = bundle;
  if (review) {
    const diffs = changedTexts(review).flatMap(({ title, lines }) =>
      section(
        title,
        lines.map((line) => `  | ${line}`),
      ),
    );
    return [...reportLines(review.report, bundle), ...diffs];
  }
  return bundle.problem ? section("Faults", faultLines(phrases.faultsOfProblem(bundle.problem))) : [];
}

const checkedBundleLines = (bundle: BundleResult): Line[] => [
  ...section(`== ${titleOf(bundle)}`, [lead(bundleHeadline(bundle), bundle.outcome)]),
  ...list(permissionsTitle(bundle), bundle.review ? permissionsOfNewBundle(bundle.review, Infinity) : []),
  ...bundleLines(bundle),
];

/** The report without the ways to accept it, for someone who is already taking one. */
export function findingsText(results: Results, paint = plain): string {
  const { check, outcome, bundles } = results;
  const first = lead(resultsHeadline(results), outcome);
  if (!isOfMany(results)) return joined([first, ...bundles.flatMap(bundleLines)], paint);
  const remarks = check?.remarks.map(({ message }) => message) ?? [];
  const ofBundles = notable(results).flatMap(checkedBundleLines);
  return joined([first, tally(bundles, check), ...list("Mind", remarks), ...ofBundles], paint);
}

export function renderText(results: Results, paint = plain): string {
  const ways = waysToAccept(results);
  if (!ways) return findingsText(results, paint);
  const waivers = ways.waivers.map((line) => `  ${line}`);
  const advice = [...section(ways.commandTitle, [`  ${ways.command}`]), ...section(ways.waiversTitle, waivers)];
  return findingsText(results, paint) + joined(advice, paint);
}

export function problemText(problem: Problem, paint = plain): string {
  const faults = problem.errors ? faultLines(phrases.faultsOfProblem(problem)) : [];
  return joined([lead(problemHeadline(problem), "unchecked"), ...faults], paint);
}

export function validationText({ outcome, answer: report }: Judged<ValidationReport>, paint = plain): string {
  const lines = [
    `Graph digest: ${report.graph_digest}`,
    ...section("Errors", faultLines(report.errors.map(phrases.diagnosed))),
    ...section("Warnings", faultLines(report.warnings.map(phrases.diagnosed))),
  ];
  return joined([lead(phrases.validationHeadline(report), outcome), ...lines], paint);
}

export function previewText({ outcome, answer }: Judged<Preview>, paint = plain): string {
  const lines = [
    ...list("Triggers", answer.triggers.map(phrases.triggerText)),
    ...list("Nodes", answer.nodes.map(phrases.nodeText)),
    ...list("Edges", answer.edges.map(phrases.edgeText)),
  ];
  return validationText({ outcome, answer: answer.validation }, paint) + joined(lines, paint);
}

/** "After" and not "behind", since an edge with no branch leaves a gate on a refusal too. */
function holderText(node: NodeAuthority): string {
  const gates = phrases.gatesText(node);
  return `${show(node.id)} has ${showAll(node.tools, 12)}${gates && `, after ${gates}`}`;
}

export function ceilingText({ outcome, answer: report }: Judged<CeilingReport>, paint = plain): string {
  const protectedSteps = report.nodes.filter((node) => node.protected).map(({ id }) => show(id));
  const holders = report.nodes.filter(({ tools }) => tools.length > 0);
  const sections: Section[] = report.overview
    ? overviewSections(report.overview, phrases.MOST_IN_A_LINE)
    : [
        ["The bundle asks for", phrases.requestedLines(report)],
        ["Nodes", holders.map(holderText)],
      ];
  const lines = [
    ...list("Violations", report.violations.map(phrases.kindAndText)),
    ...sections.flatMap(([title, texts]) => list(title, texts)),
    ...list("Protected steps", protectedSteps),
    ...list(phrases.FLOWS_TITLE, phrases.flowLines(report)),
  ];
  return joined([lead(phrases.ceilingHeadline(report), outcome), ...lines], paint);
}

export const sectionsText = (first: string, sections: Section[], paint = plain): string =>
  joined([first, ...sections.flatMap(([title, texts]) => list(title, texts))], paint);

export function decisionText({ outcome, answer }: Judged<Decision>, paint = plain): string {
  const { decision, gate, reason } = answer;
  const verdict = { allow: "Allow", hold: "Hold", deny: "Deny" }[decision];
  return joined([lead({ verdict, reason: gate ? `${reason} (gate ${gate})` : reason }, outcome)], paint);
}
