import { gainsOf } from "../authority/compare.js";
import { Comparison, type FileHistory } from "../authority/comparison.js";
import type { Notice } from "../authority/notices/notice.js";
import { noticesOf, resultNotices } from "../authority/notices/notices.js";
import { askOf } from "../authority/parent-ceiling.js";
import { protectedStepGains } from "../authority/protected-steps.js";
import { isRisk, isRiskWhenAllowed, noticeRejects } from "../authority/risks.js";
import { isAllowedAsRoutine } from "../authority/routine-tools.js";
import { type Validation, validate } from "../bundle/validate.js";
import { type Cause, causesOf } from "../explain/causes.js";
import { ALLOWED_RISK_HINT } from "../explain/hint.js";
import { sameJson } from "../json/spelling.js";
import type { BundleModel } from "../model/bundle.js";
import { changedKeys } from "../model/defaults.js";
import { Marks } from "../model/marks.js";
import { type Application, apply, asItIs } from "../patch/apply.js";
import { graphDiff } from "../patch/diff.js";
import type { Bundle } from "../schema/bundle.js";
import type { Finding } from "../schema/findings.js";
import type { Operation, Patch } from "../schema/patch.js";
import type { GraphDiff, Report } from "../schema/report.js";
import { SHAPES } from "../schema/shapes.js";
import { lazy } from "../support/collections.js";
import type { Ceilings } from "./ceilings.js";
import { Findings } from "./findings.js";
import type { Settings } from "./settings.js";

/** All that a verdict depends on, beside the change itself. */
export interface Case extends FileHistory {
  before: BundleModel;
  ceilings: Ceilings;
  /** By fingerprint. One that the request names comes with no words. */
  waivers: ReadonlyMap<string, Finding["waiver"]>;
  settings: Settings;
}

/** A finding, with its cause unless it is a notice. */
export interface TracedFinding {
  finding: Finding;
  cause?: Cause;
}

/** The lists of a report. Only `widening` rejects. */
type FindingLists = Record<"widening" | "allowed" | "waived" | "notices", TracedFinding[]>;

export interface Evaluation extends Application, FindingLists {
  verdict: Report["verdict"];
  comparison: Comparison;
  findings: Findings;
  /** What `apply` gives back: the patched bundle, without a signature that no longer holds. */
  result: Bundle;
  validation: Validation;
  diff: () => GraphDiff;
  hasEffect: boolean;
}

export function evaluatePatch(theCase: Case, patch: Patch): Evaluation {
  const application = apply(theCase.before, patch, theCase.settings.limits);
  const { spec } = application.after;
  const breaksSignature = spec.signature && !sameJson(theCase.before.spec, spec);
  return evaluate(theCase, application, breaksSignature ? { ...spec, signature: null } : spec, patch.operations);
}

export const evaluateEdit = (theCase: Case, after: BundleModel): Evaluation =>
  evaluate(theCase, asItIs(after), after.spec);

/** A deleted bundle's stand-in is never run, so nothing in it is a fault. */
function asValid({ report }: Validation): Validation {
  return { valid: true, errors: [], report: () => ({ ...report(), valid: true, errors: [], warnings: [] }) };
}

function evaluate(theCase: Case, application: Application, result: Bundle, operations?: Operation[]): Evaluation {
  const { before, ceilings, settings, isNewBundle, isDeleted, movedOutTo } = theCase;
  const { after, errors, authors, newIds } = application;
  const comparison = new Comparison(before, after, {
    parent: ceilings.parent,
    marks: Marks.of(settings.marks),
    isNewBundle,
    movedOutTo,
  });
  const findings = new Findings(comparison, authors, operations);
  const found = validate(after, { unknownSteps: comparison.unknownSteps, wantsWarnings: settings.view !== "verdict" });
  const validation = isDeleted ? asValid(found) : found;
  const diff = lazy(() => graphDiff(before, after, comparison.earlierIds));
  // What is deleted can do nothing. But it could come back without a step that it had to keep.
  const gains = isDeleted ? protectedStepGains(comparison) : gainsOf(comparison);
  const causes = causesOf(comparison, gains);
  const hasEffect =
    comparison.added.length > 0 ||
    causes.some(({ excess }) => excess !== "preexisting") ||
    differs(before.spec, result, diff());
  const notices =
    errors.length > 0 || isDeleted
      ? []
      : [...noticesOf(comparison, gains), ...resultNotices(before.spec, result, hasEffect)];
  const lists = sortIntoLists(theCase, comparison, findings, causes, notices);
  const verdict = verdictOf(application, validation, lists);
  return {
    after,
    errors,
    authors,
    newIds,
    verdict,
    comparison,
    findings,
    result,
    validation,
    diff,
    hasEffect,
    ...lists,
  };
}

function verdictOf({ errors }: Application, { valid }: Validation, { widening }: FindingLists): Report["verdict"] {
  if (errors.length > 0) return "not_applied";
  if (!valid) return "invalid";
  return widening.length > 0 ? "widened" : "accepted";
}

/** Nothing allows what is beyond the ceiling's bound. */
function allowanceOf({ gain, excess }: Cause, comparison: Comparison): Finding["allowed_by"] {
  if (excess) return undefined;
  if (isAllowedAsRoutine(gain, comparison)) return "routine";
  return comparison.parent.allows(askOf(gain)) ? "ceiling" : undefined;
}

/** A gain or a risk rejects unless it is allowed, and another notice only if the operator asks. A waiver excuses any. */
function sortIntoLists(
  { waivers, settings }: Case,
  comparison: Comparison,
  findings: Findings,
  causes: Cause[],
  notices: Notice[],
): FindingLists {
  const lists: FindingLists = { widening: [], allowed: [], waived: [], notices: [] };
  const rejectUnlessWaived = (finding: Finding, cause?: Cause) => {
    const waiver = waivers.get(finding.fingerprint);
    if (!finding.waivable || !waivers.has(finding.fingerprint)) lists.widening.push({ finding, cause });
    else lists.waived.push({ finding: waiver ? { ...finding, waiver } : finding, cause });
  };
  const isShown = (notice: Notice) =>
    settings.view !== "verdict" || isRisk(notice) || settings.failOn.includes(notice.kind);
  const toTell = notices.filter(isShown).map((notice) => findings.ofNotice(notice));
  for (const cause of causes) {
    const finding = findings.ofGain(cause);
    const allowed_by = allowanceOf(cause, comparison);
    if (allowed_by) lists.allowed.push({ finding: { ...finding, hint: null, allowed_by }, cause });
    else rejectUnlessWaived(finding, cause);
    if (allowed_by && isRiskWhenAllowed(cause.kind)) toTell.push({ ...finding, risky: true, hint: ALLOWED_RISK_HINT });
  }
  for (const finding of toTell) {
    if (noticeRejects(finding, settings)) rejectUnlessWaived(finding);
    else lists.notices.push({ finding });
  }
  return lists;
}

function differs(before: Bundle, result: Bundle, diff: GraphDiff): boolean {
  if (Object.values(diff).some((list) => list.length > 0)) return true;
  if (changedKeys(before, result, SHAPES.bundle, (key) => key !== "workflow").length > 0) return true;
  const isOutsideGraph = (key: string) => key !== "nodes" && key !== "edges";
  return changedKeys(before.workflow, result.workflow, SHAPES.workflow, isOutsideGraph).length > 0;
}
