import { stringifyAsWritten } from "../../json/spelling.js";
import type { BundleResult, ProposalOccasion } from "../../report/results.js";
import type { Review } from "../../report/review.js";
import type { Report } from "../../schema/report.js";
import { show } from "../../support/words.js";
import { changesOf } from "../changes.js";
import { HOLDERS_TITLE, holderLines } from "../holders.js";
import { sideLists } from "../phrases.js";
import { standingText } from "../standing.js";
import { asksTable } from "./asks.js";
import { authorsWords, operationList } from "./author.js";
import { AS_FAULT, AS_FINDING, errorSection, findingCards, leadingFindings, riskSection } from "./findings.js";
import { changeFigure } from "./graph/figure.js";
import { diffSection } from "./line-diff.js";
import { AS_TEXT, foldedList, section } from "./lists.js";
import { html, LONGEST_JSON, lines, type Markup } from "./markup.js";

function repairSection({ repair }: Report): Markup | "" {
  if (!repair) return "";
  const isTooLong = stringifyAsWritten(repair.patch).length > LONGEST_JSON;
  const text = isTooLong
    ? "It is too long to show here. The JSON report has it."
    : stringifyAsWritten(repair.patch, "  ");
  return html`<section class="repair"><h2>A repair passes</h2>${foldedList(repair.changes, AS_TEXT)}
<details><summary>The repaired patch</summary><pre>${lines(text)}</pre></details></section>`;
}

const standingOf = (proposal: ProposalOccasion) =>
  html`<p class="standing">${standingText(proposal)}</p>${proposal.decision?.reason && html`<blockquote class="ruling">${lines(proposal.decision.reason)}</blockquote>`}`;

function subjectOf({ bundle_id, patch_id }: Report, { occasion }: BundleResult): Markup {
  if (occasion?.kind === "difference") return html`<p class="soft byline">Workflow ${show(bundle_id)}.</p>`;
  if (occasion)
    return html`<p class="soft byline">A proposal by ${show(occasion.author)} to ${show(bundle_id)}.</p>${standingOf(occasion)}`;
  return html`<p class="soft">Bundle ${show(bundle_id)}${patch_id !== null && `, patch ${show(patch_id)}`}.</p>`;
}

/** First what is newly possible, beside the graph. Then who gains what, and the diff. */
export function reviewBody(review: Review, bundle: BundleResult, index: number): Markup {
  const { report, patch } = review;
  const { occasion } = bundle;
  const findings = leadingFindings(report, bundle);
  const isProposal = occasion?.kind === "proposal";
  const warnings = report.bundle_validation.warnings.map(({ message, hint }) => ({ text: message, hint }));
  const holders = holderLines(report.capability_delta.holders);
  return html`${subjectOf(report, bundle)}
<div class="columns"><div>${errorSection(report, bundle)}${findingCards(findings, bundle, `${occasion?.kind ?? "findings"}${index}`)}${!isProposal && [repairSection(report), riskSection(report, bundle)]}</div>
${changeFigure(review, findings)}
<div>${authorsWords(patch, occasion)}${section(HOLDERS_TITLE, isProposal && holders.length === 0 ? ["No node does."] : holders, AS_TEXT)}
${section("What changed", changesOf(report.graph_diff), AS_TEXT)}
${sideLists(report).map(([title, listed]) => section(title, listed, AS_FINDING))}${section("Warnings", warnings, AS_FAULT)}${isProposal && repairSection(report)}</div></div>
${diffSection(review.editedParts())}<div class="extras">${patch && operationList(patch)}${asksTable(review)}</div>`;
}
