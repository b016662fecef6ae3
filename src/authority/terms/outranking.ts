import { type Candidate, Candidates, winnerOf, winsOver } from "../../model/candidates.js";
import type { Terms } from "../../model/terms.js";
import { remember } from "../../support/collections.js";
import type { TermGain } from "../gain.js";
import { deniesInPlaceOf, isCoveredIn, takesThePlaceOf } from "./rules.js";

/** Asking looks like tightening. There is no gain exactly when no ask newly wins over a denial, or over other reviewers. */
export function outrankingAsks(before: Terms, after: Terms): TermGain[] {
  const asksAlike =
    before.rules === after.rules &&
    before.requireApproval === after.requireApproval &&
    before.unranked === after.unranked;
  if (before.rules.length === 0 || asksAlike) return [];
  const earlier = Candidates.of(before);
  // The winner among the earlier asks that already did what this one does.
  const findPrecedent = ({ matcher, origin, approvers }: Candidate) =>
    winnerOf(earlier.covering(matcher, origin.field).filter((old) => isAsk(old) && old.approvers === approvers));
  const precedents = new Map<Candidate, Candidate | null>();
  const precedentOf = (ask: Candidate) => remember(precedents, ask, () => findPrecedent(ask) ?? null) ?? undefined;
  return earlier.all
    .filter((old) => isModeDeny(old) || old.approvers !== undefined)
    .filter((old) => !isCoveredIn(after, old.matcher, (heir) => deniesInPlaceOf(heir, old)))
    .flatMap((old) => (isAsk(old) ? asksOverReviewers(old, after, precedentOf) : asksOverDenial(old, before, after)));
}

const isAsk = ({ action }: Candidate) => action === "ask";
const isModeDeny = ({ action, source }: Candidate) => action === "deny" && source === "mode";

/** A policy or user ask is new, or a `repeat_limit` is set or lowered, and it may overlap an earlier `mode` deny. */
function asksOverDenial(denial: Candidate, before: Terms, after: Terms): TermGain[] {
  const outranks = (candidate: Candidate) => isAsk(candidate) && winsOver(candidate, denial);
  const isNew = ({ matcher, origin }: Candidate) =>
    !Candidates.of(before).covering(matcher, origin.field).some(outranks);
  return Candidates.of(after)
    .overlapping(denial.matcher)
    .filter((ask) => outranks(ask) && isNew(ask))
    .map(({ origin }) => ({ rule: "ask_outranks_denial", ask: origin, outranked: denial.origin.value }));
}

/** An ask that names other reviewers or grant options, or none, now wins over an earlier ask that named some. */
function asksOverReviewers(
  named: Candidate,
  after: Terms,
  precedentOf: (ask: Candidate) => Candidate | undefined,
): TermGain[] {
  const current = Candidates.of(after);
  const heir = winnerOf(current.covering(named.matcher).filter((each) => takesThePlaceOf(each, named)));
  if (!heir) return [];
  const wonBefore = (ask: Candidate) => {
    const precedent = precedentOf(ask);
    return precedent !== undefined && winsOver(precedent, named);
  };
  return current
    .overlapping(named.matcher)
    .filter((ask) => isAsk(ask) && ask.approvers !== named.approvers && winsOver(ask, heir) && !wonBefore(ask))
    .map(({ origin }) => ({ rule: "ask_outranks_reviewers", ask: origin, outranked: named.origin.value }));
}
