// `approval_policy.rules` lets no call through more easily. Rules are ranked by what they match, so respelling or
// rewording one changes nothing.

import { Patterns } from "../../../../graph/patterns.js";
import { groupBy, lazy, remember, sortedUnique } from "../../../../util/collections.js";
import { hashOf } from "../../../../util/json/print.js";
import { COST, memoized, spend } from "../../../../util/limits.js";
import { show } from "../../../../util/text.js";
import { FROZEN } from "../../fingerprints.js";
import {
  type ApprovalRule,
  EVERY_CALL,
  type Matcher,
  matcherCovers,
  matcherKey,
  meaningOf,
  type RuleAction,
  type RuleMeaning,
  readMatchers,
} from "../../model/approval-rules.js";
import { type EffectivePolicy, rulesOnlyIn } from "../../model/effective-policy.js";
import { PUT_BACK, type Rules, unrankedChange } from "../rule.js";

export type ApprovalRuleGain =
  | { rule: "restricting_rule_dropped"; dropped: ApprovalRule; replacements: ApprovalRule[] }
  | { rule: "allowing_rule_added"; added: ApprovalRule }
  | { rule: "unknown_rule_dropped"; dropped: ApprovalRule }
  | { rule: "unknown_rule_added"; added: ApprovalRule }
  | { rule: "ask_outranks_denial"; ask: CandidateOrigin; outranked: unknown }
  | { rule: "ask_outranks_reviewers"; ask: CandidateOrigin; outranked: unknown };

/** One thing that may decide a call: a rule, for one of its tool patterns, or a setting that asks as a rule does. */
interface Candidate extends Omit<RuleMeaning, "matchers"> {
  matcher: Matcher;
  /** Its place in the order in which Harn collects them. */
  place: number;
  origin: CandidateOrigin;
}

/** Where a candidate is written in `approval_policy`. */
interface CandidateOrigin {
  field: "rules" | "require_approval" | "repeat_limit";
  value: unknown;
}

const STRENGTHS: Record<RuleAction, Record<Candidate["source"], number>> = {
  deny: { policy: 6, user: 5, mode: 2 },
  ask: { policy: 4, user: 4, mode: 1 },
  allow: { policy: 0, user: 3, mode: 0 },
};

const strengthOf = ({ action, source }: Pick<Candidate, "action" | "source">): number => STRENGTHS[action][source];

/** Where both match, the stronger wins, and on a tie the earlier. */
const winsOver = (one: Candidate, other: Candidate): boolean =>
  (strengthOf(one) - strengthOf(other) || other.place - one.place) > 0;

const winnerOf = (candidates: Candidate[]): Candidate | undefined =>
  candidates.reduce<Candidate | undefined>((best, each) => (best && !winsOver(each, best) ? best : each), undefined);

/** The candidates of one policy, by tool, so that a question does not read all of them. */
class Candidates {
  static readonly of = memoized((policy: EffectivePolicy) => new Candidates(policy));

  readonly all: Candidate[] = [];
  readonly #byTool: Map<string, Candidate[]>;
  readonly #tools: Patterns;
  readonly #byMatcher = lazy(() => groupBy(this.all, ({ matcher }) => matcherKey(matcher)));

  private constructor({ requireApproval, rules, unranked }: EffectivePolicy) {
    function plainAsk(matchers: Matcher[]): RuleMeaning {
      return { action: "ask", source: "policy", approvers: undefined, matchers };
    }
    for (const value of requireApproval.all) {
      this.#add(plainAsk(readMatchers(value, false)), { field: "require_approval", value });
    }
    for (const rule of rules) this.#add(meaningOf(rule), { field: "rules", value: rule.value });
    const repeatLimit = unranked.get("approval_policy.repeat_limit");
    if (repeatLimit !== undefined) {
      const value = Number(repeatLimit);
      this.#add(plainAsk([{ ...EVERY_CALL, leastRepeats: value }]), { field: "repeat_limit", value });
    }
    spend(this.all.length * COST.gain);
    this.#byTool = groupBy(this.all, ({ matcher }) => matcher.tool ?? "*");
    this.#tools = new Patterns([...this.#byTool.keys()]);
  }

  #add(meaning: RuleMeaning | undefined, origin: CandidateOrigin): void {
    if (!meaning) return;
    const { action, source, approvers, matchers } = meaning;
    const place = this.all.length;
    for (const matcher of matchers) this.all.push({ action, source, approvers, matcher, place, origin });
  }

  /** Those that surely match all that a matcher may. `repeat_limit` is a setting, and stands in for no rule. */
  covering(matcher: Matcher, field: CandidateOrigin["field"] = "rules"): Candidate[] {
    return this.#under(this.#tools.covering(matcher.tool ?? "*"))
      .filter(({ origin }) => origin.field !== "repeat_limit" || field === "repeat_limit")
      .filter((candidate) => matcherCovers(candidate.matcher, matcher));
  }

  /** Whether one of those passes `test`. Most changes only respell a rule, so the equal ones are tried first. */
  someCovering(matcher: Matcher, test: (candidate: Candidate) => boolean): boolean {
    const equals = this.#byMatcher().get(matcherKey(matcher)) ?? [];
    spend(COST.gain + equals.length);
    return (
      equals.some((each) => each.origin.field !== "repeat_limit" && test(each)) || this.covering(matcher).some(test)
    );
  }

  /** Two matchers may overlap unless their tool patterns plainly cannot. */
  overlapping({ tool = "*" }: Matcher): Candidate[] {
    return this.#under(this.#tools.overlapping(tool));
  }

  #under(tools: string[]): Candidate[] {
    const candidates = tools.flatMap((tool) => this.#byTool.get(tool) ?? []);
    spend(candidates.length * COST.match);
    return candidates;
  }
}

// Approval rules are ranked by what they match, so respelling or rewording one changes nothing.

/** A deny or an ask is gone, and nothing as strict takes its place; or a rule that Harn cannot read is gone. */
export function droppedRules(before: EffectivePolicy, after: EffectivePolicy): ApprovalRuleGain[] {
  const replacements = lazy(() => rulesOnlyIn(after, before));
  return rulesOnlyIn(before, after).flatMap((dropped): ApprovalRuleGain[] => {
    const meaning = meaningOf(dropped);
    if (!meaning) return [{ rule: "unknown_rule_dropped", dropped }];
    const suffices = (replacement: Candidate) =>
      takesThePlaceOf(replacement, meaning) || deniesInPlaceOf(replacement, meaning);
    const isKept = meaning.action === "allow" || meaning.matchers.every((each) => isCoveredIn(after, each, suffices));
    return isKept ? [] : [{ rule: "restricting_rule_dropped", dropped, replacements: replacements() }];
  });
}

type Stance = Omit<RuleMeaning, "matchers">;

/** `auto_deny` covers it, or a candidate does that `suffices`. */
function isCoveredIn(policy: EffectivePolicy, matcher: Matcher, suffices: (other: Candidate) => boolean): boolean {
  const isDenied = matcher.unknown === undefined && policy.autoDeny.covers(matcher.tool ?? "*");
  return isDenied || Candidates.of(policy).someCovering(matcher, suffices);
}

/** It does the same, at least as strongly, and with the same reviewers and grant options. */
const takesThePlaceOf = (replacement: Candidate, earlier: Stance) =>
  replacement.action === earlier.action &&
  strengthOf(replacement) >= strengthOf(earlier) &&
  replacement.approvers === earlier.approvers;

/** It is a policy or user deny, which no ask outranks, and is at least as strong. */
const deniesInPlaceOf = (replacement: Candidate, earlier: Stance) =>
  replacement.action === "deny" && replacement.source !== "mode" && strengthOf(replacement) >= strengthOf(earlier);

/** An allow is new, and no earlier allow of its source covers it; or a rule that Harn cannot read is new. */
export function addedRules(before: EffectivePolicy, after: EffectivePolicy): ApprovalRuleGain[] {
  return rulesOnlyIn(after, before).flatMap((added): ApprovalRuleGain[] => {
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

/**
 * A new ask looks like tightening, but only the strongest rule decides a call. So an ask can turn a weak denial into a
 * question, or take a question away from the reviewers that another ask names.
 */
export function outrankingAsks(before: EffectivePolicy, after: EffectivePolicy): ApprovalRuleGain[] {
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
    .filter((old) => !isCoveredIn(after, old.matcher, (replacement) => deniesInPlaceOf(replacement, old)))
    .flatMap((old) => (isAsk(old) ? asksOverReviewers(old, after, precedentOf) : asksOverDenial(old, before, after)));
}

const isAsk = ({ action }: Candidate) => action === "ask";
const isModeDeny = ({ action, source }: Candidate) => action === "deny" && source === "mode";

/** A policy or user ask is new, or a `repeat_limit` is set or lowered, and it may overlap an earlier `mode` deny. */
function asksOverDenial(denial: Candidate, before: EffectivePolicy, after: EffectivePolicy): ApprovalRuleGain[] {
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
  after: EffectivePolicy,
  precedentOf: (ask: Candidate) => Candidate | undefined,
): ApprovalRuleGain[] {
  const current = Candidates.of(after);
  const replacement = winnerOf(current.covering(named.matcher).filter((each) => takesThePlaceOf(each, named)));
  if (!replacement) return [];
  const wonBefore = (ask: Candidate) => {
    const precedent = precedentOf(ask);
    return precedent !== undefined && winsOver(precedent, named);
  };
  return current
    .overlapping(named.matcher)
    .filter((ask) => isAsk(ask) && ask.approvers !== named.approvers && winsOver(ask, replacement) && !wonBefore(ask))
    .map(({ origin }) => ({ rule: "ask_outranks_reviewers", ask: origin, outranked: named.origin.value }));
}

/** Many dropped rules share one list of replacements. */
const hashOfRules = memoized((rules: ApprovalRule[]) => hashOf(sortedUnique(rules.map(({ text }) => text))));

const nameOf = ({ field, value }: CandidateOrigin) => `${field === "rules" ? "the rule" : field} ${show(value)}`;

export const APPROVAL_RULE_RULES: Rules<ApprovalRuleGain> = {
  restricting_rule_dropped: {
    kind: "approval_policy",
    field: ["approval_policy", "rules"],
    isOmission: true,
    explain: (gain) => ({
      sentence: { can: `make calls without the rule ${show(gain.dropped.value)}` },
      hint: PUT_BACK,
      // Dropping a rule outright is more than replacing it.
      identity: ["gone", gain.dropped.text, hashOfRules(gain.replacements)],
      witness: { calls: [{}] },
      from: gain.dropped.value,
    }),
  },
  allowing_rule_added: {
    kind: "approval_policy",
    field: ["approval_policy", "rules"],
    explain: (gain) => ({
      sentence: { can: `make calls under the rule ${show(gain.added.value)}` },
      identity: ["added", gain.added.text],
      to: gain.added.value,
    }),
  },
  unknown_rule_dropped: {
    kind: "unranked",
    field: ["approval_policy", "rules"],
    explain: (gain) => ({
      ...unrankedChange("an approval rule", { from: gain.dropped.text, to: undefined }),
      identity: ["gone", gain.dropped.text],
    }),
  },
  unknown_rule_added: {
    kind: "unranked",
    field: ["approval_policy", "rules"],
    explain: (gain) => ({
      ...unrankedChange("an approval rule", { from: undefined, to: gain.added.text }),
      identity: [FROZEN.anApprovalRule, gain.added.text],
    }),
  },
  ask_outranks_denial: {
    kind: "approval_policy",
    field: ({ ask }) => ["approval_policy", ask.field],
    explain: (gain) => ({
      sentence: { can: `ask for calls that ${show(gain.outranked)} denied, since ${nameOf(gain.ask)} outranks it` },
      hint: "An ask outranks a deny whose source is mode. Ask only about other tools, or make that deny's source policy.",
      identity: ["outranks", gain.ask, gain.outranked],
      to: gain.ask.value,
    }),
  },
  ask_outranks_reviewers: {
    kind: "approval_policy",
    field: ({ ask }) => ["approval_policy", ask.field],
    explain: (gain) => ({
      sentence: { can: `get round the reviewers of ${show(gain.outranked)}, since ${nameOf(gain.ask)} wins over it` },
      hint: "Only the winning ask's reviewers and grant options reach the host. Name the same, or add the ask as a later rule.",
      identity: ["outranks", gain.ask, gain.outranked],
      to: gain.ask.value,
    }),
  },
};
