// The review app puts its buttons in the empty elements of class `slot`.

import type { FindingKind } from "../../../schema/kinds.js";
import type { Reason } from "../../../schema/proposals.js";
import type { Finding, Location, Report } from "../../../schema/reports.js";
import { plural, shortNames, showAsSpelt } from "../../../util/text.js";
import { MOST_FINDINGS, proofOf } from "../../diagram.js";
import { type BundleResult, statusContextOf } from "../../results.js";
import { errorsOf, findingText, type Hinted, risksOf, witnessText } from "../phrases.js";
import { textDiff } from "./diffs.js";
import { foldedList, html, type ListStyle, type Markup, section } from "./markup.js";

const CARDS_AT_FIRST = 5;
/** A finding's own sentence has all of a shorter route. */
const SHORT_ROUTE = 4;

const KINDS_WITH_VALUES: FindingKind[] = [
  "text",
  "unranked",
  "tool_definition",
  "trigger",
  "exemption",
  "protected",
  "gate_changed",
  "target",
  "code",
  "guard",
  "setting",
];

const valuesOf = (finding: Finding) =>
  KINDS_WITH_VALUES.includes(finding.kind) && (finding.from !== null || finding.to !== null) && textDiff(finding);

const sentenceOf = (finding: Finding) => html`<code class="kind">${finding.kind}</code> ${findingText(finding)}`;

const aside = (text: string | null | false | undefined) => text && html`<p class="soft">${text}</p>`;

const placeOf = (location: Location | undefined) =>
  location &&
  html`<p class="soft">At ${showAsSpelt(location.file)}, line ${location.line}. <span class="slot" data-file="${showAsSpelt(location.file)}" data-line="${location.line}"></span></p>`;

export const AS_FAULT: ListStyle<Hinted> = {
  draw: ({ text, hint }) => html`${text}${aside(hint)}`,
};

export const AS_FINDING: ListStyle<Finding> = {
  draw: (finding) => html`${sentenceOf(finding)}${finding.kind === "text" && textDiff(finding)}`,
  drawBriefly: sentenceOf,
};

export function errorSection(report: Report, { locate }: BundleResult): Markup | "" {
  const inPatch = report.apply_errors.map(({ pointer }) => ({ pointer, inPatch: true }));
  const locations = locate?.([...inPatch, ...report.bundle_validation.errors]);
  return section("Errors", errorsOf(report), {
    draw: (error, index) => html`${AS_FAULT.draw(error, index)}${placeOf(locations?.[index])}`,
  });
}

export function riskSection(report: Report, { locate }: BundleResult): Markup | "" {
  const risks = risksOf(report);
  const locations = locate?.(risks);
  return section("Risks", risks, {
    draw: (risk, index) => html`${sentenceOf(risk)}${valuesOf(risk)}${aside(risk.hint)}${placeOf(locations?.[index])}`,
    drawBriefly: sentenceOf,
  });
}

function wholeRoute(finding: Finding): Markup | false {
  const { route } = proofOf(finding);
  if (route.length <= SHORT_ROUTE) return false;
  const steps = route.map(shortNames(route, 100)).join(" → ");
  return html`<details><summary>The whole route: ${plural(route.length, "step")}</summary><p class="route">${steps}</p></details>`;
}

const waiverOf = ({ fingerprint }: Finding) =>
  html`<p class="soft">To waive: <code>${fingerprint}</code> <span class="slot" data-fingerprint="${fingerprint}"></span></p>`;

function ageOf({ since_revision }: Partial<Reason>, { context }: BundleResult): string | false {
  if (!statusContextOf(context) || since_revision === context?.revision) return false;
  return since_revision == null
    ? "It dates from the workflow's first revision."
    : `This is new against revision ${since_revision}, with what was applied after it.`;
}

/** What a report leads with, and its graph marks. */
export const leadingFindings = (report: Report, { context }: BundleResult): Finding[] =>
  statusContextOf(context)?.reasons ?? report.capability_delta.widening;

export function findingCards(findings: Finding[], bundle: BundleResult, group: string): Markup | "" {
  if (findings.length === 0) return "";
  const { context, locate } = bundle;
  const locations = locate?.(findings);
  // A hint says how to avoid a gain, which is no help with a workflow's first version, or with its history.
  const hasHints = !context || (context.kind !== "difference" && context.revision !== null);
  function card(finding: Finding, index: number): Markup {
    const proof = witnessText(finding);
    const isDrawn = index < MOST_FINDINGS;
    const pick = isDrawn && html`<input type="radio" name="${group}" class="pick${index}" value="${index}">`;
    const howToWaive = finding.waivable ? !context && waiverOf(finding) : aside("No person can accept this.");
    return html`<div class="finding"><label>${pick}<span>${sentenceOf(finding)}</span></label>${valuesOf(finding)}
${aside(finding.caused_by && `It comes from ${finding.caused_by}.`)}${aside(ageOf(finding, bundle))}${aside(proof && `Proof: ${proof}.`)}${aside(hasHints && finding.hint && `Hint: ${finding.hint}`)}${isDrawn && wholeRoute(finding)}${placeOf(locations?.[index])}${howToWaive}</div>`;
  }
  const style = { draw: card, drawBriefly: sentenceOf, shownAtFirst: CARDS_AT_FIRST, className: "cards" };
  const title = plural(findings.length, statusContextOf(context) ? "reason" : "widening");
  return html`<section><h2>${title} <span class="soft">Choose one to see it in the graph.</span></h2>${foldedList(findings, style)}</section>`;
}
