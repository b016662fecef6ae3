import { parseStored } from "../../input/json/stored.js";
import { hashOf } from "../../json/canonical.js";
import { jsonText } from "../../render/json.js";
import { proposalHeadline } from "../../render/proposal.js";
import type { Settings } from "../../report/settings.js";
import type { Reason } from "../../schema/proposals.js";
import type { Report } from "../../schema/report.js";
import { type ReportSummary, summaryOf } from "../../service/answer.js";
import { checkLimit } from "../../support/limits.js";
import { checkReportSizes } from "../bounds.js";
import { abridge } from "./abridge.js";
import { overwrites } from "./overwrites.js";
import { reasonsOf, type Unsettled } from "./reasons.js";
import { type Dossier, type ProposedChange, reviewChange, reviewSinceApproved } from "./reviews.js";

/** Each is null for a new workflow. */
export interface RevisionNumbers {
  current: number | null;
  approved: number | null;
  base: number | null;
}

/** What is found of a change, whoever proposed it. All that is large is JSON, ready for the store. */
export interface Judgement {
  /** `harmless` is a change that the rules alone would apply. */
  status: "conflict" | "refused" | "unchanged" | "pending" | "harmless";
  /** The change is sound, and only the operator's ceiling refuses it. */
  isBeyondCeiling: boolean;
  headline: string;
  reviewHash: string;
  summary: ReportSummary;
  reasons: string;
  report: string;
  approvedReport: string | null;
  /** What to keep in their place if they are too large. Only for a status that ends a proposal. */
  abridged: { reasons: string; report: string } | null;
  /** What a revision would be made of. */
  result: { bundle: string; hash: string; holders: string; unsettled: string } | null;
}

function isConflict({ patch }: ProposedChange, dossier: Dossier, revisions: RevisionNumbers): boolean {
  if (revisions.base === revisions.current) return false;
  const { base, current } = dossier;
  return !patch || !base || !current || overwrites(patch, parseStored(base), parseStored(current));
}

const isBroken = ({ verdict }: Report) => verdict === "invalid" || verdict === "not_applied";

function statusOf(
  reports: [now: Report, ...earlier: Report[]],
  reasons: Reason[],
  isNew: boolean,
): Judgement["status"] {
  if (reports.some(isBroken) || reasons.some(({ waivable }) => !waivable)) return "refused";
  const [{ hashes }] = reports;
  if (!isNew && hashes.result === hashes.bundle) return "unchanged";
  return isNew || reasons.length > 0 ? "pending" : "harmless";
}

export function judge(
  dossier: Dossier & { unsettled: string },
  revisions: RevisionNumbers,
  settings: Settings,
): Judgement {
  const change = parseStored<ProposedChange>(dossier.change);
  const now = reviewChange(change, dossier, settings);
  const sinceApproved = reviewSinceApproved(now, dossier, settings);
  const earlier = sinceApproved ? [{ review: sinceApproved, revision: revisions.approved }] : [];
  const { reasons, unsettled } = reasonsOf(
    [{ review: now, revision: revisions.current }, ...earlier],
    parseStored<Unsettled[]>(dossier.unsettled),
    settings,
  );
  const { report } = now;
  const { hashes, checked, capability_delta } = report;
  const reports: [Report, ...Report[]] = [report, ...earlier.map(({ review }) => review.report)];
  const onItsOwn = statusOf(reports, reasons, revisions.current === null);
  // What changes nothing overwrites nothing.
  const status = onItsOwn !== "unchanged" && isConflict(change, dossier, revisions) ? "conflict" : onItsOwn;
  const isLive = status === "pending" || status === "harmless";

  function resultOf(hash: string): Judgement["result"] {
    const bundle = jsonText(now.result);
    // Otherwise small patches could grow a bundle that no request could carry.
    checkLimit("maxBytes", Buffer.byteLength(bundle), settings.limits, "The result");
    return { bundle, hash, holders: jsonText(capability_delta.holders), unsettled: jsonText(unsettled) };
  }

  const texts = {
    reasons: jsonText(reasons),
    report: jsonText(report),
    approvedReport: sinceApproved ? jsonText(sinceApproved.report) : null,
  };
  checkReportSizes([texts.reasons, texts.report, texts.approvedReport ?? ""], settings.limits);
  return {
    ...texts,
    status,
    isBeyondCeiling: status === "refused" && !reports.some(isBroken),
    headline: proposalHeadline(status, report, reasons, revisions.base),
    reviewHash: hashOf([hashes.bundle, hashes.result, revisions.approved, hashes.parent_ceiling, checked]),
    summary: summaryOf(report),
    abridged: isLive ? null : abridge(reasons, report),
    result: hashes.result && isLive ? resultOf(hashes.result) : null,
  };
}
