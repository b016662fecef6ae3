import { Marks } from "../model/marks.js";
import { ASK_KINDS, type Ask, asksOf, ceilingScopeOf, hasLimit, spellsOut } from "../model/scope.js";
import type { Config, PatternEntry, Waiver } from "../schema/config.js";
import type { Ceiling } from "../schema/policies.js";
import { groupBy } from "../support/collections.js";
import { member } from "../support/values.js";

/** A config with the ceiling that it names, and its patterns with the default written out. */
export interface OperatorsRules {
  config: Config;
  ceiling?: Ceiling;
  patterns: readonly PatternEntry[];
}

/** One way in which a config lets more through than another, with all that it concerns. */
export type Loosening =
  | { rule: ListLoosening; names: string[] }
  | { rule: "ceiling_allows"; asks: Ask[] }
  | { rule: "bound_lifted"; kinds: Ask["kind"][] };

export type ListLoosening =
  | "waiver_added"
  | "waiver_extended"
  | "reviewer_added"
  | "routine_added"
  | "private_dropped"
  | "outward_dropped"
  | "protection_dropped"
  | "fail_on_dropped"
  | "pattern_dropped"
  | "exclusion_added"
  | "pattern_overtaken";

/** With none, the later config passes no change that the earlier one rejects. */
export function looseningsOf(was: OperatorsRules, is: OperatorsRules): Loosening[] {
  const lists: Record<ListLoosening, string[]> = {
    ...looserWaivers(was.config, is.config),
    reviewer_added: newReviewers(was.config, is.config),
    ...looserMarks(was.config, is.config),
    fail_on_dropped: (was.config.fail_on ?? []).filter((kind) => !is.config.fail_on?.includes(kind)),
    ...fewerBundles(was.patterns, is.patterns),
  };
  const ofLists = Object.entries(lists).flatMap(([rule, names]) =>
    names.length > 0 ? { rule: rule as ListLoosening, names: [...new Set(names)] } : [],
  );
  return [...ofLists, ...looserCeiling(was.ceiling, is.ceiling)];
}

function looserWaivers(was: Config, { waivers = [] }: Config) {
  const earlier = groupBy(was.waivers ?? [], ({ fingerprint }) => fingerprint);
  const outlasts = ({ expires }: Waiver, old: Waiver) =>
    old.expires !== undefined && (expires === undefined || expires > old.expires);
  const extended = waivers.filter((waiver) => earlier.get(waiver.fingerprint)?.every((old) => outlasts(waiver, old)));
  return {
    waiver_added: waivers.map(({ fingerprint }) => fingerprint).filter((fingerprint) => !earlier.has(fingerprint)),
    waiver_extended: extended.map(({ fingerprint }) => fingerprint),
  };
}

/** Another key under an old name is a new reviewer too. */
function newReviewers(was: Config, { reviewers = {} }: Config): string[] {
  return Object.entries(reviewers).flatMap(([name, key]) => (member(was.reviewers, name) === key ? [] : name));
}

function looserMarks(was: Config, is: Config) {
  const earlier = Marks.of(was);
  const later = Marks.of(is);
  return {
    routine_added: later.routine.all.filter((tool) => !earlier.routine.covers(tool)),
    private_dropped: earlier.private.all.filter((tool) => !later.private.covers(tool)),
    outward_dropped: earlier.outward.all.filter((tool) => !later.outward.covers(tool)),
    protection_dropped: Object.entries(was.protect ?? {}).flatMap(([bundle, steps]) =>
      steps.filter((step) => !later.protectedIn(bundle).includes(step)),
    ),
  };
}

function fewerBundles(was: readonly PatternEntry[], is: readonly PatternEntry[]) {
  const isExclusion = ({ pattern }: PatternEntry) => pattern.startsWith("!");
  const isIn = (entries: readonly PatternEntry[], { pattern, from }: PatternEntry) =>
    entries.some((entry) => entry.pattern === pattern && entry.from === from);
  const ahead = (entries: readonly PatternEntry[], of: PatternEntry) =>
    entries
      .slice(
        0,
        entries.findIndex((entry) => isIn([entry], of)),
      )
      .filter((entry) => !isExclusion(entry));
  // A file is read as the first pattern that matches it says, and another runtime's reader sees little in it.
  const isOvertaken = (entry: PatternEntry) =>
    ahead(is, entry).some((other) => other.from !== entry.from && !isIn(ahead(was, entry), other));
  const textOf = ({ pattern }: PatternEntry) => pattern;
  const inclusions = was.filter((entry) => !isExclusion(entry));
  return {
    pattern_dropped: inclusions.filter((entry) => !isIn(is, entry)).map(textOf),
    exclusion_added: is.filter((entry) => isExclusion(entry) && !isIn(was, entry)).map(textOf),
    pattern_overtaken: inclusions.filter((entry) => isIn(is, entry) && isOvertaken(entry)).map(textOf),
  };
}

/** A ceiling allows what it names and bounds what it sets, so both a longer list and no list are looser. */
function looserCeiling(was: Ceiling = {}, is: Ceiling = {}): Loosening[] {
  const earlier = ceilingScopeOf(was);
  const later = ceilingScopeOf(is);
  const asks = ASK_KINDS.flatMap((kind) => asksOf(later, kind)).filter((ask) => !spellsOut(earlier, ask));
  const kinds = ASK_KINDS.filter((kind) => hasLimit(earlier, kind) && !hasLimit(later, kind));
  const loosenings: Loosening[] = [];
  if (asks.length > 0) loosenings.push({ rule: "ceiling_allows", asks });
  if (kinds.length > 0) loosenings.push({ rule: "bound_lifted", kinds });
  return loosenings;
}
