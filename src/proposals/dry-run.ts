// Tells what a change would come to if it were proposed now. It is judged exactly as a proposal is, and nothing is stored.

import type { Settings } from "../formats/settings.js";
import { earlierReasons } from "../report/render/phrases.js";
import type { DryRunContext } from "../report/results.js";
import type { Review } from "../report/review.js";
import type { TokenRole } from "../schema/orders.js";
import type { DryRunReport } from "../schema/proposals.js";
import type { DryRunRequest } from "../schema/requests.js";
import { runtimeOf } from "../schema/runtime-of.js";
import { alwaysWaits, assess, type Baselines, type RevisionNumbers } from "./judge.js";
import { noSuchWorkflow } from "./limits.js";
import { changeHashOf, changeIn, refuseOtherRuntime } from "./submission.js";

/** All from the store that decides the status of one caller's next proposal to a workflow. */
export interface WorkflowState extends Omit<Baselines, "change"> {
  /** Absent for a new workflow. */
  runtime?: string;
  unsettled: string;
  revisions: RevisionNumbers;
  role: TokenRole;
  /** The hashes of the caller's changes that are pending. */
  pending: string[];
}

export interface DryRun {
  review: Review;
  context: DryRunContext;
  /** What the report gains. */
  fields: Pick<DryRunReport, "would_be" | "earlier_reasons">;
}

/** Why a harmless change would wait all the same. */
function heldFor({ role, pending }: WorkflowState, changeHash: () => string): string | undefined {
  if (alwaysWaits(role)) return "A reviewer's proposal always waits for approval.";
  return pending.length > 0 && pending.includes(changeHash())
    ? "You proposed it before, and it still waits."
    : undefined;
}

export function dryRun(request: DryRunRequest, state: WorkflowState, settings: Settings): DryRun {
  const { workflow, revisions } = state;
  const change = changeIn(request, ["patch", "bundle"], workflow, settings.limits);
  if (revisions.current === null && !change.bundle) throw noSuchWorkflow(workflow);
  refuseOtherRuntime(workflow, state.runtime, change.bundle ? runtimeOf(change.bundle) : null);
  const { now: review, status: onItsOwn, reasons, headline } = assess(change, state, revisions, settings);

  const held = onItsOwn === "harmless" ? heldFor(state, () => changeHashOf(workflow, change)) : undefined;
  const status = onItsOwn !== "harmless" ? onItsOwn : held ? "pending" : "applied";
  const context: DryRunContext = {
    kind: "dry_run",
    status,
    headline: held ? `${headline} ${held}` : headline,
    reasons,
    revision: revisions.current,
    review_hash: null,
  };
  return { review, context, fields: { would_be: status, earlier_reasons: earlierReasons({ context }) } };
}
