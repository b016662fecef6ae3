import manifest from "../../package.json" with { type: "json" };
import { gainsOf } from "../authority/compare.js";
import { exportGraph } from "../bundle/export.js";
import { type Cause, causesOf } from "../explain/causes.js";
import { hashOf } from "../json/canonical.js";
import { describeAsPolicy } from "../model/describe.js";
import { changesBetween } from "../patch/changes.js";
import type { Finding } from "../schema/findings.js";
import type { WideningKind } from "../schema/kinds.js";
import type { Patch } from "../schema/patch.js";
import type { Report } from "../schema/report.js";
import { additions } from "./additions.js";
import type { Case, Evaluation } from "./evaluate.js";
import { holderChanges } from "./holders.js";
import { repair } from "./repair/repair.js";
import { withWitnesses } from "./verdict-view.js";

export const VERSION: string = manifest.version;

export const asksAndCeiling = ({ before, ceilings }: Case, { after }: Evaluation) => ({
  before: describeAsPolicy(before.asked),
  after: describeAsPolicy(after.asked),
  parent: ceilings.described(),
});

const UNORDERED_KINDS: WideningKind[] = ["unranked", "exemption", "protected"];

/** What was given up: the reverse comparison's findings, less those that cannot be ranked. */
function narrowingOf({ comparison, findings, widening, waived }: Evaluation): Finding[] {
  if (comparison.before === comparison.after) return [];
  // A node whose limit is lifted stops naming what was in it, which is no loss.
  const placeOf = ({ kind, gain }: Cause) => JSON.stringify([kind, gain.node]);
  const lifted = new Set(
    [...widening, ...waived].flatMap(({ cause }) => (cause && isLift(cause) ? placeOf(cause) : [])),
  );
  const reverse = comparison.reversed();
  return causesOf(reverse, gainsOf(reverse))
    .filter((cause) => !UNORDERED_KINDS.includes(cause.kind) && (lifted.size === 0 || !lifted.has(placeOf(cause))))
    .map((cause) => findings.ofLoss(cause));
}

/** A node still holds its tools when their list is lifted, so giving one up stays a loss. */
const isLift = ({ gain }: Cause) =>
  gain.rule === "holder_unlisted" || (gain.rule === "limit_lifted" && gain.limit !== "tool");

export function reportOf(theCase: Case, evaluation: Evaluation, patch?: Patch): Report {
  const { before, ceilings, settings } = theCase;
  const { verdict, after, result, comparison } = evaluation;
  const validation = evaluation.validation.report();
  const diff = evaluation.diff();

  const isFull = settings.view === "full";
  const report: Report = {
    schema_version: 1,
    patch_id: patch ? (patch.id ?? "") : null,
    bundle_id: validation.bundle_id,
    valid: verdict === "accepted",
    verdict,
    checked: {
      version: VERSION,
      ceiling_source: ceilings.source,
      allow_within_ceiling: settings.allowWithinCeiling === true,
      allow: [...new Set(settings.allow)].sort(),
      fail_on: [...new Set(settings.failOn)].sort(),
      config: settings.marks ? hashOf(settings.marks) : null,
    },
    hashes: {
      bundle: before.hash,
      patch: patch ? hashOf(patch) : null,
      parent_ceiling: ceilings.hash(),
      result: verdict === "not_applied" ? null : hashOf(result),
    },
    apply_errors: evaluation.errors,
    bundle_validation: validation,
    graph_diff: isFull ? Object.assign({}, diff, { changes: changesBetween(before.spec, result) }) : diff,
    capability_delta: Object.assign(isFull ? asksAndCeiling(theCase, evaluation) : {}, additions(before, after), {
      holders: holderChanges(comparison),
      widening: withWitnesses(evaluation.widening, comparison),
      allowed: withWitnesses(evaluation.allowed, comparison),
      waived: withWitnesses(evaluation.waived, comparison),
      narrowing: narrowingOf(evaluation),
    }),
    notices: evaluation.notices.map(({ finding }) => finding),
    repair: patch ? repair(theCase, patch, evaluation) : null,
  };
  if (isFull) report.graph_export = exportGraph(after, validation);
  return report;
}
