import { parseStored } from "../../input/json/stored.js";
import { type Review, reviewEdit, reviewNewBundle, reviewPatch } from "../../report/review.js";
import type { Settings } from "../../report/settings.js";
import type { Bundle } from "../../schema/bundle.js";
import type { Proposal } from "../../schema/proposals.js";

export type ProposedChange = NonNullable<Proposal["change"]>;

/** A change and the bundles that bear on it, each as the store has it. */
export type Dossier = {
  change: string;
  /** Absent for a new workflow. */
  current?: string;
  /** Absent if it is the current one. */
  approved?: string;
  /** What the author read. Absent if it is the current one. */
  base?: string;
  /** What a rollback goes back to. */
  target?: string;
};

export function reviewChange(change: ProposedChange, { current, target }: Dossier, settings: Settings): Review {
  const before = current === undefined ? undefined : parseStored<Bundle>(current);
  if (before && change.patch) return reviewPatch({ bundle: before, patch: change.patch }, settings);
  const after = change.bundle ?? (target && parseStored<Bundle>(target));
  if (!after) throw new Error("A patch needs a current bundle, and a rollback needs its target.");
  return before ? reviewEdit({ before, after }, settings) : reviewNewBundle({ after }, settings);
}

/** Undefined where it would say nothing new: the approved bundle is the current one, or there is no result. */
export function reviewSinceApproved(now: Review, { approved }: Dossier, settings: Settings): Review | undefined {
  if (approved === undefined || now.report.verdict === "not_applied") return undefined;
  return reviewEdit({ before: parseStored<Bundle>(approved), after: now.result }, settings);
}
