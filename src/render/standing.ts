import type { ProposalOccasion } from "../report/results.js";
import { plural, show } from "../support/words.js";

function whyHeld({ reasons, revision }: ProposalOccasion): string {
  if (revision === null) return "It waits for a person because it starts a workflow, so all that it may do is new.";
  if (reasons.length === 0) {
    return "Nothing is newly possible. It waits because a reviewer proposed it, or because it was held before.";
  }
  const risks = reasons.filter(({ risky }) => risky).length;
  const widenings = reasons.length - risks;
  const counts = [widenings > 0 && plural(widenings, "widening"), risks > 0 && plural(risks, "risk")];
  return `It waits for a person because of ${counts.filter(Boolean).join(" and ")}.`;
}

/** Why a proposal has its status. */
export function standingText(proposal: ProposalOccasion): string {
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
