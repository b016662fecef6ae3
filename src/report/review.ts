import type { FileHistory } from "../authority/comparison.js";
import { BundleModel } from "../model/bundle.js";
import type { Bundle } from "../schema/bundle.js";
import type { Finding } from "../schema/findings.js";
import type { Patch } from "../schema/patch.js";
import type { Report, VerdictReport } from "../schema/report.js";
import type { CeilingRequest, CompareRequest, PatchRequest } from "../schema/requests.js";
import { withBudget } from "../support/budget.js";
import { problem } from "../support/problem.js";
import { ceilingsOf } from "./ceilings.js";
import { diagramOfChange, type Extent } from "./diagram/change.js";
import type { Diagram } from "./diagram/diagram.js";
import { type EditedPart, editedParts } from "./edited-parts.js";
import { type Case, type Evaluation, evaluateEdit, evaluatePatch } from "./evaluate.js";
import { type Holdings, holdingsOf } from "./holdings.js";
import { type Outcome, outcomeOfReport } from "./outcome.js";
import { asksAndCeiling, reportOf } from "./report.js";
import { isLive, type Settings } from "./settings.js";
import { verdictReportOf } from "./verdict-view.js";

/** A judged change, with only the verdict view of its report. */
export interface BareReview {
  outcome: Outcome;
  report: VerdictReport;
  /** The bundle that the report is about. */
  result: Bundle;
  /** The new id of each node that an operation renamed, so that a file can keep it in its place. */
  newIds: ReadonlyMap<string, string>;
}

/** A brief or full report, with what a person reading it is also shown. */
export interface Review extends BareReview {
  report: Report;
  /** It has no earlier version, and was compared with an empty bundle. */
  isNewBundle: boolean;
  /** Absent for a comparison. */
  patch?: Patch;
  holdings: () => Holdings;
  asks: () => ReturnType<typeof asksAndCeiling>;
  diagram: (extent: Extent, findings: readonly Finding[]) => Diagram;
  editedParts: () => EditedPart[];
}

/** Makes an answer from a change that every rule has seen. */
type Reviewer<Made> = (theCase: Case, evaluation: Evaluation, patch?: Patch) => Made;

function caseOf(before: Bundle, request: PatchRequest | CompareRequest, settings: Settings): Case {
  const ceilings = ceilingsOf(request.parent_ceiling, settings);
  const waivers = new Map<string, Finding["waiver"]>(request.waive?.map((fingerprint) => [fingerprint, undefined]));
  for (const waiver of settings.waivers ?? []) {
    const { fingerprint, reason, by = null, expires = null } = waiver;
    if (isLive(waiver, settings.today)) waivers.set(fingerprint, { reason, by, expires });
  }
  return { before: new BundleModel(before, settings.limits), ceilings, waivers, settings };
}

function judgePatch<Made>(request: PatchRequest, settings: Settings, review: Reviewer<Made>): Made {
  const { bundle, patch, expect_bundle_hash: expected } = request;
  return withBudget(settings.limits, () => {
    const theCase = caseOf(bundle, request, settings);
    if (expected != null && expected !== theCase.before.hash) {
      throw problem("stale_bundle", `The bundle's hash is ${theCase.before.hash}, which is not expect_bundle_hash.`);
    }
    return review(theCase, evaluatePatch(theCase, patch), patch);
  });
}

function judgeEdit<Made>(
  request: CompareRequest,
  settings: Settings,
  history: FileHistory,
  review: Reviewer<Made>,
): Made {
  return withBudget(settings.limits, () => {
    const theCase = { ...caseOf(request.before, request, settings), ...history };
    return review(theCase, evaluateEdit(theCase, theCase.before.revised(request.after)));
  });
}

const bareReviewOf: Reviewer<BareReview> = (_theCase, evaluation, patch) => {
  const report = verdictReportOf(evaluation, patch);
  return { outcome: outcomeOfReport(report), report, result: evaluation.result, newIds: evaluation.newIds };
};

const reviewOf: Reviewer<Review> = (theCase, evaluation, patch) => {
  const { result, newIds, comparison } = evaluation;
  const report = reportOf(theCase, evaluation, patch);
  return {
    outcome: outcomeOfReport(report),
    report,
    result,
    newIds,
    isNewBundle: comparison.isNewBundle,
    patch,
    holdings: () => holdingsOf(comparison),
    asks: () => asksAndCeiling(theCase, evaluation),
    diagram: (extent, findings) => diagramOfChange(comparison, report.graph_diff, findings, extent),
    editedParts: () => editedParts(theCase.isNewBundle ? {} : theCase.before.spec, result, comparison.earlierIds),
  };
};

const atLeastBrief = (settings: Settings): Settings =>
  settings.view === "verdict" ? { ...settings, view: "brief" } : settings;

export const reviewPatch = (request: PatchRequest, settings: Settings): Review =>
  judgePatch(request, atLeastBrief(settings), reviewOf);

export const reviewEdit = (request: CompareRequest, settings: Settings, history: FileHistory = {}): Review =>
  judgeEdit(request, atLeastBrief(settings), history, reviewOf);

/** For an answer in JSON, which may have any view. */
export const reviewPatchInView = (request: PatchRequest, settings: Settings): BareReview =>
  judgePatch(request, settings, reviewerFor(settings));

export const reviewEditInView = (request: CompareRequest, settings: Settings): BareReview =>
  judgeEdit(request, settings, {}, reviewerFor(settings));

const reviewerFor = ({ view }: Settings) => (view === "verdict" ? bareReviewOf : reviewOf);

/** Whether it has all that a format for people shows. */
export const isWhole = (review: BareReview): review is Review => "diagram" in review;

const emptied = ({ schema_version, id }: Bundle): Bundle => ({
  schema_version,
  id,
  policy: { autonomy_tier: "shadow" },
});

/** A bundle with no earlier version is compared with an empty one that may do nothing. */
export function reviewNewBundle(
  request: Omit<CompareRequest, "before">,
  settings: Settings,
  history: FileHistory = {},
): Review {
  return reviewEdit({ ...request, before: emptied(request.after) }, settings, { ...history, isNewBundle: true });
}

export function reviewDeletion(request: Omit<CompareRequest, "after">, settings: Settings): Review {
  return reviewEdit({ ...request, after: emptied(request.before) }, settings, { isDeleted: true });
}

/** One bundle compared with itself. It is accepted exactly when it is valid, and within the ceiling. */
export function reviewAlone({ bundle, parent_ceiling }: CeilingRequest, settings: Settings): Review {
  // That nothing changed is no news here, and no reason to fail.
  const review = reviewEdit(
    { before: bundle, after: bundle, parent_ceiling },
    { ...settings, view: "brief", failOn: [] },
  );
  review.report.notices = [];
  return review;
}

/** The review, if its patch may be applied. */
export function accepted<Made extends BareReview>(review: Made): Made {
  const { outcome, report } = review;
  if (outcome === "accepted") return review;
  throw problem("rejected", `The patch was not applied: the verdict is ${report.verdict}.`, {
    report: report as Report,
  });
}
