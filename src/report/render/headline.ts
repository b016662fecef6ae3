// The first line of every format for people.

import type { Locator } from "../../formats/files.js";
import type { ProposalStatus } from "../../schema/orders.js";
import type { Patch } from "../../schema/patch.js";
import type { Reason } from "../../schema/proposals.js";
import type { Diagnostic, Finding, Remark, Report } from "../../schema/reports.js";
import type { Problem } from "../../util/errors.js";
import { joined, plural, show, showAll, showAsSpelt } from "../../util/text.js";
import { type BundleResult, isOfMany, notable, type ReportContext, type Results } from "../results.js";
import type { Outcome } from "../verdict.js";
import { approvalText, baseText, permissionsOfNewBundle, placeText } from "./check.js";
import { gravestFirst, gravityOf, groupsOf, groupText, LEAST_GRAVE } from "./gains.js";
import { overviewSummary } from "./overview.js";
import {
  allowedBy,
  byCause,
  errorsOf,
  findingText,
  type Headline,
  risksOf,
  STATUS_WORDS,
  wouldBeWords,
} from "./phrases.js";

const VERDICTS = { accepted: "Accepted", widened: "Rejected", invalid: "Invalid", not_applied: "Not applied" };

const NO_WIDENING = "no widening was found";

/** What a headline needs beside the report. */
interface HeadlineContext {
  isNewBundle?: boolean;
  locate?: Locator;
  patch?: Patch;
  /** The reasons to reject, where they are more than the report's. */
  reasons?: readonly Finding[];
}

export function headlineOf(report: Report, context: HeadlineContext = {}): Headline {
  const { isNewBundle, reasons = report.capability_delta.widening } = context;
  const verdict = VERDICTS[report.verdict];
  const [error, ...otherErrors] = errorsOf(report);
  const others = otherErrors.length + reasons.length;
  if (error) return { verdict, reason: others > 0 ? `${error.text} And ${others} more.` : error.text };
  if (!isNewBundle && reasons.length > 0) return { verdict, reason: gravestText(reasons) };
  const reason = isNewBundle ? newBundleText(report, reasons) : acceptanceOf(report);
  return { verdict, reason: reason + nearMissText(report, context) };
}

const MOST_PERMISSIONS_IN_A_HEADLINE = 8;

/** A new bundle has a finding for each thing that it asks for, so the gravest would say little. */
function newBundleText(report: Report, reasons: readonly Finding[]): string {
  const { overview } = report.capability_delta;
  const refusing = reasons.filter(({ waivable }) => !waivable);
  if (overview) return `a new workflow ${overviewSummary(overview)} ${gravestText(refusing)}`.trim();
  const permissions = permissionsOfNewBundle({ isNewBundle: true, report }, MOST_PERMISSIONS_IN_A_HEADLINE);
  const untold = permissions.length > 0 ? refusing : reasons;
  return `a new bundle asks for ${permissions.join("; ") || "no tool or level"}. ${gravestText(untold)}`.trim();
}

/** `aproval` makes no gate and `egdes` no edges, so the bundle that was judged is not the one that was meant. */
export const isNearMiss = ({ code, hint }: Diagnostic): boolean =>
  ["unknown_key", "unknown_kind"].includes(code) && hint !== null;

const nearMissesOf = ({ bundle_validation }: Report): Diagnostic[] => bundle_validation.warnings.filter(isNearMiss);

function nearMissText(report: Report, { locate, patch }: HeadlineContext): string {
  const [miss, ...others] = nearMissesOf(report);
  if (!miss) return "";
  const inserted = patch?.operations?.findLastIndex(
    (each) => each.op === "insert_node" && each.node_id === miss.node_id,
  );
  const [place] = locate?.([{ pointer: miss.pointer, op_index: inserted === -1 ? null : inserted }]) ?? [];
  const at = place ? `${showAsSpelt(place.file)}:${place.line}` : showAsSpelt(miss.path);
  const more = others.length > 0 ? ` And ${others.length} more like it.` : "";
  return ` But ${miss.message.replace(/\.$/, "")} (at ${at}). ${miss.hint}${more}`;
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

function contextHeadline(context: ReportContext, report: Report): Headline {
  if (context.kind === "proposal") return { verdict: STATUS_WORDS[context.status], reason: context.headline };
  if (context.kind === "dry_run") return { verdict: wouldBeWords(context.status), reason: context.headline };
  const { revision, upTo } = context;
  const isSame = report.hashes.bundle === report.hashes.result;
  return {
    verdict: upTo ? `From revision ${revision} to ${upTo}` : `Against revision ${revision}`,
    reason: isSame ? "nothing differs." : headlineOf(report).reason,
  };
}

export function bundleHeadline({ review, problem, context, approval, locate, gaveUp }: BundleResult): Headline {
  if (review && gaveUp) {
    const { verdict, reason } = headlineOf(review.report);
    return { verdict: `A repair of the patch is ${verdict.toLowerCase()}`, reason };
  }
  if (review && context) return contextHeadline(context, review.report);
  if (context?.kind === "proposal") {
    return { verdict: STATUS_WORDS[context.status], reason: `${context.headline} The change was too large to keep.` };
  }
  if (review) {
    const { report, outcome, isNewBundle, patch } = review;
    if (outcome !== "accepted" || !approval) return headlineOf(report, { isNewBundle, locate, patch });
    return { verdict: VERDICTS.accepted, reason: approvalText(approval) + nearMissText(report, { locate }) };
  }
  return problem
    ? { verdict: "Could not check", reason: problem.errors?.[0]?.message ?? problem.detail }
    : { verdict: "Accepted", reason: "the bundle is deleted." };
}

const OUTCOMES: Record<Outcome, string> = { accepted: "Accepted", rejected: "Rejected", unchecked: "Could not check" };

/** The remarks that no reader may miss. */
export const isLeading = ({ code }: Remark): boolean =>
  ["gate_broken", "config_mended", "config_loosened", "config_unapproved", "config_approved"].includes(code);

export function resultsHeadline(results: Results): Headline {
  const { outcome, check } = results;
  const bundles = notable(results);
  if (!isOfMany(results) && bundles[0]) return bundleHeadline(bundles[0]);
  const alike = bundles.filter((bundle) => bundle.outcome === outcome);
  const news = outcome === "accepted" ? newsAmong(alike) : gravestAmong(alike);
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

const hasNearMiss = ({ review }: BundleResult) => review !== undefined && nearMissesOf(review.report).length > 0;

function hasGain({ review }: BundleResult): boolean {
  const { allowed = [], waived = [] } = review?.report.capability_delta ?? {};
  return review?.isNewBundle === true || allowed.length + waived.length > 0;
}

const newsAmong = (accepted: BundleResult[]) =>
  accepted.find(hasNearMiss) ??
  accepted.find((bundle) => hasRisk(bundle) && !bundle.approval) ??
  accepted.find(hasGain);

function gravestAmong(bundles: BundleResult[]): BundleResult | undefined {
  const gravity = ({ review }: BundleResult) =>
    (review?.report.capability_delta.widening ?? []).reduce(
      (gravest, each) => Math.min(gravest, gravityOf(each)),
      LEAST_GRAVE,
    );
  return bundles.toSorted((one, other) => gravity(one) - gravity(other))[0];
}

/** Most problems name their file already. */
function reasonWithFile(bundle: BundleResult): string {
  const file = placeText(bundle);
  const { reason } = bundleHeadline(bundle);
  return bundle.problem && reason.includes(file) ? reason : `in ${file}, ${reason}`;
}

export const problemHeadline = ({ errors, detail }: Problem): Headline => ({
  verdict: "Could not check",
  reason: errors ? `the input has ${plural(errors.length, "fault")}.` : detail,
});

const MOST_CAUSES_TOLD = 2;
const MOST_CAUSES_NAMED = 3;

/** One edit can have eight findings. So the gravest stands for each of the first edits, and the rest are counted. */
function causesText(findings: readonly Finding[]): string {
  const groups = byCause(findings);
  const told = groups.slice(0, MOST_CAUSES_TOLD).map(([first, ...others]) => {
    const text = findingText(first as Finding);
    const nodes = new Set(others.flatMap(({ node_id }) => (node_id === first?.node_id ? [] : (node_id ?? []))));
    const where = nodes.size > 0 ? `, at ${showAll([...nodes])}` : "";
    return others.length > 0
      ? `${text} (${plural(others.length, "more finding")} from ${first?.caused_by}${where}.)`
      : text;
  });
  const rest = groups.slice(MOST_CAUSES_TOLD);
  if (rest.length === 0) return told.join(" ");
  const causes = rest.slice(0, MOST_CAUSES_NAMED).map(([first]) => first?.caused_by ?? "the config");
  if (rest.length > MOST_CAUSES_NAMED) causes.push(plural(rest.length - MOST_CAUSES_NAMED, "other edit"));
  return `${told.join(" ")} And ${rest.flat().length} more, from ${joined(causes, causes.length)}.`;
}

export const MOST_NAMED = 8;

/** The gravest finding with its like, and how many more there are. */
function gravestText(findings: readonly Finding[]): string {
  if (findings.some(({ caused_by }) => caused_by)) return causesText(gravestFirst(findings));
  const [told] = groupsOf(findings);
  if (!told) return "";
  const text = groupText(told, MOST_NAMED);
  return findings.length > told.length ? `${text} And ${findings.length - told.length} more.` : text;
}

/** It stays true once a person decides, so it does not say who must. It never quotes the author's note. */
export function proposalHeadline(
  status: ProposalStatus | "harmless",
  report: Report,
  reasons: Reason[],
  baseRevision: number | null,
): string {
  if (status === "conflict" && baseRevision === null) return "Another proposal started this workflow first.";
  if (status === "conflict") return `It would overwrite what has changed since revision ${baseRevision}.`;
  if (status === "unchanged") return "The result is the current revision.";
  const refusing = reasons.filter(({ waivable }) => !waivable);
  const context = { isNewBundle: baseRevision === null, reasons: refusing.length > 0 ? refusing : reasons };
  return headlineOf(report, context)
    .reason.replace(/^no /, "No ")
    .replace(/^a new /, "A new ");
}

export const twinHeadline = (revision: number): string => `The same change was applied as revision ${revision}.`;

export const retiredHeadline = (workflow: string): string => `${show(workflow)} was retired, so no change is taken.`;

export const lostIdHeadline = (workflow: string): string =>
  `A stored bundle must keep its id, which is ${show(workflow)}.`;
