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
import type { Patterns } from "../graph/patterns.js";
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

/** Each way in which the later config lets more through, in words. With none, it is at least as strict. */
export const looseningsOf = (was: OperatorsRules, is: OperatorsRules): string[] => [
  ...looserWaivers(was.config, is.config),
  ...told(newReviewers(was.config, is.config), (names) => `adds ${listed("reviewer", names)}`),
  ...looserLabels(was.config, is.config),
  ...fewerRejections(was.config, is.config),
  ...fewerBundles(was.patterns, is.patterns),
  ...looserCeiling(was, is),
];

export const looseningSentence = (loosenings: readonly string[]): string =>
  `This change loosens the config: it ${loosenings.join("; it ")}.`;

const told = (names: string[], phrase: (names: string[]) => string) =>
  names.length > 0 ? [phrase([...new Set(names)])] : [];
const listed = (noun: string, names: string[]) => `the ${noun}${names.length === 1 ? "" : "s"} ${showAll(names)}`;

/** A risk rejects without `fail_on`, so dropping one from it loosens only if it is then allowed. */
function fewerRejections(was: Config, is: Config) {
  const rejects = ({ allow, fail_on: failOn = [] }: Config, kind: FindingKind, risky: boolean) =>
    noticeRejects({ kind, risky }, { allow, failOn });
  const freedRisks = (is.allow ?? []).filter((kind) => rejects(was, kind, true) && !rejects(is, kind, true));
  const isAlwaysRisky = (kind: FailOn) => isOneOf(RISK_KINDS, kind) && kind !== "unguarded_node";
  const dropped = (was.fail_on ?? []).filter((kind) => !is.fail_on?.includes(kind));
  const freed = dropped.filter((kind) => kind !== "risky" && !isAlwaysRisky(kind));
  return [
    ...told(freedRisks, (names) => `allows ${listed("risk", names)}`),
    ...told(freed, (names) => `drops ${showAll(names)} from fail_on`),
  ];
}

function looserWaivers(was: Config, { waivers = [] }: Config) {
  const earlier = groupBy(was.waivers ?? [], ({ fingerprint }) => fingerprint);
  const outlasts = ({ expires }: Waiver, old: Waiver) =>
    old.expires !== undefined && (expires === undefined || expires > old.expires);
  const extended = waivers.filter((waiver) => earlier.get(waiver.fingerprint)?.every((old) => outlasts(waiver, old)));
  const added = waivers.filter(({ fingerprint }) => !earlier.has(fingerprint));
  const fingerprints = (some: Waiver[]) => some.map(({ fingerprint }) => fingerprint);
  return [
    ...told(fingerprints(added), ({ length }) => `adds ${plural(length, "waiver")}`),
    ...told(fingerprints(extended), ({ length }) => `makes ${plural(length, "waiver")} last longer`),
  ];
}

/** Another key under an old name is a new reviewer too. */
function newReviewers(was: Config, { reviewers = {} }: Config): string[] {
  return Object.entries(reviewers).flatMap(([name, key]) => (member(was.reviewers, name) === key ? [] : name));
}

function looserLabels(was: Config, is: Config) {
  const earlier = ToolLabels.of(was);
  const later = ToolLabels.of(is);
  const beyond = (these: Patterns, others: Patterns) => these.all.filter((tool) => !others.covers(tool));
  const unprotected = Object.entries(was.protect ?? {}).flatMap(([bundle, steps]) =>
    steps.filter((step) => !later.protectedIn(bundle).includes(step)),
  );
  return [
    ...told(beyond(later.routine, earlier.routine), (names) => `adds ${listed("routine tool", names)}`),
    ...told(beyond(earlier.private, later.private), (names) => `no longer marks ${showAll(names)} as private`),
    ...told(beyond(earlier.outward, later.outward), (names) => `no longer marks ${showAll(names)} as outward`),
    ...told(unprotected, (names) => `no longer protects ${listed("step", names)}`),
  ];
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
  const dropped = inclusions.filter((entry) => !isIn(is, entry));
  const excluded = is.filter((entry) => isExclusion(entry) && !isIn(was, entry));
  const overtaken = inclusions.filter((entry) => isIn(is, entry) && isOvertaken(entry));
  return [
    ...told(dropped.map(textOf), (names) => `drops ${listed("pattern", names)}`),
    ...told(excluded.map(textOf), (names) => `adds ${listed("exclusion", names)}`),
    ...told(overtaken.map(textOf), (names) => `may read files of ${listed("pattern", names)} as another runtime's`),
  ];
}

/** A ceiling bounds what it sets, and may allow what it names. So both a longer list and no list can be looser. */
function looserCeiling(was: OperatorsRules, is: OperatorsRules): string[] {
  const earlier = ceilingScopeOf(was.ceiling ?? {});
  const later = ceilingScopeOf(is.ceiling ?? {});
  const named = PERMISSION_KINDS.flatMap((kind) => permissionsOf(later, kind));
  const wasAllowed = (permission: Permission) => was.config.allow_within_ceiling && spellsOut(earlier, permission);
  const wasBeyond = (permission: Permission) => hasLimit(earlier, permission.kind) && !spellsOut(earlier, permission);
  const allows = is.config.allow_within_ceiling;
  const permissions = named.filter((permission) => (allows ? !wasAllowed(permission) : wasBeyond(permission)));
  const kinds = PERMISSION_KINDS.filter((kind) => hasLimit(earlier, kind) && !hasLimit(later, kind));
  const names = permissions.map((permission) => String(permissionValue(permission)));
  return [
    ...told(names, () => `${allows ? "lets the ceiling allow" : "raises the ceiling to cover"} ${showAll(names)}`),
    ...told(kinds, () => `lifts the ceiling's bound on ${showAll(kinds.map((kind) => FIELD_OF[kind]))}`),
  ];
}
