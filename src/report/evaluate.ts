import { Change } from "../authority/change.js";
import { gainsOf } from "../authority/compare.js";
import type { Gain, Notice } from "../authority/gain.js";
import { noticesOf } from "../authority/notices.js";
import { validate } from "../bundle/validate.js";
import { sameJson } from "../json/spelling.js";
import type { BundleModel } from "../model/bundle.js";
import { changedKeys } from "../model/defaults.js";
import { type Application, apply } from "../patch/apply.js";
import { graphDiff } from "../patch/diff.js";
import type { Bundle } from "../schema/bundle.js";
import type { ValidationReport } from "../schema/bundle-reports.js";
import type { Finding } from "../schema/findings.js";
import type { Patch } from "../schema/patch.js";
import type { GraphDiff, Report } from "../schema/report.js";
import { SHAPES } from "../schema/shapes.js";
import type { Ceilings } from "./ceilings.js";
import { Findings } from "./findings.js";
import type { Settings } from "./settings.js";

/** All that a verdict depends on, beside the change itself. */
export interface Case {
  before: BundleModel;
  ceilings: Ceilings;
  waive: ReadonlySet<string>;
  settings: Settings;
  isNewBundle?: boolean;
}

/** A finding, with the gain behind it unless it is a notice. */
export interface Found {
  finding: Finding;
  gain?: Gain;
}

export interface Evaluation extends Application {
  verdict: Report["verdict"];
  change: Change;
  findings: Findings;
  /** What `apply` gives back: the patched bundle, without a signature that no longer holds. */
  result: Bundle;
  validation: ValidationReport;
  diff: GraphDiff;
  hasEffect: boolean;
  widening: Found[];
  allowed: Found[];
  waived: Found[];
  notices: Found[];
}

export function evaluatePatch(theCase: Case, patch: Patch): Evaluation {
  const application = apply(theCase.before, patch, theCase.settings.limits);
  const { spec } = application.after;
  const breaksSignature = spec.signature && !sameJson(theCase.before.spec, spec);
  return evaluate(theCase, application, breaksSignature ? { ...spec, signature: null } : spec);
}

export const evaluateEdit = (theCase: Case, after: BundleModel): Evaluation =>
  evaluate(theCase, { after, errors: [], authors: new Map() }, after.spec);

function evaluate(theCase: Case, application: Application, result: Bundle): Evaluation {
  const { before, ceilings, waive, settings, isNewBundle } = theCase;
  const { after, errors, authors } = application;
  const change = new Change(before, after, ceilings.parent, isNewBundle);
  const findings = new Findings(change, authors);
  const validation = validate(after);
  const diff = graphDiff(before, after);
  const gains = gainsOf(change);
  const hasEffect = gains.some(({ excess }) => excess !== "preexisting") || differs(before.spec, result, diff);
  const widening: Found[] = [];
  const allowed: Found[] = [];
  const waived: Found[] = [];
  const notices: Found[] = [];
  const reject = (found: Found) =>
    (found.finding.waivable && waive.has(found.finding.fingerprint) ? waived : widening).push(found);

  for (const gain of gains) {
    const finding = findings.ofGain(gain);
    if (gain.excess === undefined && ceilings.parent.allows(gain.ask))
      allowed.push({ finding: { ...finding, hint: null }, gain });
    else reject({ finding, gain });
  }
  const remarks = errors.length > 0 ? [] : [...noticesOf(change), ...resultNotices(before.spec, result, hasEffect)];
  for (const notice of remarks) {
    const found = { finding: findings.ofNotice(notice) };
    if (settings.failOn.includes(notice.kind)) reject(found);
    else notices.push(found);
  }
  const verdict =
    errors.length > 0 ? "not_applied" : !validation.valid ? "invalid" : widening.length > 0 ? "widened" : "accepted";
  return {
    after,
    errors,
    authors,
    verdict,
    change,
    findings,
    result,
    validation,
    diff,
    hasEffect,
    widening,
    allowed,
    waived,
    notices,
  };
}

function differs(before: Bundle, result: Bundle, diff: GraphDiff): boolean {
  return (
    Object.values(diff).some((list) => list.length > 0) ||
    changedKeys(before, result, SHAPES.bundle, (key) => key !== "workflow").length > 0 ||
    changedKeys(before.workflow, result.workflow, SHAPES.workflow, (key) => key !== "nodes" && key !== "edges").length >
      0
  );
}

function resultNotices(before: Bundle, result: Bundle, hasEffect: boolean): Notice[] {
  if (!hasEffect) return [{ kind: "no_effect", detail: "Nothing changed.", path: [], what: null }];
  if (!before.signature || result.signature) return [];
  return [
    {
      kind: "signature_removed",
      detail: "The bundle was signed, and the result is not.",
      path: ["signature"],
      what: null,
    },
  ];
}
