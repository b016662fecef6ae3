import type { ProposalStatus } from "../schema/orders.js";
import type { Reason } from "../schema/proposals.js";
import type { Report } from "../schema/report.js";
import { headlineOf } from "./headline.js";
import { errorsOf, findingText } from "./phrases.js";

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
  const first = reasons.find(({ waivable }) => !waivable) ?? reasons[0];
  if (!first || errorsOf(report).length > 0) return headlineOf(report).reason.replace(/^no /, "No ");
  return reasons.length > 1 ? `${findingText(first)} And ${reasons.length - 1} more.` : findingText(first);
}
