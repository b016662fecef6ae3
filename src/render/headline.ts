import type { Outcome } from "../report/outcome.js";
import { type BundleResult, notable, type Occasion, type Results } from "../report/results.js";
import type { Review } from "../report/review.js";
import type { Problem, Remark, Report } from "../schema/report.js";
import { plural, showAsSpelt } from "../support/words.js";
import { approvalText, asksOfNewBundle, baseText } from "./check-phrases.js";
import { allowedBy, errorsOf, findingText, risksOf } from "./phrases.js";
import { STATUS_WORDS } from "./statuses.js";

// The first line of every format for people.

export interface Headline {
  verdict: string;
  reason: string;
}

const VERDICTS = { accepted: "Accepted", widened: "Rejected", invalid: "Invalid", not_applied: "Not applied" };

const NO_WIDENING = "no widening was found";

export function headlineOf(report: Report): Headline {
  const verdict = VERDICTS[report.verdict];
  const [first, ...others] = [
    ...errorsOf(report).map(({ text }) => text),
    ...report.capability_delta.widening.map(findingText),
  ];
  if (first === undefined) return { verdict, reason: acceptanceOf(report) };
  return { verdict, reason: others.length > 0 ? `${first} And ${others.length} more.` : first };
}

/** It claims no more than the rules know, and names the first risk, or else the first gain that was let through. */
function acceptanceOf(report: Report): string {
  const letThrough = Object.entries({
    waived: report.capability_delta.waived,
    "allowed by the ceiling": allowedBy("ceiling", report),
    "allowed as routine": allowedBy("routine", report),
  });
  const counts = letThrough.flatMap(([how, { length }]) => (length > 0 ? `${length} ${how}` : []));
  const found = counts.length > 0 ? `${NO_WIDENING} beyond ${counts.join(" and ")}` : NO_WIDENING;
  const [risk, ...otherRisks] = risksOf(report);
  if (risk && otherRisks.length === 0) return `${found}, but there is a risk: ${findingText(risk)}`;
  if (risk) return `${found}, but there are ${otherRisks.length + 1} risks. The first: ${findingText(risk)}`;
  const [gain, ...otherGains] = letThrough.flatMap(([, findings]) => findings);
  if (!gain) return `${found}.`;
  return `${found}${otherGains.length > 0 ? ". The first" : ""}: ${findingText(gain)}`;
}

function occasionHeadline(occasion: Occasion, report: Report): Headline {
  if (occasion.kind === "proposal") return { verdict: STATUS_WORDS[occasion.status], reason: occasion.headline };
  const { revision, upTo } = occasion;
  const isSame = report.hashes.bundle === report.hashes.result;
  return {
    verdict: upTo ? `From revision ${revision} to ${upTo}` : `Against revision ${revision}`,
    reason: isSame ? "the bundle is the same." : headlineOf(report).reason,
  };
}

const MOST_ASKS_IN_A_HEADLINE = 8;

/** A new bundle has a finding for each thing that it asks for, so the first would say little. */
function reviewHeadline(review: Review): Headline {
  const asks = asksOfNewBundle(review, MOST_ASKS_IN_A_HEADLINE);
  if (review.report.verdict !== "widened" || asks.length === 0) return headlineOf(review.report);
  return { verdict: VERDICTS.widened, reason: `a new bundle asks for ${asks.join("; ")}.` };
}

export function bundleHeadline({ review, problem, occasion, approval, status }: BundleResult): Headline {
  if (review && occasion) return occasionHeadline(occasion, review.report);
  if (review?.outcome === "accepted" && approval) return { verdict: VERDICTS.accepted, reason: approvalText(approval) };
  if (review) return status ? reviewHeadline(review) : headlineOf(review.report);
  return problem
    ? { verdict: "Could not check", reason: problem.errors?.[0]?.message ?? problem.detail }
    : { verdict: "Accepted", reason: "the bundle is deleted." };
}

const OUTCOMES: Record<Outcome, string> = { accepted: "Accepted", rejected: "Rejected", unchecked: "Could not check" };

/** The remarks that no reader may miss. */
export const isLeading = ({ code }: Remark): boolean =>
  ["gate_broken", "config_mended", "config_loosened"].includes(code);

export function resultsHeadline(results: Results): Headline {
  const { outcome, check } = results;
  const bundles = notable(results);
  if (!check && bundles[0]) return bundleHeadline(bundles[0]);
  const alike = bundles.filter((bundle) => bundle.outcome === outcome);
  const news =
    (outcome === "accepted" && alike.find((bundle) => hasRisk(bundle) && !bundle.approval)) || alike.find(hasNews);
  const ofConfig = check?.remarks.filter(isLeading).map(({ message }) => message) ?? [];
  if (check?.nothing_compared && outcome === "accepted") {
    const reason = `${baseText(check)} already holds HEAD, and no bundle differs from it.`;
    return { verdict: "Nothing was compared", reason: [reason, ...ofConfig].join(" ") };
  }
  const ofBoth = news ? [reasonWithFile(news), ...ofConfig].join(" ") : uncapitalised(ofConfig.join(" "));
  return { verdict: OUTCOMES[outcome], reason: ofBoth || `${NO_WIDENING}.` };
}

const uncapitalised = (sentence: string) => sentence.charAt(0).toLowerCase() + sentence.slice(1);

export const hasRisk = ({ review }: BundleResult): boolean => review !== undefined && risksOf(review.report).length > 0;

function hasNews({ outcome, review }: BundleResult): boolean {
  const { allowed = [], waived = [] } = review?.report.capability_delta ?? {};
  return outcome !== "accepted" || allowed.length + waived.length > 0;
}

/** Most problems name their file already. */
function reasonWithFile(bundle: BundleResult): string {
  const file = showAsSpelt(bundle.file);
  const { reason } = bundleHeadline(bundle);
  return bundle.problem && reason.includes(file) ? reason : `in ${file}, ${reason}`;
}

export const problemHeadline = ({ errors, detail }: Problem): Headline => ({
  verdict: "Could not check",
  reason: errors ? `the input has ${plural(errors.length, "fault")}.` : detail,
});
