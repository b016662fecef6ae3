// The review app puts its buttons in the empty elements of class `slot`.

import { type FindingKind, KINDS } from "../../../schema/kinds.js";
import type { Reason } from "../../../schema/proposals.js";
import type { Finding, Location, Report } from "../../../schema/reports.js";
import { plural, shortNames, showAsSpelt } from "../../../util/text.js";
import { MOST_FINDINGS, proofOf } from "../../diagram.js";
import { type BundleResult, statusContextOf } from "../../results.js";
import { type Group, groupsOf, groupText } from "../gains.js";
import { errorsOf, findingText, type Hinted, risksOf, witnessText } from "../phrases.js";
import { textDiff } from "./diffs.js";
import { AS_TEXT, foldedList, html, type ListStyle, type Markup, section } from "./markup.js";
import { isForReviewer } from "./reviewer.js";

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

/** A sentence says all that there is to say of a switch. */
const valuesOf = (finding: Finding) =>
  KINDS_WITH_VALUES.includes(finding.kind) &&
  [finding.from, finding.to].some((value) => value !== null && typeof value !== "boolean") &&
  textDiff(finding);

/** An author may need the kind's name for the config. */
const kindOf = ({ kind }: Finding, { context }: BundleResult) =>
  isForReviewer(context)
    ? html`<span class="kind">${KINDS[kind].title}</span>`
    : html`<code class="kind">${kind}</code>`;

const sentenceOf = (finding: Finding, bundle: BundleResult) => html`${kindOf(finding, bundle)} ${findingText(finding)}`;

const aside = (text: string | null | false | undefined) => text && html`<p class="soft">${text}</p>`;

const placeOf = (location: Location | undefined) =>
  location &&
  html`<p class="soft">At ${showAsSpelt(location.file)}, line ${location.line}. <span class="slot" data-file="${showAsSpelt(location.file)}" data-line="${location.line}"></span></p>`;

export const AS_FAULT: ListStyle<Hinted> = {
  draw: ({ text, hint }) => html`${text}${aside(hint)}`,
};

export const asFinding = (bundle: BundleResult): ListStyle<Finding> => ({
  draw: (finding) => html`${sentenceOf(finding, bundle)}${finding.kind === "text" && textDiff(finding)}`,
  drawBriefly: (finding) => sentenceOf(finding, bundle),
});

export function errorSection(report: Report, { locate }: BundleResult): Markup | "" {
  const inPatch = report.apply_errors.map(({ pointer }) => ({ pointer, inPatch: true }));
  const locations = locate?.([...inPatch, ...report.bundle_validation.errors]);
  return section("Errors", errorsOf(report), {
    draw: (error, index) => html`${AS_FAULT.draw(error, index)}${placeOf(locations?.[index])}`,
  });
}

export function riskSection(report: Report, bundle: BundleResult): Markup | "" {
  const risks = risksOf(report);
  const locations = bundle.locate?.(risks);
  return section("Risks", risks, {
    draw: (risk, index) =>
      html`${sentenceOf(risk, bundle)}${valuesOf(risk)}${aside(risk.hint)}${placeOf(locations?.[index])}`,
    drawBriefly: (risk) => sentenceOf(risk, bundle),
  });
}

function wholeRoute(finding: Finding): Markup | false {
  const { route } = proofOf(finding);
  if (route.length <= SHORT_ROUTE) return false;
  const steps = route.map(shortNames(route, 100)).join(" → ");
  return html`<details><summary>The whole route: ${plural(route.length, "step")}</summary><p class="route">${steps}</p></details>`;
}

const waiverOf = ({ fingerprint }: Finding) =>
  html`<div class="soft">To waive: <code>${fingerprint}</code> <span class="slot" data-fingerprint="${fingerprint}"></span></div>`;

function ageOf({ since_revision }: Partial<Reason>, { context }: BundleResult): string | false {
  if (!statusContextOf(context) || since_revision === context?.revision) return false;
  return since_revision == null
    ? "It dates from the workflow's first revision."
    : `This is new against revision ${since_revision}, with what was applied after it.`;
}

/** What a report leads with, and its graph marks. An author needs each finding apart, to find its line or waive it. */
export function leadingGroups(report: Report, { context }: BundleResult): Group[] {
  const findings = statusContextOf(context)?.reasons ?? report.capability_delta.widening;
  return isForReviewer(context) ? groupsOf(findings) : findings.map((each) => [each]);
}

const MOST_ON_A_CARD = 60;

/** A group's sentence leaves out what each of its own adds, such as whose limit is exceeded. */
const eachOf = (group: Group) =>
  group.length > 1 &&
  html`<details><summary>Each of them</summary>${foldedList(group.map(findingText), AS_TEXT)}</details>`;

export function findingCards(groups: Group[], bundle: BundleResult, name: string): Markup | "" {
  if (groups.length === 0) return "";
  const { context, locate } = bundle;
  const locations = locate?.(groups.map(([first]) => first));
  const textOf = (group: Group) => html`${kindOf(group[0], bundle)} ${groupText(group, MOST_ON_A_CARD)}`;

  function forAuthor(finding: Finding): Markup {
    const proof = witnessText(finding);
    // A hint says how to avoid a gain, which is no help with a workflow's first version.
    const hint = context?.revision !== null && finding.hint;
    return html`${aside(finding.caused_by && `It comes from ${finding.caused_by}.`)}${aside(proof && `Proof: ${proof}.`)}${aside(hint && `Hint: ${hint}`)}`;
  }

  function card(group: Group, index: number): Markup {
    const [finding] = group;
    const isDrawn = index < MOST_FINDINGS;
    const pick = isDrawn && html`<input type="radio" name="${name}" class="pick${index}" value="${index}">`;
    const howToWaive = finding.waivable ? !context && waiverOf(finding) : aside("No person can accept this.");
    return html`<div class="finding"><label>${pick}<span>${textOf(group)}</span></label>${valuesOf(finding)}${eachOf(group)}
${aside(ageOf(finding, bundle))}${!isForReviewer(context) && forAuthor(finding)}${isDrawn && wholeRoute(finding)}${placeOf(locations?.[index])}${howToWaive}</div>`;
  }
  const style = { draw: card, drawBriefly: textOf, shownAtFirst: CARDS_AT_FIRST, className: "cards" };
  const title = plural(groups.length, statusContextOf(context) ? "reason" : "widening");
  return html`<section><h2>${title} <span class="soft">Choose one to see it in the graph.</span></h2>${foldedList(groups, style)}</section>`;
}
