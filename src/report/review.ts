// `report/` turns what a format found into a verdict, a report and text for people. Every way in calls the functions of
// this file, which pick the format, set the step budget, and ask for as much as the view shows.

import type { Change, EditedPart, FileHistory, Policy } from "../formats/format.js";
import { formatFor, idOf } from "../formats/index.js";
import { asPatch } from "../formats/patching.js";
import type { Profile } from "../formats/profile.js";
import { type Ceilings, ceilingsOf, isLive, ParentCeiling, type Settings, ToolLabels } from "../formats/settings.js";
import { hasSamePolicy, settingsOfWorkflow } from "../formats/workflow-policy.js";
import type { WorkflowDocument } from "../schema/document.js";
import type { Patch } from "../schema/patch.js";
import type {
  CeilingReport,
  Decision,
  Finding,
  Preview,
  Report,
  ValidationReport,
  VerdictReport,
} from "../schema/reports.js";
import type { BundleRequest, CeilingRequest, CompareRequest, DecideRequest, PatchRequest } from "../schema/requests.js";
import { runtimeOf } from "../schema/runtime-of.js";
import { fault, malformed, problem } from "../util/errors.js";
import { hashOf } from "../util/json/print.js";
import { sameJson } from "../util/json/spelling.js";
import { withBudget } from "../util/limits.js";
import { type Diagram, diagramAround, diagramOfChange, type Extent } from "./diagram.js";
import { withPolicyHolds } from "./policy-holds.js";
import { type JudgedChange, permissionsAndCeiling, reportOf, verdictReportOf } from "./report.js";
import { takenIn } from "./taken-in.js";
import {
  type EvaluationInput,
  evaluate,
  findingOf,
  type Judged,
  type Outcome,
  outcomeOfCeiling,
  outcomeOfDecision,
  outcomeOfReport,
  outcomeOfValidation,
} from "./verdict.js";

/** A judged change, with only the verdict view of its report. */
export interface BareReview extends Pick<Change<WorkflowDocument>, "result" | "newKeyOf"> {
  outcome: Outcome;
  report: VerdictReport;
}

/** A brief or full report, with what a person reading it is also shown. */
export interface Review extends BareReview {
  report: Report;
  /** It has no earlier version, and was compared with an empty bundle. */
  isNewBundle: boolean;
  /** Absent for a comparison. */
  patch?: Patch;
  /** The tool of each `unheld_grant` that rejects, by the finding's fingerprint. */
  unheld: Map<string, string>;
  notJudged: readonly string[];
  afterApproval?: string;
  newlyHeld: () => string[];
  takenIn: () => string[];
  permissions: () => ReturnType<typeof permissionsAndCeiling>;
  diagram: (extent: Extent, findings: readonly Finding[]) => Diagram;
  editedParts: () => EditedPart[];
  editedTexts: () => EditedPart[];
}

/** Makes an answer from a change that every rule has seen. */
type Reviewer<Made> = (judged: JudgedChange, history: FileHistory) => Made;

/** A change is judged by the policy for its earlier version's id, so it cannot pick another by changing that. */
const settingsOfDocument = (document: WorkflowDocument, settings: Settings): Settings =>
  settings.workflows ? settingsOfWorkflow(settings, idOf(document, settings.origin)) : settings;

function inputOf(before: WorkflowDocument, request: PatchRequest | CompareRequest, given: Settings): EvaluationInput {
  const settings = settingsOfDocument(before, given);
  const waivers = new Map<string, Finding["waiver"]>(request.waive?.map((fingerprint) => [fingerprint, undefined]));
  for (const waiver of settings.waivers ?? []) {
    const { fingerprint, reason, by = null, expires = null } = waiver;
    if (isLive(waiver, settings.today)) waivers.set(fingerprint, { reason, by, expires });
  }
  const ceilings = ceilingsOf(request.parent_ceiling, settings);
  return { format: formatFor(before), before, ceilings, waivers, settings };
}

function policyOf({ limits, labels, origin, view, failOn }: Settings, ceilings?: Ceilings): Policy {
  return {
    limits,
    origin,
    labels: ToolLabels.of(labels),
    ceiling: ceilings?.parent ?? ParentCeiling.NONE,
    wantsWarnings: view !== "verdict",
    wantsNotices: view !== "verdict" || failOn.length > 0,
  };
}

/** A workflow that goes by its name could otherwise leave its policy behind, by a change that grants nothing. */
function renamed(
  { format, before }: EvaluationInput,
  { newId }: Change<WorkflowDocument>,
  settings: Settings,
): FileHistory {
  const id = format.idOf(before, settings.origin) ?? "";
  return newId === undefined || hasSamePolicy(settings, id, newId) ? {} : { idWithOtherPolicy: newId };
}

function judgePatch<Made>(request: PatchRequest, settings: Settings, review: Reviewer<Made>): Made {
  const { bundle, patch, expect_bundle_hash: expected } = request;
  if (expected != null && expected !== hashOf(bundle)) {
    throw problem("stale_bundle", `The bundle's hash is ${hashOf(bundle)}, which is not expect_bundle_hash.`);
  }
  return withBudget(settings.limits, () => {
    const input = inputOf(bundle, request, settings);
    const change = input.format.patch(bundle, patch, policyOf(input.settings, input.ceilings));
    const facts = withPolicyHolds(input, change, renamed(input, change, settings));
    return review({ input, change, evaluation: evaluate(input, facts), patch }, {});
  });
}

function judgeEdit<T>(request: CompareRequest, settings: Settings, history: FileHistory, review: Reviewer<T>): T {
  const [was, is] = [request.before, request.after].map(runtimeOf);
  if (was !== is) {
    const message = `The earlier document is ${was}'s and the later one ${is}'s, so they cannot be compared.`;
    throw malformed([fault(["after"], message, "Compare two versions for one runtime.")]);
  }
  return withBudget(settings.limits, () => {
    const input = inputOf(request.before, request, settings);
    const policy = policyOf(input.settings, input.ceilings);
    const change = input.format.compare(request.before, request.after, policy, history);
    const facts = withPolicyHolds(input, change, { ...history, ...renamed(input, change, settings) });
    return review({ input, change, evaluation: evaluate(input, facts) }, history);
  });
}

const bareReviewOf: Reviewer<BareReview> = (judged) => {
  const { result, newKeyOf } = judged.change;
  const report = verdictReportOf(judged);
  return { outcome: outcomeOfReport(report), report, result, newKeyOf };
};

const reviewOf: Reviewer<Review> = (judged, { isNewBundle = false }) => {
  const { input, change, evaluation, patch } = judged;
  const report = reportOf(judged);
  const unheld = evaluation.widening.flatMap(({ finding, fact: { unheldTool } }) =>
    unheldTool === undefined ? [] : [[finding.fingerprint, unheldTool] as const],
  );
  return {
    outcome: outcomeOfReport(report),
    report,
    result: change.result,
    newKeyOf: change.newKeyOf,
    isNewBundle,
    patch: patch && asPatch(patch),
    unheld: new Map(unheld),
    notJudged: input.format.notJudged,
    afterApproval: input.format.afterApproval,
    newlyHeld: () => change.newlyHeld(),
    takenIn: () => (isNewBundle ? [] : takenIn(change.outlines())),
    permissions: () => permissionsAndCeiling(input, change),
    diagram: (extent, findings) => diagramOfChange(change.outlines(), report.graph_diff, findings, extent),
    editedParts: () => change.editedParts(),
    editedTexts: () => change.editedTexts?.() ?? [],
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

/** A bundle with no earlier version is compared with an empty one that may do nothing. */
export function reviewNewBundle(request: Omit<CompareRequest, "before">, settings: Settings, movedOutTo?: string) {
  const before = formatFor(request.after).emptied(request.after);
  return reviewEdit({ ...request, before }, settings, { movedOutTo, isNewBundle: true });
}

export function reviewDeletion(request: Omit<CompareRequest, "after">, settings: Settings): Review {
  const after = formatFor(request.before).emptied(request.before);
  return reviewEdit({ ...request, after }, settings, {
    isDeleted: true,
  });
}

/** A workflow of a list, which may be new or gone. Undefined if it is as it was. */
export function reviewPair(
  { before, after }: Partial<Pick<CompareRequest, "before" | "after">>,
  request: Omit<CompareRequest, "before" | "after">,
  settings: Settings,
): Review | undefined {
  if (before && after) return sameJson(before, after) ? undefined : reviewEdit({ ...request, before, after }, settings);
  return before
    ? reviewDeletion({ ...request, before }, settings)
    : after && reviewNewBundle({ ...request, after }, settings);
}

/** One bundle compared with itself. It is accepted exactly when it is valid, and within the ceiling. */
export function reviewAlone({ bundle, parent_ceiling }: CeilingRequest, settings: Settings): Review {
  // That nothing changed is no news here, and no reason to fail.
  const lenient: Settings = { ...settingsOfDocument(bundle, settings), view: "brief", failOn: [] };
  const review = reviewEdit({ before: bundle, after: bundle, parent_ceiling }, lenient);
  review.report.notices = [];
  return review;
}

/** The review, if its patch may be applied. */
export function accepted<Made extends BareReview>(review: Made): Made {
  const { outcome, report } = review;
  if (outcome === "accepted") return review;
  const detail = `The patch was not applied: the verdict is ${report.verdict}.`;
  throw problem("rejected", detail, {
    report: report as Report,
  });
}

// The answers about one bundle.

const policyFor = (bundle: WorkflowDocument, settings: Settings) => policyOf(settingsOfDocument(bundle, settings));

export function validationOf({ bundle }: BundleRequest, settings: Settings): Judged<ValidationReport> {
  const answer = withBudget(settings.limits, () => formatFor(bundle).validate(bundle, policyFor(bundle, settings)));
  return { outcome: outcomeOfValidation(answer), answer };
}

export function previewOf({ bundle }: BundleRequest, settings: Settings): Judged<Preview> {
  const answer = withBudget(settings.limits, () => formatFor(bundle).preview(bundle, policyFor(bundle, settings)));
  return { outcome: outcomeOfValidation(answer.validation), answer };
}

export function decisionOf({ bundle, call }: DecideRequest, settings: Settings): Judged<Decision> {
  const answer = withBudget(settings.limits, () => formatFor(bundle).decide(bundle, call, policyFor(bundle, settings)));
  return { outcome: outcomeOfDecision(answer), answer };
}

export function ceilingReportOf({ bundle, parent_ceiling }: CeilingRequest, given: Settings): Judged<CeilingReport> {
  const settings = settingsOfDocument(bundle, given);
  const ceilings = ceilingsOf(parent_ceiling, settings);
  const found = withBudget(settings.limits, () => formatFor(bundle).describe(bundle, policyOf(settings, ceilings)));
  const id = idOf(bundle, settings.origin);
  const answer: CeilingReport = {
    target_kind: "workflow_bundle",
    target_label: id ?? "",
    runtime: runtimeOf(bundle),
    parent: ceilings.described(),
    requested: found.requested,
    violations: found.violations.map((fact) => findingOf(id, fact)),
    bundle_hash: hashOf(bundle),
    nodes: found.nodes,
    flows: found.flows,
    flows_left_out: found.flows_left_out,
    ...(found.overview && { overview: found.overview }),
  };
  return { outcome: outcomeOfCeiling(answer), answer };
}

export const profileOf = ({ bundle }: BundleRequest, settings: Settings): Profile =>
  withBudget(settings.limits, () => formatFor(bundle).profile(bundle, policyFor(bundle, settings)));

/** Its graph. Of one that is too large to draw, that is the part round this node. */
export const diagramOfBundle = ({ bundle }: BundleRequest, around: string, settings: Settings): Diagram =>
  withBudget(settings.limits, () =>
    diagramAround(formatFor(bundle).outline(bundle, policyFor(bundle, settings)), around),
  );
