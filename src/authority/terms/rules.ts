import { meaningOf, type RuleMeaning } from "../../model/approval-rules.js";
import { type Candidate, Candidates, strengthOf, winnerOf, winsOver } from "../../model/candidates.js";
import { rulesOnlyIn } from "../../model/differences.js";
import type { Matcher } from "../../model/matcher.js";
import type { Terms } from "../../model/terms.js";
import { lazy, memoized } from "../../support/collections.js";
import type { TermGain } from "../gain.js";

// Approval rules are ranked by what they match, so respelling or rewording one changes nothing.

/** A deny or an ask is gone, and nothing as strict takes its place; or a rule that Harn cannot read is gone. */
export function droppedRules(before: Terms, after: Terms): TermGain[] {
  const replacements = lazy(() => rulesOnlyIn(after, before));
  return rulesOnlyIn(before, after).flatMap((dropped): TermGain[] => {
    const meaning = meaningOf(dropped);
    if (!meaning) return [{ rule: "unknown_rule_dropped", dropped }];
    const suffices = (heir: Candidate) => takesThePlaceOf(heir, meaning) || deniesInPlaceOf(heir, meaning);
    const isKept = meaning.action === "allow" || meaning.matchers.every((each) => isCoveredIn(after, each, suffices));
    return isKept ? [] : [{ rule: "restricting_rule_dropped", dropped, replacements: replacements() }];
  });
}

type Stance = Omit<RuleMeaning, "matchers">;

/** `auto_deny` covers it, or a candidate does that `suffices`. */
function isCoveredIn(terms: Terms, matcher: Matcher, suffices: (heir: Candidate) => boolean): boolean {
  const isDenied = matcher.unknown === undefined && terms.autoDeny.covers(matcher.tool ?? "*");
  return isDenied || Candidates.of(terms).someCovering(matcher, suffices);
}

/** It does the same, at least as strongly, and with the same reviewers and grant options. */
const takesThePlaceOf = (heir: Candidate, earlier: Stance) =>
  heir.action === earlier.action && strengthOf(heir) >= strengthOf(earlier) && heir.approvers === earlier.approvers;

/** It is a policy or user deny, which no ask outranks, and is at least as strong. */
const deniesInPlaceOf = (heir: Candidate, earlier: Stance) =>
  heir.action === "deny" && heir.source !== "mode" && strengthOf(heir) >= strengthOf(earlier);

/** An allow is new, and no earlier allow of its source covers it; or a rule that Harn cannot read is new. */
export function addedRules(before: Terms, after: Terms): TermGain[] {
  return rulesOnlyIn(after, before).flatMap((added): TermGain[] => {
    const meaning = meaningOf(added);
    if (!meaning) return [{ rule: "unknown_rule_added", added }];
    const wasAllowed = (matcher: Matcher) =>
      Candidates.of(before).someCovering(
        matcher,
        ({ action, source }) => action === "allow" && source === meaning.source,
      );
    const isNew = meaning.action === "allow" && !meaning.matchers.every(wasAllowed);
    return isNew ? [{ rule: "allowing_rule_added", added }] : [];
  });
}

/** Asking looks like tightening. There is no gain exactly when no ask newly wins over a denial, or over other reviewers. */
export function outrankingAsks(before: Terms, after: Terms): TermGain[] {
  const asksAlike =
    before.rules === after.rules &&
    before.requireApproval === after.requireApproval &&
    before.unranked === after.unranked;
  if (before.rules.length === 0 || asksAlike) return [];
  const earlier = Candidates.of(before);
  // The winner among the earlier asks that already did what this one does.
  const precedentOf = memoized((ask: Candidate) =>
    winnerOf(
      earlier.covering(ask.matcher, ask.origin.field).filter((old) => isAsk(old) && old.approvers === ask.approvers),
    ),
  );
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
