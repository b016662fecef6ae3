// Tells what a change would come to if it were proposed now. It is judged exactly as a proposal is, and nothing is stored.

import type { Settings } from "../formats/settings.js";
import { earlierReasons } from "../report/render/phrases.js";
import type { DryRunContext } from "../report/results.js";
import type { Review } from "../report/review.js";
import type { TokenRole } from "../schema/orders.js";
import type { DryRunReport } from "../schema/proposals.js";
import type { DryRunRequest } from "../schema/requests.js";
import { runtimeOf } from "../schema/runtime-of.js";
import {
  assess,
  type Baselines,
  type HeadFacts,
  holdOn,
  operationsHashOf,
  type ProposedChange,
  type RevisionNumbers,
} from "./judge.js";
import { noSuchWorkflow } from "./limits.js";
import { changeHashOf, changeIn, refuseOtherRuntime } from "./submission.js";

/** All from the store that decides the status of one caller's next proposal to a workflow. */
export interface DryRunInput extends Omit<Baselines, "change">, HeadFacts {
  /** Absent for a new workflow. */
  runtime?: string;
  /** The hashes of the changes that a reviewer has rejected or undone, as one text, since there can be many. */
  objected: string;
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

/** Why the change would wait, whatever its reasons. A viewer is told what an agent would be. */
function heldFor(input: DryRunInput, change: ProposedChange, { report }: Review): string | null {
  const { workflow, role, state, objected, pending } = input;
  const isSeenBefore = [operationsHashOf(change, input.current), report.hashes.result].some(
    (hash) => hash && objected.includes(hash),
  );
  const isRepeat = pending.length > 0 && pending.includes(changeHashOf(workflow, change));
  return holdOn({ role, state, isSeenBefore }) ?? (isRepeat ? "You proposed it before, and it still waits." : null);
}

export function dryRun(request: DryRunRequest, state: DryRunInput, settings: Settings): DryRun {
  const { workflow, revisions } = state;
  const change = changeIn(request, ["patch", "bundle"], workflow, settings.limits);
  if (revisions.current === null && !change.bundle) throw noSuchWorkflow(workflow);
  refuseOtherRuntime(workflow, state.runtime, change.bundle ? runtimeOf(change.bundle) : null);
  const { now: review, status: onItsOwn, reasons, headline } = assess(change, state, revisions, settings);

  const held = onItsOwn === "harmless" ? heldFor(state, change, review) : null;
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
