// A report as one HTML file. The review app shows the same page.

import { hash } from "node:crypto";
import { raw } from "hono/html";
import type { Patch } from "../../../schema/patch.js";
import type { PooledCeiling, Report } from "../../../schema/reports.js";
import { stringifyAsWritten } from "../../../util/json/spelling.js";
import { plural, shorten, show, showAll } from "../../../util/text.js";
import { type BundleResult, isOfMany, notable, type ReportContext, type Results } from "../../results.js";
import type { Review } from "../../review.js";
import { changesOf } from "../changes.js";
import { permissionsOfNewBundle, permissionsTitle, tally, titleOf, type WaysToAccept, waysToAccept } from "../check.js";
import { bundleHeadline, hasRisk, isLeading, resultsHeadline } from "../headline.js";
import { overviewSections } from "../overview.js";
import * as phrases from "../phrases.js";
import { diffSection } from "./diffs.js";
import { changeFigure } from "./drawing.js";
import { AS_FAULT, asFinding, errorSection, findingCards, leadingGroups, riskSection } from "./findings.js";
import { AS_TEXT, foldedList, html, LONGEST_JSON, lines, type Markup, section } from "./markup.js";
import { forReviewer, isForReviewer, onApproval, standing } from "./reviewer.js";
import { REPORT_STYLE } from "./style.js";

/** A report runs no script and loads nothing. */
export const REPORT_CSP = `default-src 'none'; style-src 'sha256-${hash("sha256", REPORT_STYLE, "base64")}'; base-uri 'none'; form-action 'none'`;

const lead = ({ verdict, reason }: phrases.Headline) => html`<strong>${verdict}:</strong> ${reason}`;

function toneOf({ outcome, bundles, check }: Results): phrases.Tone {
  const context = bundles[0]?.context;
  if (context) return context.kind === "difference" ? "plain" : phrases.STATUS_TONES[context.status];
  if (outcome !== "accepted") return "bad";
  const needsALook = check?.nothing_compared || check?.remarks.some(isLeading) || bundles.some(hasRisk);
  return needsALook ? "warn" : "good";
}

function bundleSection(bundle: BundleResult, index: number, isOneOfMany: boolean): Markup {
  const { review, problem, outcome } = bundle;
  const heading = html`<h2 class="file">${titleOf(bundle)}</h2><p class="verdict ${toneOf({ outcome, bundles: [bundle] })}">${lead(bundleHeadline(bundle))}</p>`;
  const permissions =
    review && !review.report.capability_delta.overview ? permissionsOfNewBundle(review, Infinity) : [];
  return html`<article class="entry">${isOneOfMany && [heading, section(permissionsTitle(bundle), permissions, AS_TEXT)]}
${review && reviewBody(review, bundle, index)}${problem?.errors && section("Faults", phrases.faultsOfProblem(problem), AS_FAULT)}</article>`;
}

function waysSection({ commandTitle, command, waiversTitle, waivers }: WaysToAccept): Markup {
  return html`<section><h2>${commandTitle}</h2><pre>${command}</pre>
<details><summary>${waiversTitle}</summary><pre>${lines(waivers.join("\n"))}</pre></details></section>`;
}

function footer({ bundles }: Results): Markup | false {
  const lines = [...new Set(bundles.flatMap(({ review }) => review?.notJudged ?? []))];
  return lines.length > 0 && html`<p class="soft unjudged"><strong>Not judged:</strong> ${lines.join("; ")}.</p>`;
}

/**
 * One file that holds all that it needs. The review app shows its `main`, and approves only the review whose hash
 * stands there.
 */
export function renderHtml(given: Results): string {
  const results = { ...given, bundles: given.bundles.map(forReviewer) };
  const headline = resultsHeadline(results);
  const { check, bundles } = results;
  const context = bundles[0]?.context;
  const ways = waysToAccept(results);
  const remarks = check?.remarks.map(({ message }) => message) ?? [];
  return String(html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${REPORT_CSP}"><title>${headline.verdict} · patchgate</title><style>${raw(REPORT_STYLE)}</style></head>
<body><main class="report" data-review-hash="${context?.review_hash}" data-revision="${context?.revision}"><h1 class="verdict ${toneOf(results)}" tabindex="-1">${lead(headline)}</h1>
${isOfMany(results) && html`<p>${tally(bundles, check)}</p>`}${section("Mind", remarks, AS_TEXT)}
${notable(results).map((bundle, index) => bundleSection(bundle, index, isOfMany(results)))}
${ways && waysSection(ways)}${footer(results)}</main></body></html>
`);
}

function repairSection({ repair }: Report): Markup | "" {
  if (!repair) return "";
  const isTooLong = stringifyAsWritten(repair.patch).length > LONGEST_JSON;
  const text = isTooLong
    ? "It is too long to show here. The JSON report has it."
    : stringifyAsWritten(repair.patch, "  ");
  return html`<section class="repair"><h2>A repair passes</h2>${foldedList(repair.changes, AS_TEXT)}
<details><summary>The repaired patch</summary><pre>${lines(text)}</pre></details></section>`;
}

function subjectOf({ bundle_id, patch_id }: Report, { context, gaveUp }: BundleResult): Markup {
  if (context?.kind === "proposal") {
    return html`<p class="soft byline">A proposal by ${show(context.author)} to ${show(bundle_id)}.</p>${standing(context)}`;
  }
  if (context) return html`<p class="soft byline">Workflow ${show(bundle_id)}.</p>`;
  const subject = html`<p class="soft">Workflow ${show(bundle_id)}${patch_id !== null && `, patch ${show(patch_id)}`}.</p>`;
  return html`${subject}${section("The patch itself does not pass. To pass, its repair gives up", gaveUp ?? [], AS_TEXT)}`;
}

/** First what is newly possible, beside the graph. Then who gains what, and the diff. */
function reviewBody(review: Review, bundle: BundleResult, index: number): Markup {
  const { report, patch } = review;
  const { context } = bundle;
  const groups = leadingGroups(report, bundle);
  const isProposal = context?.kind === "proposal";
  const warnings = phrases.warningsToShow(report, bundle).map(({ message, hint }) => ({ text: message, hint }));
  const holders = phrases.holderLines(report.capability_delta.holders);
  const { overview } = report.capability_delta;
  const overviewLists =
    overview && overviewSections(overview, Infinity).map(([title, texts]) => section(title, texts, AS_TEXT));
  const drawn = groups.map(([first]) => first);
  return html`${subjectOf(report, bundle)}
<div class="columns"><div>${errorSection(report, bundle)}${overviewLists}${findingCards(groups, bundle, `${context?.kind ?? "findings"}${index}`)}${repairSection(report)}${riskSection(report, bundle)}</div>
${changeFigure(review, drawn)}
<div>${authorsWords(patch, context)}${section(phrases.HOLDERS_TITLE, holders, AS_TEXT)}
${section("What changed", changesOf(report), AS_TEXT)}
${phrases.sideLists(report).map(([title, listed]) => section(title, listed, asFinding(bundle)))}${section("Warnings", warnings, AS_FAULT)}</div></div>
${diffSection(review.editedParts())}${isProposal && onApproval(context, review.afterApproval)}<div class="extras">${patch && operationList(patch, context)}${permissionsTable(review)}</div>`;
}

const PERMISSION_ROWS: Record<string, (ceiling: PooledCeiling) => string[]> = {
  Tools: ({ tools }) => tools,
  Capabilities: ({ capabilities }) => phrases.capabilityNames(capabilities),
  Level: ({ side_effect_level }) => (side_effect_level ? [side_effect_level] : []),
  Roots: ({ workspace_roots }) => workspace_roots,
  "Read-only": ({ read_only_roots }) => read_only_roots,
};

function permissionsTable({ permissions }: Review): Markup {
  const { before, after, parent } = permissions();
  const used = Object.entries(PERMISSION_ROWS).filter(([, valuesOf]) =>
    [before, after, parent].some((side) => side && valuesOf(side).length > 0),
  );
  const rows = used.map(([title, valuesOf]) => {
    const was = new Set(valuesOf(before));
    const is = new Set(valuesOf(after));
    const cell = (own: Set<string>, other: Set<string>, mark: (text: string) => Markup) => {
      const only = [...own].filter((value) => !other.has(value));
      const shared = [...own].filter((value) => other.has(value));
      return html`<td>${only.length > 0 && mark(showAll(only, 30))} ${showAll(shared, 12) || (only.length === 0 && "none at all")}</td>`;
    };
    const isSame = was.size === is.size && [...was].every((value) => is.has(value));
    const now = isSame ? html`<td class="soft">same</td>` : cell(is, was, (text) => html`<ins>${text}</ins>`);
    return html`<tr><th scope="row">${title}</th>${cell(was, is, (text) => html`<del>${text}</del>`)}${now}${parent && html`<td>${showAll(valuesOf(parent), 12) || "not set"}</td>`}</tr>`;
  });
  return html`<details><summary>All that the workflow asks for</summary><table><tr><td></td><th scope="col">Before</th><th scope="col">After</th>${parent && html`<th scope="col">Ceiling</th>`}</tr>${rows}</table></details>`;
}

// What the author sent, set apart from what patchgate found.

const LONGEST_SUMMARY = 4000;
const LONGEST_OPERATION = 4000;

const quotation = (source: string, text: string | null | undefined) =>
  text?.trim() && html`<p class="soft">${source}</p><blockquote tabindex="0">${lines(text.trim())}</blockquote>`;

function authorsWords(patch: Patch | undefined, context: ReportContext | undefined): Markup | "" {
  const proposal = context?.kind === "proposal" ? context : undefined;
  const quotations = [
    quotation(`A note from ${show(proposal?.author)}`, proposal?.note),
    quotation("The patch's summary", patch?.summary && shorten(patch.summary, LONGEST_SUMMARY)),
  ].filter(Boolean);
  if (quotations.length === 0) return "";
  return html`<section class="claim"><h2>The author's words <span class="soft">Nobody has checked them.</span></h2>${quotations}</section>`;
}

/** Numbered as the findings number them, where they do. */
function operationList({ operations = [] }: Patch, context: ReportContext | undefined): Markup {
  const list = foldedList(operations, {
    draw: (operation, index) =>
      html`${!isForReviewer(context) && html`<span class="soft">Operation ${index}</span>`}<pre>${lines(shorten(stringifyAsWritten(operation), LONGEST_OPERATION))}</pre>`,
    className: "operations",
  });
  return html`<details><summary>The patch: ${plural(operations.length, "operation")}</summary>${list}</details>`;
}
