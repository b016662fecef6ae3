import { meaningOf, type RuleMeaning } from "../../model/approval-rules.js";
import { type Candidate, Candidates, strengthOf } from "../../model/candidates.js";
import { rulesOnlyIn } from "../../model/differences.js";
import type { Matcher } from "../../model/matcher.js";
import type { Terms } from "../../model/terms.js";
import { lazy } from "../../support/collections.js";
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
export function isCoveredIn(terms: Terms, matcher: Matcher, suffices: (heir: Candidate) => boolean): boolean {
  const isDenied = matcher.unknown === undefined && terms.autoDeny.covers(matcher.tool ?? "*");
  return isDenied || Candidates.of(terms).someCovering(matcher, suffices);
}

/** It does the same, at least as strongly, and with the same reviewers and grant options. */
export const takesThePlaceOf = (heir: Candidate, earlier: Stance) =>
  heir.action === earlier.action && strengthOf(heir) >= strengthOf(earlier) && heir.approvers === earlier.approvers;

/** It is a policy or user deny, which no ask outranks, and is at least as strong. */
export const deniesInPlaceOf = (heir: Candidate, earlier: Stance) =>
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
