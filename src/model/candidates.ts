import { spend } from "../support/budget.js";
import { groupBy, lazy } from "../support/collections.js";
import { COST } from "../support/costs.js";
import { memoized } from "../support/memo.js";
import { meaningOf, type RuleAction, type RuleMeaning } from "./approval-rules.js";
import { EVERY_CALL, type Matcher, matcherCovers, matcherKey, readMatchers } from "./matcher.js";
import { Patterns } from "./patterns.js";
import type { Terms } from "./terms.js";

/** One thing that may decide a call: a rule, for one of its tool patterns, or a setting that asks as a rule does. */
export interface Candidate extends Omit<RuleMeaning, "matchers"> {
  matcher: Matcher;
  /** Its place in the order in which Harn collects them. */
  place: number;
  origin: CandidateOrigin;
}

/** Where a candidate is written in `approval_policy`. */
export interface CandidateOrigin {
  field: "rules" | "require_approval" | "repeat_limit";
  value: unknown;
}

const STRENGTHS: Record<RuleAction, Record<Candidate["source"], number>> = {
  deny: { policy: 6, user: 5, mode: 2 },
  ask: { policy: 4, user: 4, mode: 1 },
  allow: { policy: 0, user: 3, mode: 0 },
};

export const strengthOf = ({ action, source }: Pick<Candidate, "action" | "source">): number =>
  STRENGTHS[action][source];

/** Where both match, the stronger wins, and on a tie the earlier. */
export const winsOver = (one: Candidate, other: Candidate): boolean =>
  (strengthOf(one) - strengthOf(other) || other.place - one.place) > 0;

export const winnerOf = (candidates: Candidate[]): Candidate | undefined =>
  candidates.reduce<Candidate | undefined>((best, each) => (best && !winsOver(each, best) ? best : each), undefined);

/** The candidates of one set of terms, by tool, so that a question does not read all of them. */
export class Candidates {
  static readonly of = memoized((terms: Terms) => new Candidates(terms));

  readonly all: Candidate[] = [];
  readonly #byTool: Map<string, Candidate[]>;
  readonly #tools: Patterns;
  readonly #byMatcher = lazy(() => groupBy(this.all, ({ matcher }) => matcherKey(matcher)));

  private constructor({ requireApproval, rules, unranked }: Terms) {
    const plainAsk = (matchers: Matcher[]): RuleMeaning => ({
      action: "ask",
      source: "policy",
      approvers: undefined,
      matchers,
    });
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

  /** Those that surely match all that a matcher may. What `repeat_limit` does is a setting, so it stands in for no rule. */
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
