import { parseJson } from "../../input/json/parse.js";
import { type Review, reviewEdit, reviewNewBundle, reviewPatch } from "../../report/review.js";
import type { Settings } from "../../report/settings.js";
import type { Bundle } from "../../schema/bundle.js";
import type { Proposal } from "../../schema/proposals.js";
import { DEEPEST, DEFAULT_LIMITS } from "../../support/limits.js";

export type ProposedChange = Proposal["change"];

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

/** What the store holds was checked on its way in, and stays readable when the operator lowers a limit. */
export const parseStored = <T>(text: string): T => parseJson(text, { ...DEFAULT_LIMITS, maxDepth: 2 * DEEPEST }) as T;

export const bundleIn = (text: string | undefined): Bundle | undefined =>
  text === undefined ? undefined : parseStored<Bundle>(text);

export function reviewChange(change: ProposedChange, dossier: Dossier, settings: Settings): Review {
  const before = bundleIn(dossier.current);
  if (before && change.patch) return reviewPatch({ bundle: before, patch: change.patch }, settings);
  const after = change.bundle ?? bundleIn(dossier.target);
  if (!after) throw new Error("A patch needs a current bundle, and a rollback needs its target.");
  return before ? reviewEdit({ before, after }, settings) : reviewNewBundle({ after }, settings);
}

/** Undefined where it would say nothing new: the approved bundle is the current one, or there is no result. */
export function reviewSinceApproved(now: Review, dossier: Dossier, settings: Settings): Review | undefined {
  const before = now.report.verdict === "not_applied" ? undefined : bundleIn(dossier.approved);
  return before && reviewEdit({ before, after: now.result }, settings);
}
