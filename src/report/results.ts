// What the renderers are given: one review, or all those of a `check`.

import type { Locator } from "../formats/files.js";
import type { View } from "../schema/orders.js";
import type { ProposalItem } from "../schema/proposals.js";
import type { CheckReport, Diagnostic, Finding, Report, SignedApproval } from "../schema/reports.js";
import type { Problem } from "../util/errors.js";
import { jsonText } from "../util/json/print.js";
import { verdictViewOf } from "./report.js";
import type { Review } from "./review.js";
import { type Outcome, outcomeOfAll, outcomeOfBundle, outcomeOfRemark } from "./verdict.js";

/** What a change to a stored workflow comes to, shown with its report against the current bundle. */
interface StatusContext extends Pick<ProposalItem, "status" | "headline" | "reasons" | "review_hash"> {
  /** The revision that it was judged against. Null for a new workflow. */
  revision: number | null;
}

export interface ProposalContext extends StatusContext, Pick<ProposalItem, "author" | "note" | "decision"> {
  kind: "proposal";
  /** What else approving it would accept, beside its reasons. */
  takenIn?: string[];
}

/** A change that is only tried. Its status is the one that it would get. */
export interface DryRunContext extends StatusContext {
  kind: "dry_run";
}

/** All that differs from one revision. */
export interface DifferenceContext {
  kind: "difference";
  revision: number;
  /** The revision that is compared with it, unless that is a proposal's result. */
  upTo?: number;
  review_hash: string | null;
}

/** Why a review is shown, where that is not for its verdict: a person decides, so nothing is rejected or waived. */
export type ReportContext = ProposalContext | DryRunContext | DifferenceContext;

export const statusContextOf = (context: ReportContext | undefined): StatusContext | undefined =>
  context?.kind === "difference" ? undefined : context;

/** What became of one bundle: a review, a problem, or neither if there was nothing to compare. */
export interface CheckedBundle {
  file?: string;
  oldFile?: string;
  /** Which workflow it is, where the file holds a list of them. */
  item?: { name: string; key: string };
  status?: CheckReport["files"][number]["status"];
  review?: Review;
  problem?: Problem;
  locate?: Locator;
  context?: ReportContext;
  approval?: SignedApproval;
  /** The patch is the repair of another, and this is what it left out. */
  gaveUp?: readonly string[];
  /** Warnings that the reader has been given in another way. */
  warned?: readonly Diagnostic[];
}

export interface BundleResult extends CheckedBundle {
  outcome: Outcome;
}

/** What a `check` says of the change as a whole. */
export interface CheckSummary extends Omit<CheckReport, "schema_version" | "valid" | "files"> {
  /** The base lists someone who can approve. */
  hasReviewers: boolean;
  /** Receipts are bound to hashes, so `check` makes the brief view even where it shows the verdict view. */
  view: View;
}

/** What every format renders: one review, or all those of a `check`. */
export interface Results {
  outcome: Outcome;
  bundles: BundleResult[];
  check?: CheckSummary;
}

/** Where there is no file, a finding may still know its own line. */
const OWN_LOCATIONS: Locator = (items) => items.map(({ location }) => location);

export function resultsOf(checked: readonly CheckedBundle[], check?: CheckSummary): Results {
  const bundles = checked.map((each) => ({
    ...each,
    locate: each.locate ?? OWN_LOCATIONS,
    outcome: outcomeOfBundle(each.review?.report, each.problem),
  }));
  const outcomes = [...bundles.map(({ outcome }) => outcome), ...(check?.remarks ?? []).map(outcomeOfRemark)];
  return { outcome: outcomeOfAll(outcomes), bundles, check };
}

/** Whether each bundle needs a heading of its own. */
export const isOfMany = ({ check, bundles }: Results): boolean => check !== undefined || bundles[0]?.item !== undefined;

const URGENCY: Record<Outcome, number> = { rejected: 0, unchecked: 1, accepted: 2 };

/** The bundles that there is something to say about: the rejected ones first, and the deleted ones last. */
export function notable({ bundles }: Results): BundleResult[] {
  const urgencyOf = ({ outcome, status }: BundleResult) => URGENCY[outcome] + Number(status === "deleted");
  return bundles
    .filter(({ status }) => status !== "unchanged")
    .sort((left, right) => urgencyOf(left) - urgencyOf(right));
}

/** `check` has each file's text, so every finding can have its line. */
function withLocations(report: Report, locate = OWN_LOCATIONS): Report {
  const located = (findings: Finding[]) =>
    locate(findings).map((location, index) => ({ ...(findings[index] as Finding), location }));
  const { widening, allowed, waived, narrowing } = report.capability_delta;
  const lists = Object.entries({ widening, allowed, waived, narrowing }).map(([name, list]) => [name, located(list)]);
  const capability_delta = { ...report.capability_delta, ...Object.fromEntries(lists) };
  return { ...report, capability_delta, notices: located(report.notices) };
}

export function renderJson(results: Results, indent = ""): string {
  const { bundles, check } = results;
  if (!isOfMany(results)) return jsonText(bundles[0]?.review?.report, indent);
  if (!check) {
    const workflows = bundles.map(({ item, status, review }) => ({
      workflow: item?.name,
      status,
      report: review?.report ?? null,
    }));
    return jsonText({ valid: results.outcome === "accepted", workflows }, indent);
  }
  const inView = (report: Report) => (check.view === "verdict" ? verdictViewOf(report) : report);
  const files = bundles.map(({ file = "", item, oldFile, status = "modified", review, problem, approval, locate }) => ({
    path: file,
    ...(item && { workflow: item.name }),
    old_path: oldFile ?? null,
    status,
    report: review ? inView(withLocations(review.report, locate)) : null,
    problem: problem ?? null,
    approval: approval ?? null,
  }));
  const report: CheckReport = {
    schema_version: 1,
    valid: results.outcome === "accepted",
    base: check.base,
    base_name: check.base_name,
    base_reason: check.base_reason,
    base_tip: check.base_tip,
    nothing_compared: check.nothing_compared,
    files,
    remarks: check.remarks,
  };
  return jsonText(report, indent);
}
