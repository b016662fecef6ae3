import manifest from "../../package.json" with { type: "json" };
import { Change } from "../authority/change.js";
import { gainsOf } from "../authority/compare.js";
import type { Gain } from "../authority/gain.js";
import { callWitness } from "../authority/witness.js";
import { exportGraph } from "../bundle/export.js";
import { hashOf } from "../json/canonical.js";
import { describeAsPolicy } from "../model/describe.js";
import { changesBetween } from "../patch/changes.js";
import type { Finding } from "../schema/findings.js";
import type { Patch } from "../schema/patch.js";
import type { Report } from "../schema/report.js";
import { additions } from "./additions.js";
import type { Case, Evaluation, Found } from "./evaluate.js";
import { repair } from "./repair.js";

export const VERSION: string = manifest.version;

export const ceilingsAround = ({ before, ceilings }: Case, { after }: Evaluation) => ({
  before: describeAsPolicy(before.asked),
  after: describeAsPolicy(after.asked),
  parent: ceilings.described,
});

function narrowingOf({ change: { before, after }, findings, widening, waived }: Evaluation): Finding[] {
  if (before === after) return [];
  // A node whose limit is lifted stops naming what was in it, which is no loss.
  const place = ({ kind, node }: Gain) => JSON.stringify([kind, node]);
  const lifts = [...widening, ...waived].flatMap(({ gain }) =>
    gain?.what === null && gain.kind !== "tool" ? place(gain) : [],
  );
  const lifted = new Set(lifts);
  return gainsOf(new Change(after, before))
    .filter((gain) => gain.kind !== "unranked" && (lifted.size === 0 || !lifted.has(place(gain))))
    .map((gain) => findings.ofLoss(gain));
}

export function reportOf(theCase: Case, evaluation: Evaluation, bundleHash: string, patch?: Patch): Report {
  const { before, ceilings, settings } = theCase;
  const { verdict, after, result, validation, diff, change } = evaluation;
  const isFull = settings.view === "full";
  const plain = (found: Found[]) => found.map(({ finding }) => finding);
  const proven = (found: Found[]) =>
    found.map(({ finding, gain }) => ({
      ...finding,
      witness: finding.witness ?? (gain && callWitness(change, gain)) ?? null,
    }));
  return {
    schema_version: 1,
    patch_id: patch ? (patch.id ?? "") : null,
    bundle_id: validation.bundle_id,
    valid: verdict === "accepted",
    verdict,
    checked: { version: VERSION, ceiling_source: ceilings.source, fail_on: [...new Set(settings.failOn)].sort() },
    hashes: {
      bundle: bundleHash,
      patch: patch ? hashOf(patch) : null,
      parent_ceiling: ceilings.hash,
      result: verdict === "not_applied" ? null : hashOf(result),
    },
    apply_errors: evaluation.errors,
    bundle_validation: validation,
    graph_diff: isFull ? { ...diff, changes: changesBetween(before.spec, result) } : diff,
    capability_delta: {
      ...(isFull && ceilingsAround(theCase, evaluation)),
      ...additions(before, after),
      widening: proven(evaluation.widening),
      allowed: proven(evaluation.allowed),
      waived: proven(evaluation.waived),
      narrowing: narrowingOf(evaluation),
    },
    notices: plain(evaluation.notices),
    repair: patch ? repair(theCase, patch, evaluation) : null,
    ...(isFull && { graph_export: exportGraph(after, validation) }),
  };
}
