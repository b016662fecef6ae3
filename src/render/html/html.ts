import { hash } from "node:crypto";
import { raw } from "hono/html";
import type { Outcome } from "../../report/outcome.js";
import { type BundleResult, notable, type Results } from "../../report/results.js";
import type { Review } from "../../report/review.js";
import { NOT_JUDGED } from "../../schema/kinds.js";
import { shorten, show, visible } from "../../support/words.js";
import { changesOf, HOLDERS_TITLE, holderLines } from "../changes.js";
import { bundleHeadline, type Headline, hasRisk, resultsHeadline } from "../headline.js";
import { errorsOf, faultsOfProblem, risksOf, sideLists, tally, titleOf } from "../phrases.js";
import { html, type Markup } from "./markup.js";
import {
  asksTable,
  faultItem,
  findingItem,
  graphFigure,
  repairSection,
  riskItem,
  section,
  widenings,
} from "./sections.js";
import { REPORT_STYLE } from "./style.js";

/** A report runs no script and loads nothing. */
export const REPORT_CSP = `default-src 'none'; style-src 'sha256-${hash("sha256", REPORT_STYLE, "base64")}'; base-uri 'none'; form-action 'none'`;

const lead = ({ verdict, reason }: Headline) => html`<strong>${verdict}:</strong> ${reason}`;

function toneOf(outcome: Outcome, bundles: readonly BundleResult[]): string {
  if (outcome !== "accepted") return "verdict rejected";
  return bundles.some(hasRisk) ? "verdict accepted risky" : "verdict accepted";
}

function reviewBody(review: Review, { locate }: BundleResult, group: string): Markup {
  const { report, summary } = review;
  const { widening } = report.capability_delta;
  const warnings = report.bundle_validation.warnings.map(({ message, hint }) => ({ text: message, hint }));
  return html`<p class="soft">Bundle ${show(report.bundle_id)}${report.patch_id !== null && `, patch ${show(report.patch_id)}`}.
${summary && html`Its author says, unchecked: <q>${visible(shorten(summary, 300))}</q>`}</p>
<div class="columns"><div>${section("Errors", errorsOf(report), faultItem)}${widenings(widening, group, locate?.(widening))}${repairSection(report)}${section("Risks", risksOf(report), riskItem)}</div>
<div class="drawing">${graphFigure(review)}</div>
<div>${section("What changed", changesOf(report.graph_diff), (change) => html`${change}`)}
${section(HOLDERS_TITLE, holderLines(report.capability_delta.holders), (line) => html`${line}`)}
${sideLists(report).map(([title, findings]) => section(title, findings, findingItem))}${section("Warnings", warnings, faultItem)}${asksTable(review)}</div></div>`;
}

function bundleSection(bundle: BundleResult, index: number, isOneOfMany: boolean): Markup {
  const headline = bundleHeadline(bundle);
  return html`<article class="entry">${isOneOfMany && html`<h2 class="file">${titleOf(bundle)}</h2><p class="${toneOf(bundle.outcome, [bundle])}">${lead(headline)}</p>`}
${bundle.review && reviewBody(bundle.review, bundle, `findings${index}`)}${bundle.problem && section("Faults", faultsOfProblem(bundle.problem), faultItem)}</article>`;
}

/** One file that holds all that it needs. The review page shows its `main`. */
export function renderHtml(results: Results): string {
  const headline = resultsHeadline(results);
  const { check } = results;
  return String(html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${REPORT_CSP}"><title>${headline.verdict} · patchgate</title><style>${raw(REPORT_STYLE)}</style></head>
<body><main class="report"><h1 class="${toneOf(results.outcome, results.bundles)}" tabindex="-1">${lead(headline)}</h1>
${check && html`<p>${tally(results)}</p>${section("Mind", check.remarks, ({ message }) => html`${message}`)}`}
${notable(results).map((bundle, index) => bundleSection(bundle, index, check !== undefined))}
<footer><h2>Not judged</h2><p class="soft">This verdict says nothing about ${NOT_JUDGED.join("; ")}.</p></footer></main></body></html>
`);
}
