import { importOf } from "./importers/import.js";
import { copyJson } from "./input/copy.js";
import { DEFAULT_LIMITS, type Limits } from "./input/limits.js";
import { fault, malformed } from "./input/problem.js";
import { check, type Format, type Formats } from "./input/read.js";
import { chooseFrom, show } from "./input/words.js";
import { ceilingReportOf, decisionOf, previewOf, validationOf } from "./report/bundle.js";
import { accepted, reviewEdit, reviewPatch } from "./report/review.js";
import type { Settings } from "./report/settings.js";
import type { Imported, Preview, ValidationReport } from "./schema/bundle-reports.js";
import type { CeilingReport, Decision } from "./schema/findings.js";
import { NOTICE_KINDS, type NoticeKind } from "./schema/kinds.js";
import { VIEWS, type View } from "./schema/orders.js";
import type { Applied, Report } from "./schema/report.js";
import type * as requests from "./schema/requests.js";

export interface Options {
  /** `brief` leaves out the graph export, the RFC 6902 changes and the ceilings. The default is `full`. */
  view?: View;
  /** Kinds of notice that reject. */
  failOn?: readonly NoticeKind[];
  limits?: Partial<Limits>;
}

/** A misspelt option must not quietly turn a check off. */
export function settingsOf({ view = "full", failOn = [], limits = {} }: Options = {}): Settings {
  const given = Object.entries(limits).filter(([, limit]) => limit !== undefined);
  const notOneOf = (option: string, values: readonly string[], valid: readonly string[]) =>
    values
      .filter((value) => !valid.includes(value))
      .map((value) => fault([], `${option} cannot be ${show(value)}.`, chooseFrom(value, valid)));
  const faults = [
    ...notOneOf("view", [view], VIEWS),
    ...notOneOf("failOn", failOn, NOTICE_KINDS),
    ...notOneOf("A limit", Object.keys(limits), Object.keys(DEFAULT_LIMITS)),
    ...given.flatMap(([name, limit]) =>
      limit > 0 ? [] : fault([], `${name} cannot be ${show(limit)}.`, "Use a number above 0."),
    ),
  ];
  if (faults.length > 0) throw malformed(faults);
  return { view, failOn, limits: { ...DEFAULT_LIMITS, ...Object.fromEntries(given) } };
}

function answer<F extends Format, T>(
  format: F,
  request: unknown,
  options: Options | undefined,
  work: (request: Formats[F], settings: Settings) => T,
): T {
  const settings = settingsOf(options);
  return work(check(format, copyJson(request, settings.limits), settings.limits), settings);
}

/** Applies a patch to a copy of the bundle, and reports whether the result is valid and no wider. */
export function validatePatch(request: requests.PatchRequest, options?: Options): Report {
  return answer("PatchRequest", request, options, reviewPatch).report;
}

/** The patched bundle. Unless the patch is accepted, it throws an error whose `problem.report` says why. */
export function applyPatch(request: requests.PatchRequest, options?: Options): Applied {
  const { report, result } = accepted(answer("PatchRequest", request, options, reviewPatch));
  return { report, bundle: result };
}

/** The same report as for a patch, for two versions of a bundle. */
export function compareBundles(request: requests.CompareRequest, options?: Options): Report {
  return answer("CompareRequest", request, options, reviewEdit).report;
}

export function validateBundle(request: requests.BundleRequest, options?: Options): ValidationReport {
  return answer("BundleRequest", request, options, validationOf);
}

export function previewBundle(request: requests.BundleRequest, options?: Options): Preview {
  return answer("BundleRequest", request, options, previewOf);
}

/** What the bundle asks for, where that exceeds a ceiling, and what each node may do. */
export function bundleCeiling(request: requests.CeilingRequest, options?: Options): CeilingReport {
  return answer("CeilingRequest", request, options, ceilingReportOf);
}

/** Explains what a bundle's policy says about one call. It does not evaluate `rules`, so it enforces nothing. */
export function decideCall(request: requests.DecideRequest, options?: Options): Decision {
  return answer("DecideRequest", request, options, decisionOf);
}

/** Another runtime's configuration as a bundle, ready to compare. */
export function importBundle(request: requests.ImportRequest, options?: Options): Imported {
  return answer("ImportRequest", request, options, importOf);
}
