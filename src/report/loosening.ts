// Whether an edit of the operator's config lets more through, and that in words.

import {
  ceilingScopeOf,
  FIELD_OF,
  hasLimit,
  PERMISSION_KINDS,
  type Permission,
  permissionsOf,
  permissionValue,
  spellsOut,
} from "../formats/permissions.js";
import { noticeRejects, ToolLabels } from "../formats/settings.js";
import type { Config, PatternEntry, Waiver } from "../schema/config.js";
import { type FailOn, type FindingKind, RISK_KINDS } from "../schema/kinds.js";
import { isOneOf } from "../schema/orders.js";
import type { Ceiling } from "../schema/policies.js";
import { groupBy } from "../util/collections.js";
import { plural, showAll } from "../util/text.js";
import { member } from "../util/values.js";

/** A config with the ceiling that it names, and its patterns with the default written out. */
interface OperatorsRules {
  config: Config;
  ceiling?: Ceiling;
  patterns: readonly PatternEntry[];
}

/** One way in which a config lets more through than another, with all that it concerns. */
export type Loosening =
  | { rule: ListLoosening; names: string[] }
  | { rule: "ceiling_allows" | "bound_raised"; permissions: Permission[] }
  | { rule: "bound_lifted"; kinds: Permission["kind"][] }
  | { rule: "last_reviewer_dropped" | "unreadable_ceiling_replaced" };

type ListLoosening =
  | "waiver_added"
  | "waiver_extended"
  | "reviewer_added"
  | "routine_added"
  | "private_dropped"
  | "outward_dropped"
  | "protection_dropped"
  | "risk_allowed"
  | "fail_on_dropped"
  | "pattern_dropped"
  | "exclusion_added"
  | "pattern_overtaken";

/** With none, the later config passes no change that the earlier one rejects. */
export function looseningsOf(was: OperatorsRules, is: OperatorsRules): Loosening[] {
  const lists: Record<ListLoosening, string[]> = {
    ...looserWaivers(was.config, is.config),
    reviewer_added: newReviewers(was.config, is.config),
    ...looserLabels(was.config, is.config),
    ...fewerRejections(was.config, is.config),
    ...fewerBundles(was.patterns, is.patterns),
  };
  const ofLists = Object.entries(lists).flatMap(([rule, names]) =>
    names.length > 0 ? { rule: rule as ListLoosening, names: [...new Set(names)] } : [],
  );
  return [...ofLists, ...looserCeiling(was, is)];
}

/** A risk rejects without `fail_on`, so dropping one from it loosens only if it is then allowed. */
function fewerRejections(was: Config, is: Config) {
  const rejects = ({ allow, fail_on: failOn = [] }: Config, kind: FindingKind, risky: boolean) =>
    noticeRejects({ kind, risky }, { allow, failOn });
  const freedRisks = (is.allow ?? []).filter((kind) => rejects(was, kind, true) && !rejects(is, kind, true));
  const isAlwaysRisky = (kind: FailOn) => isOneOf(RISK_KINDS, kind) && kind !== "unguarded_node";
  const dropped = (was.fail_on ?? []).filter((kind) => !is.fail_on?.includes(kind));
  return {
    risk_allowed: freedRisks,
    fail_on_dropped: dropped.filter((kind) => kind !== "risky" && !isAlwaysRisky(kind)),
  };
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

function looserLabels(was: Config, is: Config) {
  const earlier = ToolLabels.of(was);
  const later = ToolLabels.of(is);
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

/** A ceiling bounds what it sets, and may allow what it names. So both a longer list and no list can be looser. */
function looserCeiling(was: OperatorsRules, is: OperatorsRules): Loosening[] {
  const earlier = ceilingScopeOf(was.ceiling ?? {});
  const later = ceilingScopeOf(is.ceiling ?? {});
  const named = PERMISSION_KINDS.flatMap((kind) => permissionsOf(later, kind));
  const wasAllowed = (permission: Permission) => was.config.allow_within_ceiling && spellsOut(earlier, permission);
  const wasBeyond = (permission: Permission) => hasLimit(earlier, permission.kind) && !spellsOut(earlier, permission);
  const allows = is.config.allow_within_ceiling;
  const permissions = named.filter((permission) => (allows ? !wasAllowed(permission) : wasBeyond(permission)));
  const kinds = PERMISSION_KINDS.filter((kind) => hasLimit(earlier, kind) && !hasLimit(later, kind));
  const loosenings: Loosening[] = [];
  if (permissions.length > 0) loosenings.push({ rule: allows ? "ceiling_allows" : "bound_raised", permissions });
  if (kinds.length > 0) loosenings.push({ rule: "bound_lifted", kinds });
  return loosenings;
}

const listed = (noun: string, names: string[]) => `the ${noun}${names.length === 1 ? "" : "s"} ${showAll(names)}`;

const showPermissions = (permissions: Permission[]) =>
  showAll(permissions.map((permission) => String(permissionValue(permission))));

const PHRASES: Record<ListLoosening, (names: string[]) => string> = {
  waiver_added: ({ length }) => `adds ${plural(length, "waiver")}`,
  waiver_extended: ({ length }) => `makes ${plural(length, "waiver")} last longer`,
  reviewer_added: (names) => `adds ${listed("reviewer", names)}`,
  routine_added: (names) => `adds ${listed("routine tool", names)}`,
  private_dropped: (names) => `no longer marks ${showAll(names)} as private`,
  outward_dropped: (names) => `no longer marks ${showAll(names)} as outward`,
  protection_dropped: (names) => `no longer protects ${listed("step", names)}`,
  risk_allowed: (names) => `allows ${listed("risk", names)}`,
  fail_on_dropped: (names) => `drops ${showAll(names)} from fail_on`,
  pattern_dropped: (names) => `drops ${listed("pattern", names)}`,
  exclusion_added: (names) => `adds ${listed("exclusion", names)}`,
  pattern_overtaken: (names) => `may read files of ${listed("pattern", names)} as another runtime's`,
};

function phraseOf(loosening: Loosening): string {
  switch (loosening.rule) {
    case "ceiling_allows":
      return `lets the ceiling allow ${showPermissions(loosening.permissions)}`;
    case "bound_raised":
      return `raises the ceiling to cover ${showPermissions(loosening.permissions)}`;
    case "bound_lifted":
      return `lifts the ceiling's bound on ${showAll(loosening.kinds.map((kind) => FIELD_OF[kind]))}`;
    case "last_reviewer_dropped":
      return "leaves no reviewer, so that later edits of it need no approval";
    case "unreadable_ceiling_replaced":
      return "replaces a ceiling that cannot be read, and may have been tighter";
    default:
      return PHRASES[loosening.rule](loosening.names);
  }
}

export const looseningSentence = (loosenings: readonly Loosening[]): string =>
  `This change loosens the config: it ${loosenings.map(phraseOf).join("; it ")}.`;
