// Whether an edit of the operator's config lets more through, and that in words.

import {
  ceilingScopeOf,
  FIELD_OF,
  hasLimit,
  PERMISSION_KINDS,
  type Permission,
  permissionsOf,
  permissionValue,
  type Scope,
  spellsOut,
} from "../formats/permissions.js";
import {
  DEFAULT_SETTINGS,
  type NamedCeilings,
  noticeRejects,
  operatorsCeilings,
  type Settings,
  ToolLabels,
  withConfig,
} from "../formats/settings.js";
import { settingsOfWorkflow } from "../formats/workflow-policy.js";
import { isExact, isPlain, type Patterns, samplesOf } from "../graph/patterns.js";
import type { Config, PatternEntry, Waiver } from "../schema/config.js";
import { type FailOn, type FindingKind, RISK_KINDS } from "../schema/kinds.js";
import { isOneOf } from "../schema/orders.js";
import { groupBy, keysOfEither } from "../util/collections.js";
import { sameMember } from "../util/json/spelling.js";
import { plural, show, showAll } from "../util/text.js";
import { member, pick } from "../util/values.js";

/** A config with the ceilings that it names, and its patterns with the default written out. */
interface OperatorsRules {
  config: Config;
  ceilings: NamedCeilings;
  patterns: readonly PatternEntry[];
}

/** Each way in which the later config lets more through, in words. With none, it is at least as strict. */
export function looseningsOf(was: OperatorsRules, is: OperatorsRules): string[] {
  const earlier = withConfig(DEFAULT_SETTINGS, was.config, was.ceilings);
  const later = withConfig(DEFAULT_SETTINGS, is.config, is.ceilings);
  return [
    ...looserWaivers(was.config, is.config),
    ...told(newReviewers(was.config, is.config), (names) => `adds ${listed("reviewer", names)}`),
    ...looserWorkflows(earlier, later),
    ...fewerBundles(was.patterns, is.patterns),
    ...(later.selfApproval && !earlier.selfApproval ? ["lets reviewers approve their own proposals"] : []),
  ];
}

const looserSettings = (was: Settings, is: Settings): string[] => [
  ...looserLabels(was, is),
  ...fewerRejections(was, is),
  ...looserCeilings(was, is),
  ...(was.holdsAll && !is.holdsAll ? ["drops hold_all"] : []),
];

/**
 * Entries add up, so an edit can loosen a workflow that two of them match, and neither alone. One id is tried for each
 * set of plain keys that can match together. Any other key has to stay as it was.
 */
function looserWorkflows(was: Settings, is: Settings): string[] {
  const keys = keysOfEither(was.workflows, is.workflows);
  function looserFor(id: string, isWanted: (key: string) => boolean) {
    const of = (settings: Settings) =>
      settingsOfWorkflow({ ...settings, workflows: pick(settings.workflows ?? {}, isWanted) }, id);
    return looserSettings(of(was), of(is));
  }
  const ofAll = looserFor("*", isPlain);
  const ownTo = (id: string, isWanted: (key: string) => boolean) =>
    looserFor(id, isWanted).flatMap((each) => (ofAll.includes(each) ? [] : `${each}, for ${show(id)}`));
  const ids = keys.filter((key) => isExact(key) || !isPlain(key));
  const edited = Object.keys(was.workflows ?? {}).filter(
    (key) => !isPlain(key) && !sameMember(was.workflows, is.workflows, key),
  );
  return [
    ...ofAll,
    // Another key may match a sample, and not all that it stands for.
    ...samplesOf(keys).flatMap((sample) => ownTo(sample, isPlain)),
    ...ids.flatMap((id) => ownTo(id, () => true)),
    ...told(edited, (names) => `edits or drops the policy for ${showAll(names)}`),
  ];
}

export const looseningSentence = (loosenings: readonly string[]): string =>
  `This change loosens the config: it ${loosenings.join("; it ")}.`;

const told = (names: string[], phrase: (names: string[]) => string) =>
  names.length > 0 ? [phrase([...new Set(names)])] : [];
const listed = (noun: string, names: string[]) => `the ${noun}${names.length === 1 ? "" : "s"} ${showAll(names)}`;

/** A risk rejects without `fail_on`, so dropping one from it loosens only if it is then allowed. */
function fewerRejections(was: Settings, is: Settings) {
  const rejects = (settings: Settings, kind: FindingKind) => noticeRejects({ kind, risky: true }, settings);
  const freedRisks = (is.allow ?? []).filter((kind) => rejects(was, kind) && !rejects(is, kind));
  const isAlwaysRisky = (kind: FailOn) => isOneOf(RISK_KINDS, kind) && kind !== "unguarded_node";
  const dropped = was.failOn.filter((kind) => !is.failOn.includes(kind));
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

function looserLabels(was: Settings, is: Settings) {
  const earlier = ToolLabels.of(was.labels);
  const later = ToolLabels.of(is.labels);
  const beyond = (these: Patterns, others: Patterns) => these.all.filter((tool) => !others.covers(tool));
  const unprotected = Object.entries(was.labels?.protect ?? {}).flatMap(([bundle, steps]) =>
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

/**
 * A ceiling bounds what it sets, and may allow what it names. So both a longer list and no list can be looser. Of
 * several, each earlier one must be matched by a later one that is as tight.
 */
function looserCeilings(was: Settings, is: Settings): string[] {
  const earlier = operatorsCeilings(was).map(ceilingScopeOf);
  const later = operatorsCeilings(is).map(ceilingScopeOf);
  const beyond = (bound: Scope, kind: Permission["kind"], scopes: Scope[]) =>
    scopes
      .map((scope) => permissionsOf(scope, kind).filter((permission) => !spellsOut(bound, permission)))
      .sort((one, other) => one.length - other.length)[0] ?? [];
  const limiting = (scopes: Scope[], kind: Permission["kind"]) => scopes.filter((scope) => hasLimit(scope, kind));
  const allowedBefore = was.allowWithinCeiling && earlier.length > 0 ? earlier : [ceilingScopeOf({})];
  const allows = is.allowWithinCeiling;
  const permissions = PERMISSION_KINDS.flatMap((kind) => [
    ...(allows ? allowedBefore.flatMap((bound) => beyond(bound, kind, later)) : []),
    ...limiting(earlier, kind).flatMap((bound) => beyond(bound, kind, limiting(later, kind))),
  ]);
  const kinds = PERMISSION_KINDS.filter((kind) => limiting(earlier, kind)[0] && !limiting(later, kind)[0]);
  const names = permissions.map((permission) => String(permissionValue(permission)));
  return [
    ...told(names, (all) => `${allows ? "lets the ceiling allow" : "raises the ceiling to cover"} ${showAll(all)}`),
    ...told(kinds, () => `lifts the ceiling's bound on ${showAll(kinds.map((kind) => FIELD_OF[kind]))}`),
  ];
}
