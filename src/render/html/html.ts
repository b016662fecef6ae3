import { hash } from "node:crypto";
import { raw } from "hono/html";
import { type BundleResult, notable, type Results } from "../../report/results.js";
import { NOT_JUDGED } from "../../schema/kinds.js";
import { ASKS_TITLE, asksOfNewBundle, tally, titleOf } from "../check-phrases.js";
import { bundleHeadline, type Headline, hasRisk, isLeading, resultsHeadline } from "../headline.js";
import { faultsOfProblem } from "../phrases.js";
import { type WaysToAccept, waysToAccept } from "../saying-yes.js";
import { STATUS_TONES, type Tone } from "../statuses.js";
import { AS_FAULT } from "./findings.js";
import { AS_TEXT, section } from "./lists.js";
import { html, lines, type Markup } from "./markup.js";
import { reviewBody } from "./review.js";
import { REPORT_STYLE } from "./style.js";

/** A report runs no script and loads nothing. */
export const REPORT_CSP = `default-src 'none'; style-src 'sha256-${hash("sha256", REPORT_STYLE, "base64")}'; base-uri 'none'; form-action 'none'`;

const lead = ({ verdict, reason }: Headline) => html`<strong>${verdict}:</strong> ${reason}`;

function toneOf({ outcome, bundles, check }: Results): Tone {
  const occasion = bundles[0]?.occasion;
  if (occasion) return occasion.kind === "proposal" ? STATUS_TONES[occasion.status] : "plain";
  if (outcome !== "accepted") return "bad";
  const needsALook = check?.nothing_compared || check?.remarks.some(isLeading) || bundles.some(hasRisk);
  return needsALook ? "warn" : "good";
}

function bundleSection(bundle: BundleResult, index: number, isOneOfMany: boolean): Markup {
  const { review, problem, outcome } = bundle;
  const heading = html`<h2 class="file">${titleOf(bundle)}</h2><p class="verdict ${toneOf({ outcome, bundles: [bundle] })}">${lead(bundleHeadline(bundle))}</p>`;
  const asks = review ? asksOfNewBundle(review, Infinity) : [];
  return html`<article class="entry">${isOneOfMany && [heading, section(ASKS_TITLE, asks, AS_TEXT)]}
${review && reviewBody(review, bundle, index)}${problem?.errors && section("Faults", faultsOfProblem(problem), AS_FAULT)}</article>`;
}

function waysSection({ commandTitle, command, waiversTitle, waivers }: WaysToAccept): Markup {
  return html`<section><h2>${commandTitle}</h2><pre>${command}</pre>
<details><summary>${waiversTitle}</summary><pre>${lines(waivers.join("\n"))}</pre></details></section>`;
}

const FOOTER = html`<p class="soft unjudged"><strong>Not judged:</strong> ${NOT_JUDGED.join("; ")}.</p>`;

/**
 * One file that holds all that it needs. The review app shows its `main`, and approves only the review whose hash
 * stands there.
 */
export function renderHtml(results: Results): string {
  const headline = resultsHeadline(results);
  const { check, bundles } = results;
  const occasion = bundles[0]?.occasion;
  const ways = waysToAccept(results);
  const remarks = check?.remarks.map(({ message }) => message) ?? [];
  return String(html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${REPORT_CSP}"><title>${headline.verdict} · patchgate</title><style>${raw(REPORT_STYLE)}</style></head>
<body><main class="report" data-review-hash="${occasion?.review_hash}" data-revision="${occasion?.revision}"><h1 class="verdict ${toneOf(results)}" tabindex="-1">${lead(headline)}</h1>
${check && html`<p>${tally(bundles, check)}</p>`}${section("Mind", remarks, AS_TEXT)}
${notable(results).map((bundle, index) => bundleSection(bundle, index, check !== undefined))}
${ways && waysSection(ways)}${bundles.some(({ review }) => review) && FOOTER}</main></body></html>
`);
}
