export {
  applyPatch,
  bundleCeiling,
  compareBundles,
  decideCall,
  hashBundle,
  type ImportRequest,
  importBundle,
  previewBundle,
  type VerifyRequest,
  validateBundle,
  validatePatch,
  verifyReceipt,
} from "./api.js";
export { type AppOptions, createApp } from "./http/create-app.js";
export type { Options, VerdictOptions } from "./report/options.js";
export type { Bundle } from "./schema/bundle.js";
export type { Diagnostic, Imported, Preview, ValidationReport } from "./schema/bundle-reports.js";
export type { CeilingReport, Decision, Finding } from "./schema/findings.js";
export type { NoticeKind, WideningKind } from "./schema/kinds.js";
export type { Operation, Patch } from "./schema/patch.js";
export type { Ceiling } from "./schema/policies.js";
export type { Receipt, ReceiptPredicate } from "./schema/receipt.js";
export type { Applied, Problem, Report, VerdictReport } from "./schema/report.js";
export type {
  BundleRequest,
  Call,
  CeilingRequest,
  CompareRequest,
  DecideRequest,
  PatchRequest,
} from "./schema/requests.js";
export type { Limits } from "./support/limits.js";
export { PatchgateError } from "./support/problem.js";
