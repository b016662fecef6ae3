// A stored change is read by a person who did not write it, and cannot mend it. So its page leaves out what only helps
// an author, and leads with all that is gained.

import type { Report } from "../../../schema/reports.js";
import { show } from "../../../util/text.js";
import type { BundleResult, ProposalContext, ReportContext } from "../../results.js";
import { atAGlance, groupsOf, groupText } from "../gains.js";
import { isNearMiss, MOST_NAMED } from "../headline.js";
import { startText } from "../overview.js";
import { withoutOperations } from "../phrases.js";
import { AS_TEXT, foldedList, html, lines, type Markup } from "./markup.js";

export const isForReviewer = (context: ReportContext | undefined): boolean =>
  context !== undefined && context.kind !== "dry_run";

const bare = <Each extends { hint: string | null }>(list: readonly Each[]): Each[] =>
  list.map((each) => ({ ...each, hint: null, op_index: null }));

function withoutAdvice(report: Report): Report {
  const { apply_errors, bundle_validation: validation, capability_delta: delta, notices } = report;
  // "Did you mean approval?" tells a reviewer that what looks like a gate is none.
  const warnings = validation.warnings.flatMap((each) => (isNearMiss(each) ? each : bare([each])));
  const { widening, allowed, waived, narrowing } = delta;
  return {
    ...report,
    apply_errors: bare(apply_errors),
    bundle_validation: { ...validation, errors: bare(validation.errors), warnings },
    capability_delta: {
      ...delta,
      widening: bare(widening),
      allowed: bare(allowed),
      waived: bare(waived),
      narrowing: bare(narrowing),
    },
    notices: bare(notices),
    repair: null,
  };
}

/** One sentence cannot tell its reasons, and the headline is not about something else, such as a conflict. */
const needsGlance = ({ reasons, status }: ProposalContext) =>
  (groupsOf(reasons).length > 1 || reasons.length > MOST_NAMED) &&
  ["pending", "applied", "rejected", "withdrawn"].includes(status);

/** Above the glance it is kept short, so that both fit on a phone. */
function headlineOf(proposal: ProposalContext, report: Report | undefined): string {
  const [gravest] = groupsOf(proposal.reasons);
  if (!gravest || !report || !needsGlance(proposal)) return withoutOperations(proposal.headline);
  if (proposal.revision !== null) return groupText(gravest, MOST_NAMED);
  const { overview } = report.capability_delta;
  return `A new workflow ${overview ? startText(overview) : "asks for all that is listed here."}`;
}

export function forReviewer(bundle: BundleResult): BundleResult {
  const { review, context } = bundle;
  if (!isForReviewer(context)) return bundle;
  const shown = { ...bundle, review: review && { ...review, report: withoutAdvice(review.report) } };
  if (context?.kind !== "proposal") return shown;
  const proposal = { ...context, reasons: bare(context.reasons) };
  return { ...shown, context: { ...proposal, headline: headlineOf(proposal, review?.report) } };
}

function whyHeld({ reasons, revision }: ProposalContext): string {
  if (revision === null) return "It waits for a person because it starts a workflow.";
  if (reasons.length === 0) {
    return "Nothing is newly possible. It waits because a reviewer proposed it, or because it was held before.";
  }
  if (reasons.every(({ kind }) => kind === "held_by_policy")) return "It waits because the operator wants it seen.";
  const widens = reasons.some(({ risky, kind }) => !risky && kind !== "held_by_policy");
  return `It waits for a person because it ${widens ? "can do more than before" : "carries a risk"}.`;
}

function statusText(proposal: ProposalContext): string {
  const by = show(proposal.decision?.by);
  switch (proposal.status) {
    case "pending":
      return whyHeld(proposal);
    case "applied":
      return proposal.decision ? `Approved by ${by}.` : "It needed no person, so it was applied at once.";
    case "rejected":
      return `Rejected by ${by}. Nothing was changed.`;
    case "withdrawn":
      return `Withdrawn by ${by}. Nothing was changed.`;
    case "refused":
      return "No person can approve it as it is. Its author can mend it and propose again.";
    case "conflict":
      return "The workflow moved on first. Its author can propose again, from the current revision.";
    case "unchanged":
      return "There is nothing to decide.";
  }
}

/** Why a proposal has its status, and all that it gains. */
export function standing(proposal: ProposalContext): Markup {
  const reason = proposal.decision?.reason;
  const rows = needsGlance(proposal) ? atAGlance(proposal.reasons) : [];
  const glance = rows.map(([title, text]) => html`<div><dt>${title}</dt><dd>${text}</dd></div>`);
  return html`<p class="standing">${statusText(proposal)}</p>${reason && html`<blockquote class="ruling">${lines(reason)}</blockquote>`}
${rows.length > 0 && html`<dl class="glance">${glance}</dl>`}`;
}

/** What to know before approving. The review app moves it to beside its button. */
export function onApproval({ status, decision, takenIn = [] }: ProposalContext, afterApproval?: string): Markup | "" {
  const needsApproval = status === "pending" || (status === "applied" && decision !== null);
  if (!needsApproval || (takenIn.length === 0 && !afterApproval)) return "";
  const title = html`<p><strong>Approving also takes in what no person has approved yet:</strong></p>`;
  const list = takenIn.length > 0 && [title, foldedList(takenIn, { ...AS_TEXT, className: "taken-in" })];
  return html`<div class="on-approval">${list}${afterApproval && html`<p>${afterApproval}</p>`}</div>`;
}
