import type { ProposalStatus } from "../schema/orders.js";
import type { Reason } from "../schema/proposals.js";
import type { Report } from "../schema/report.js";
import { headlineOf } from "./headline.js";

/** It stays true once a person decides, so it does not say who must. It never quotes the author's note. */
export function proposalHeadline(
  status: ProposalStatus | "harmless",
  report: Report,
  reasons: Reason[],
  baseRevision: number | null,
): string {
  if (status === "conflict" && baseRevision === null) return "Another proposal started this workflow first.";
  if (status === "conflict") return `It would overwrite what has changed since revision ${baseRevision}.`;
  if (status === "unchanged") return "The result is the current bundle.";
  const refusing = reasons.filter(({ waivable }) => !waivable);
  const context = { isNewBundle: baseRevision === null, reasons: refusing.length > 0 ? refusing : reasons };
  return headlineOf(report, context)
    .reason.replace(/^no /, "No ")
    .replace(/^a new /, "A new ");
}

export const twinHeadline = (revision: number): string => `The same change was applied as revision ${revision}.`;
