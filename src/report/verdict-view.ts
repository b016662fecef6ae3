import type { Comparison } from "../authority/comparison.js";
import { witnessOf } from "../explain/witness.js";
import type { Finding } from "../schema/findings.js";
import type { Patch } from "../schema/patch.js";
import type { VerdictReport } from "../schema/report.js";
import type { Evaluation, TracedFinding } from "./evaluate.js";

export const withWitnesses = (list: readonly TracedFinding[], comparison: Comparison): Finding[] =>
  list.map(({ finding, cause }) => (cause ? { ...finding, witness: witnessOf(cause, comparison) } : finding));

/** The verdict view of a report that has more. */
export function verdictViewOf(report: VerdictReport): VerdictReport {
  const { schema_version, patch_id, bundle_id, valid, verdict, apply_errors, bundle_validation } = report;
  return {
    schema_version,
    patch_id,
    bundle_id,
    valid,
    verdict,
    apply_errors,
    bundle_validation: { valid: bundle_validation.valid, errors: bundle_validation.errors },
    capability_delta: { widening: report.capability_delta.widening },
    notices: report.notices.filter(({ risky }) => risky),
  };
}

/** The same, without making the report: no hash, digest, diff, narrowing or repair is worked out. */
export function verdictReportOf(evaluation: Evaluation, patch?: Patch): VerdictReport {
  const { verdict, after, errors, validation, widening, notices, comparison } = evaluation;
  return verdictViewOf({
    schema_version: 1,
    patch_id: patch ? (patch.id ?? "") : null,
    bundle_id: after.spec.id ?? "",
    valid: verdict === "accepted",
    verdict,
    apply_errors: errors,
    bundle_validation: validation,
    capability_delta: { widening: withWitnesses(widening, comparison) },
    notices: notices.map(({ finding }) => finding),
  });
}
