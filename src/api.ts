import { importOf } from "./importers/import.js";
import type { Runtime } from "./importers/registry.js";
import { copyJson } from "./input/copy.js";
import { check, type InputFormat, type Inputs } from "./input/read.js";
import { hashOf } from "./json/canonical.js";
import { publicKeysIn } from "./receipts/keys.js";
import { provenBy } from "./receipts/verify.js";
import { ceilingReportOf, decisionOf, previewOf, validationOf } from "./report/bundle.js";
import { type Options, settingsOf, type VerdictOptions } from "./report/options.js";
import { accepted, reviewEditInView, reviewPatchInView } from "./report/review.js";
import type { Settings } from "./report/settings.js";
import type { Bundle } from "./schema/bundle.js";
import type { Imported, Preview, ValidationReport } from "./schema/bundle-reports.js";
import type { CeilingReport, Decision } from "./schema/findings.js";
import type { Receipt, ReceiptPredicate } from "./schema/receipt.js";
import type { Applied, Report, VerdictReport } from "./schema/report.js";
import type * as requests from "./schema/requests.js";
import { problem } from "./support/problem.js";

function run<F extends InputFormat, T>(
  format: F,
  request: unknown,
  options: VerdictOptions | undefined,
  work: (request: Inputs[F], settings: Settings) => T,
): T {
  const settings = settingsOf(options);
  return work(check(format, copyJson(request, settings.limits), settings.limits), settings);
}

/** Applies a patch to a copy of the bundle, and reports whether the result is valid and no wider. */
export function validatePatch(request: requests.PatchRequest, options?: Options): Report;
export function validatePatch(request: requests.PatchRequest, options?: VerdictOptions): VerdictReport;
export function validatePatch(request: requests.PatchRequest, options?: VerdictOptions): VerdictReport {
  return run("PatchRequest", request, options, reviewPatchInView).report;
}

/** The patched bundle. Unless the patch is accepted, it throws an error whose `problem.report` says why. */
export function applyPatch(request: requests.PatchRequest, options?: Options): Applied;
export function applyPatch(request: requests.PatchRequest, options?: VerdictOptions): Applied<VerdictReport>;
export function applyPatch(request: requests.PatchRequest, options?: VerdictOptions): Applied<VerdictReport> {
  const { report, result } = accepted(run("PatchRequest", request, options, reviewPatchInView));
  return { report, bundle: result };
}

/** The same report as for a patch, for two versions of a bundle. */
export function compareBundles(request: requests.CompareRequest, options?: Options): Report;
export function compareBundles(request: requests.CompareRequest, options?: VerdictOptions): VerdictReport;
export function compareBundles(request: requests.CompareRequest, options?: VerdictOptions): VerdictReport {
  return run("CompareRequest", request, options, reviewEditInView).report;
}

export function validateBundle(request: requests.BundleRequest, options?: Options): ValidationReport {
  return run("BundleRequest", request, options, validationOf).answer;
}

export function previewBundle(request: requests.BundleRequest, options?: Options): Preview {
  return run("BundleRequest", request, options, previewOf).answer;
}

/** What the bundle asks for, where that exceeds a ceiling, and what each node may do. */
export function bundleCeiling(request: requests.CeilingRequest, options?: Options): CeilingReport {
  return run("CeilingRequest", request, options, ceilingReportOf).answer;
}

/** Explains what a bundle's policy says about one call. It does not evaluate `rules`, so it enforces nothing. */
export function decideCall(request: requests.DecideRequest, options?: Options): Decision {
  return run("DecideRequest", request, options, decisionOf).answer;
}

export type ImportRequest = requests.RuntimeFiles & { runtime: Runtime };

/** Another runtime's configuration as a bundle, ready to compare. */
export function importBundle(request: ImportRequest, options?: Options): Imported {
  return run("ImportRequest", request, options, importOf);
}

/** The hash that reports and receipts name a bundle by. Layout and key order do not count. A string is read as JSON. */
export function hashBundle(bundle: Bundle | string, options?: Options): string {
  return run("BundleRequest", { bundle }, options, (request) => hashOf(request.bundle));
}

export interface VerifyRequest {
  bundle: Bundle | string;
  receipt: Receipt;
  /** The public keys that you trust, each in PEM or as the line that `patchgate keygen` printed. A text may hold several. */
  keys: readonly string[];
}

/** What the receipt says, if one of the keys signed it and it is about this bundle. Otherwise it throws. */
export function verifyReceipt(request: VerifyRequest, options?: Options): ReceiptPredicate {
  if (!Array.isArray(request?.keys)) throw problem("malformed", "keys is not a list of public keys.");
  const demands = { bundleHash: hashBundle(request.bundle, options), keys: request.keys.flatMap(publicKeysIn) };
  return run("Receipt", request.receipt, options, (receipt, { limits }) => provenBy(receipt, demands, limits));
}
