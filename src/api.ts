import { importOf } from "./importers/import.js";
import { copyJson } from "./input/copy.js";
import { check, type Format, type Formats } from "./input/read.js";
import { ceilingReportOf, decisionOf, previewOf, validationOf } from "./report/bundle.js";
import { type Options, settingsOf } from "./report/options.js";
import { accepted, reviewEdit, reviewPatch } from "./report/review.js";
import type { Settings } from "./report/settings.js";
import type { Imported, Preview, ValidationReport } from "./schema/bundle-reports.js";
import type { CeilingReport, Decision } from "./schema/findings.js";
import type { Applied, Report } from "./schema/report.js";
import type * as requests from "./schema/requests.js";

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
