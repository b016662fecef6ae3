// Puts a report together, in each of its views.

import manifest from "../../package.json" with { type: "json" };
import type { Change } from "../formats/format.js";
import { asPatch } from "../formats/patching.js";
import type { WorkflowDocument } from "../schema/document.js";
import type { PatchOrList } from "../schema/patch.js";
import type { Finding, Repair, Report, VerdictReport } from "../schema/reports.js";
import { hashesOf, hashOf } from "../util/json/print.js";
import { type Evaluation, type EvaluationInput, evaluate, findingOf, type TracedFinding } from "./verdict.js";

export const VERSION: string = manifest.version;

export const permissionsAndCeiling = ({ ceilings }: EvaluationInput, change: Change<WorkflowDocument>) =>
  Object.assign({}, change.permissions(), { parent: ceilings.described() });

/** A change, and what the rules made of it. */
export interface JudgedChange {
  input: EvaluationInput;
  change: Change<WorkflowDocument>;
  evaluation: Evaluation;
  /** As it was sent. */
  patch?: PatchOrList;
}

function repairOf({ input, change, evaluation }: JudgedChange): Repair | null {
  if (evaluation.verdict !== "widened" || !change.repair || input.settings.holdsAll) return null;
  return change.repair((facts) => {
    const { verdict, widening } = evaluate(input, facts);
    return { verdict, rejecting: widening.map(({ fact }) => fact) };
  });
}

export function reportOf(judged: JudgedChange): Report {
  const { input, change, evaluation, patch } = judged;
  const { format, before, ceilings, settings } = input;
  const { verdict } = evaluation;
  const validation = change.validation.report();
  const isFull = settings.view === "full";
  const [bundle, result] = change.hasResult ? hashesOf(before, change.result) : [hashOf(before), null];
  const report: Report = {
    schema_version: 1,
    runtime: input.format.runtime,
    patch_id: patch ? (asPatch(patch).id ?? "") : null,
    bundle_id: validation.bundle_id,
    valid: verdict === "accepted",
    verdict,
    checked: {
      version: VERSION,
      ceiling_source: ceilings.source,
      allow_within_ceiling: settings.allowWithinCeiling === true,
      allow: [...new Set(settings.allow)].sort(),
      fail_on: [...new Set(settings.failOn)].sort(),
      config: settings.labels ? hashOf(settings.labels) : null,
      ...(settings.holdsAll && { hold_all: true }),
    },
    hashes: { bundle, patch: patch ? hashOf(patch) : null, parent_ceiling: ceilings.hash(), result },
    apply_errors: change.applyErrors,
    bundle_validation: validation,
    graph_diff: isFull ? Object.assign({}, change.diff(), { changes: change.jsonPatch() }) : change.diff(),
    capability_delta: Object.assign(isFull ? permissionsAndCeiling(input, change) : {}, change.additions(), {
      holders: change.holders(),
      widening: withWitnesses(evaluation.widening),
      allowed: withWitnesses(evaluation.allowed),
      waived: withWitnesses(evaluation.waived),
      narrowing: change.losses().map((fact) => findingOf(format.idOf(before, settings.origin), fact)),
    }),
    notices: evaluation.notices.map(({ finding }) => finding),
    repair: repairOf(judged),
  };
  if (isFull) report.graph_export = change.export(validation);
  return report;
}

const withWitnesses = (list: readonly TracedFinding[]): Finding[] =>
  list.map(({ finding, fact }) => (fact.witness ? { ...finding, witness: fact.witness() } : finding));

/** The verdict view of a report that has more. */
export function verdictViewOf(report: VerdictReport): VerdictReport {
  const { schema_version, runtime, patch_id, bundle_id, valid, verdict, apply_errors, bundle_validation } = report;
  return {
    schema_version,
    runtime,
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
export function verdictReportOf({ input, change, evaluation, patch }: JudgedChange): VerdictReport {
  const { verdict, widening, notices } = evaluation;
  return verdictViewOf({
    schema_version: 1,
    runtime: input.format.runtime,
    patch_id: patch ? (asPatch(patch).id ?? "") : null,
    bundle_id: change.validation.id,
    valid: verdict === "accepted",
    verdict,
    apply_errors: change.applyErrors,
    bundle_validation: change.validation,
    capability_delta: { widening: withWitnesses(widening) },
    notices: notices.map(({ finding }) => finding),
  });
}
