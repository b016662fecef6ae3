import type { FileHistory } from "../authority/comparison.js";
import { hashOf } from "../json/canonical.js";
import { BundleModel } from "../model/bundle.js";
import type { Bundle } from "../schema/bundle.js";
import type { Finding } from "../schema/findings.js";
import type { Patch } from "../schema/patch.js";
import type { Report } from "../schema/report.js";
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

/** A report, with what a person reading it is also shown. */
export interface Review {
  outcome: Outcome;
  report: Report;
  /** The bundle that the report is about. */
  result: Bundle;
  /** The new id of each node that an operation renamed, so that a file can keep it in its place. */
  newIds: ReadonlyMap<string, string>;
  /** It has no earlier version, and was compared with an empty bundle. */
  isNewBundle: boolean;
  /** Absent for a comparison. */
  patch?: Patch;
  holdings: () => Holdings;
  asks: () => ReturnType<typeof asksAndCeiling>;
  diagram: (extent: Extent, findings: readonly Finding[]) => Diagram;
  editedParts: () => EditedPart[];
}

function caseOf(before: Bundle, request: PatchRequest | CompareRequest, settings: Settings): Case {
  const ceilings = ceilingsOf(request.parent_ceiling, settings);
  const waivers = new Map<string, Finding["waiver"]>(request.waive?.map((fingerprint) => [fingerprint, undefined]));
  for (const waiver of settings.waivers ?? []) {
    const { fingerprint, reason, by = null, expires = null } = waiver;
    if (isLive(waiver, settings.today)) waivers.set(fingerprint, { reason, by, expires });
  }
  return { before: new BundleModel(before, settings.limits), ceilings, waivers, settings };
}

const reviewOf = (theCase: Case, evaluation: Evaluation, report: Report): Review => ({
  outcome: outcomeOfReport(report),
  report,
  result: evaluation.result,
  newIds: evaluation.newIds,
  isNewBundle: evaluation.comparison.isNewBundle,
  holdings: () => holdingsOf(evaluation.comparison),
  asks: () => asksAndCeiling(theCase, evaluation),
  diagram: (extent, findings) => diagramOfChange(evaluation.comparison, report.graph_diff, findings, extent),
  editedParts: () =>
    editedParts(theCase.isNewBundle ? {} : theCase.before.spec, evaluation.result, evaluation.comparison.earlierIds),
});

export function reviewPatch(request: PatchRequest, settings: Settings): Review {
  const { bundle, patch, expect_bundle_hash: expected } = request;
  return withBudget(settings.limits, () => {
    const theCase = caseOf(bundle, request, settings);
    const bundleHash = hashOf(bundle);
    if (expected != null && expected !== bundleHash) {
      throw problem("stale_bundle", `The bundle's hash is ${bundleHash}, which is not expect_bundle_hash.`);
    }
    const evaluation = evaluatePatch(theCase, patch);
    const report = reportOf(theCase, evaluation, bundleHash, patch);
    return { patch, ...reviewOf(theCase, evaluation, report) };
  });
}

export function reviewEdit(request: CompareRequest, settings: Settings, history: FileHistory = {}): Review {
  return withBudget(settings.limits, () => {
    const theCase = { ...caseOf(request.before, request, settings), ...history };
    const evaluation = evaluateEdit(theCase, theCase.before.revised(request.after));
    return reviewOf(theCase, evaluation, reportOf(theCase, evaluation, hashOf(request.before)));
  });
}

/** A bundle with no earlier version is compared with an empty one that may do nothing. */
export function reviewNewBundle(
  request: Omit<CompareRequest, "before">,
  settings: Settings,
  history: FileHistory = {},
): Review {
  const { schema_version, id } = request.after;
  const before = { schema_version, id, policy: { autonomy_tier: "shadow" } };
  return reviewEdit({ ...request, before }, settings, { ...history, isNewBundle: true });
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
export function accepted(review: Review): Review {
  const { outcome, report } = review;
  if (outcome === "accepted") return review;
  throw problem("rejected", `The patch was not applied: the verdict is ${report.verdict}.`, { report });
}
