// The library. Each function takes the body of its HTTP route, and returns that route's answer.

import { importOf } from "./formats/index.js";
import type { Runtime } from "./formats/runtimes.js";
import type { Settings } from "./formats/settings.js";
import { publicKeysIn } from "./receipts/keys.js";
import { provenBy } from "./receipts/receipt.js";
import { type Options, settingsOf, type VerdictOptions } from "./report/options.js";
import * as reviews from "./report/review.js";
import type { Bundle } from "./schema/bundle.js";
import type { N8nWorkflow, RuntimeFiles, WorkflowDocument } from "./schema/document.js";
import { check, type InputFormat, type Inputs } from "./schema/read.js";
import type { Receipt, ReceiptPredicate } from "./schema/receipt.js";
import type {
  Applied,
  CeilingReport,
  Decision,
  Imported,
  Preview,
  Report,
  ValidationReport,
  VerdictReport,
} from "./schema/reports.js";
import type * as requests from "./schema/requests.js";
import { problem } from "./util/errors.js";
import { copyJson } from "./util/json/parse.js";
import { hashOf } from "./util/json/print.js";

export type { Options, VerdictOptions } from "./report/options.js";
export type { Bundle } from "./schema/bundle.js";
export type { N8nWorkflow, RuntimeFiles, WorkflowDocument } from "./schema/document.js";
export type { NoticeKind, WideningKind } from "./schema/kinds.js";
export type { Operation, Patch, PatchOrList } from "./schema/patch.js";
export type { Ceiling } from "./schema/policies.js";
export type { Receipt, ReceiptPredicate } from "./schema/receipt.js";
export type {
  Applied,
  CeilingReport,
  Decision,
  Diagnostic,
  Finding,
  Imported,
  Preview,
  Report,
  ValidationReport,
  VerdictReport,
} from "./schema/reports.js";
export type { Call } from "./schema/requests.js";
export { type AppOptions, createApp } from "./server/create-app.js";
export { PatchgateError, type Problem } from "./util/errors.js";
export type { Limits } from "./util/limits.js";

/** A request about one sort of document: `PatchRequest<RuntimeFiles>`, or by default a Harn bundle. */
type About<Request, Doc> = { [Key in keyof Request]: Key extends "bundle" | "before" | "after" ? Doc : Request[Key] };

export type PatchRequest<Doc extends WorkflowDocument = Bundle> = About<requests.PatchRequest, Doc>;
export type CompareRequest<Doc extends WorkflowDocument = Bundle> = About<requests.CompareRequest, Doc>;
export type BundleRequest<Doc extends WorkflowDocument = Bundle> = About<requests.BundleRequest, Doc>;
export type CeilingRequest<Doc extends WorkflowDocument = Bundle> = About<requests.CeilingRequest, Doc>;
export type DecideRequest = About<requests.DecideRequest, Bundle>;

function run<F extends InputFormat, T>(
  format: F,
  request: unknown,
  options: VerdictOptions | undefined,
  work: (request: Inputs[F], settings: Settings) => T,
): T {
  const settings = settingsOf(options);
  return work(check(format, copyJson(request, settings.limits), settings.limits), settings);
}

/**
 * Applies a patch to a copy of the bundle, and reports whether the result is valid and no wider.
 *
 * @example
 * const operations = [{ op: "add_edge", from: "draft", to: "publish" }];
 * const report = validatePatch({ bundle, patch: { schema_version: 1, id: "shortcut", operations } });
 * report.capability_delta.widening[0].kind; // "approval_bypass"
 */
export function validatePatch(request: PatchRequest<WorkflowDocument>, options?: Options): Report;
export function validatePatch(request: PatchRequest<WorkflowDocument>, options?: VerdictOptions): VerdictReport;
export function validatePatch(request: PatchRequest<WorkflowDocument>, options?: VerdictOptions): VerdictReport {
  return run("PatchRequest", request, options, reviews.reviewPatchInView).report;
}

/** A patch leaves a document of the sort that it was. What has no type is taken for a bundle. */
type SameKind<Doc> = [Doc] extends [Bundle]
  ? Bundle
  : [Doc] extends [RuntimeFiles]
    ? RuntimeFiles
    : [Doc] extends [N8nWorkflow]
      ? N8nWorkflow
      : WorkflowDocument;

/**
 * The patched document. Unless the patch is accepted, it throws an error whose `problem.report` says why.
 *
 * @example
 * const patch = [{ op: "replace", path: "/workflow/nodes/draft/prompt", value: "Keep it short." }];
 * const applied = applyPatch({ bundle, patch });
 * applied.bundle.workflow.nodes.draft.prompt; // "Keep it short."
 */
export function applyPatch<Doc extends WorkflowDocument = Bundle>(
  request: PatchRequest<Doc>,
  options?: Options,
): Applied<Report, SameKind<Doc>>;
export function applyPatch<Doc extends WorkflowDocument = Bundle>(
  request: PatchRequest<Doc>,
  options?: VerdictOptions,
): Applied<VerdictReport, SameKind<Doc>>;
export function applyPatch(
  request: PatchRequest<WorkflowDocument>,
  options?: VerdictOptions,
): Applied<VerdictReport, WorkflowDocument> {
  const { report, result } = reviews.accepted(run("PatchRequest", request, options, reviews.reviewPatchInView));
  return { report, bundle: result };
}

/**
 * The same report as for a patch, for two versions of a bundle.
 *
 * @example
 * const after = { ...bundle, policy: { ...bundle.policy, autonomy_tier: "act_auto" } };
 * compareBundles({ before: bundle, after }).verdict; // "widened"
 */
export function compareBundles(request: CompareRequest<WorkflowDocument>, options?: Options): Report;
export function compareBundles(request: CompareRequest<WorkflowDocument>, options?: VerdictOptions): VerdictReport;
export function compareBundles(request: CompareRequest<WorkflowDocument>, options?: VerdictOptions): VerdictReport {
  return run("CompareRequest", request, options, reviews.reviewEditInView).report;
}

/**
 * A bundle's errors and warnings, each with its place.
 *
 * @example
 * validateBundle({ bundle: { ...bundle, version: "" } }).errors[0].message; // "version is blank."
 */
export function validateBundle(request: BundleRequest<WorkflowDocument>, options?: Options): ValidationReport {
  return run("BundleRequest", request, options, reviews.validationOf).answer;
}

/**
 * A bundle's nodes, edges and triggers, with a Mermaid diagram of them.
 *
 * @example
 * previewBundle({ bundle }).nodes.map(({ id }) => id); // ["draft", "publish", "review"]
 */
export function previewBundle(request: BundleRequest<WorkflowDocument>, options?: Options): Preview {
  return run("BundleRequest", request, options, reviews.previewOf).answer;
}

/**
 * What the bundle asks for, where that exceeds a ceiling, and what each node may do.
 *
 * @example
 * const { violations } = bundleCeiling({ bundle, parent_ceiling: { tools: ["read_file"] } });
 * violations.map(({ to }) => to); // ["publish_post"]
 */
export function bundleCeiling(request: CeilingRequest<WorkflowDocument>, options?: Options): CeilingReport {
  return run("CeilingRequest", request, options, reviews.ceilingReportOf).answer;
}

/**
 * Explains what a bundle's policy says about one call. It does not evaluate `rules`, so it enforces nothing.
 *
 * @example
 * decideCall({ bundle, call: { node_id: "draft", tool: "publish_post" } }).decision; // "deny"
 */
export function decideCall(request: DecideRequest, options?: Options): Decision {
  return run("DecideRequest", request, options, reviews.decisionOf).answer;
}

export type ImportRequest = RuntimeFiles & { runtime: Runtime };

/**
 * Another runtime's files, translated into the bundle by which they are judged.
 *
 * @example
 * const imported = importBundle({ runtime: "salvor", files: { "agent.toml": 'model = "small"' } });
 * imported.bundle.id; // "salvor:agent.toml"
 */
export function importBundle(request: ImportRequest, options?: Options): Imported {
  return run("ImportRequest", request, options, importOf);
}

/**
 * The hash that reports and receipts name a bundle by. Layout and key order do not count. A string is read as JSON.
 *
 * @example
 * hashBundle(bundle) === hashBundle(JSON.stringify(bundle, null, 2)); // true
 */
export function hashBundle(bundle: WorkflowDocument | string, options?: Options): string {
  return run("BundleRequest", { bundle }, options, (request) => hashOf(request.bundle));
}

export interface VerifyRequest {
  bundle: WorkflowDocument | string;
  receipt: Receipt;
  /** The public keys that you trust, in PEM or as `patchgate keygen` printed them. A text may hold several. */
  keys: readonly string[];
}

/**
 * What the receipt says, if one of the keys signed it and it is about this bundle. Otherwise it throws.
 *
 * @example
 * verifyReceipt({ bundle, receipt, keys: [publicKey] }).approved_by; // "release-owner"
 */
export function verifyReceipt(request: VerifyRequest, options?: Options): ReceiptPredicate {
  if (!Array.isArray(request?.keys)) throw problem("malformed", "keys is not a list of public keys.");
  const demands = { bundleHash: hashBundle(request.bundle, options), keys: request.keys.flatMap(publicKeysIn) };
  return run("Receipt", request.receipt, options, (receipt, { limits }) => provenBy(receipt, demands, limits));
}
