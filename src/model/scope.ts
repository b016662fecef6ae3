import { LEVELS, rank } from "../schema/orders.js";
import type { Capability } from "../schema/policies.js";
import { spend } from "../support/budget.js";
import { COST } from "../support/costs.js";
import { Patterns } from "./patterns.js";
import { NO_FOLDER, Roots } from "./roots.js";

/** In Harn's files a limit that is empty or absent is no limit. From here on, that is always spelt out. */
export const UNLIMITED = Symbol("unlimited");
export type Limit<T> = T | typeof UNLIMITED;

export type Capabilities = ReadonlyMap<string, Limit<ReadonlySet<string>>>;

/** The ranked part of a capability policy: a node's limits, what a bundle asks for, or a ceiling. */
export interface Scope {
  tools: Limit<Patterns>;
  capabilities: Limit<Capabilities>;
  level: Limit<string>;
  roots: Limit<Roots>;
  /** Extra grants, so here empty means none. */
  readOnlyRoots: Roots;
  recursion: Limit<number>;
}

/** One atom of a scope. A capability with a null operation is all of its operations. */
export type Ask =
  | { kind: "tool" | "side_effect_level" | "workspace_root" | "read_only_root"; value: string }
  | { kind: "capability"; value: string; operation: string | null }
  | { kind: "recursion_limit"; value: number };

export const FIELD_OF = {
  tool: "tools",
  capability: "capabilities",
  side_effect_level: "side_effect_level",
  workspace_root: "workspace_roots",
  read_only_root: "read_only_roots",
  recursion_limit: "recursion_limit",
} as const satisfies Record<Ask["kind"], keyof Capability>;

export const ASK_KINDS = Object.keys(FIELD_OF) as Ask["kind"][];

/** These limits are one value on a scale. The others are lists. */
export const isOnScale = (kind: string): boolean => kind === "side_effect_level" || kind === "recursion_limit";

export const patternLimit = (list: readonly string[] = []): Limit<Patterns> =>
  list.length > 0 ? new Patterns(list) : UNLIMITED;

export const orElse = <T, Other>(limit: Limit<T>, other: Other): T | Other => (limit === UNLIMITED ? other : limit);

export function scopeOf(policy: Capability = {}): Scope {
  const capabilities = Object.entries(policy.capabilities ?? {}).map(
    ([name, operations]): [string, Limit<Set<string>>] => [
      name,
      operations.length > 0 ? new Set(operations) : UNLIMITED,
    ],
  );
  return {
    tools: patternLimit(policy.tools),
    capabilities: capabilities.length > 0 ? new Map(capabilities) : UNLIMITED,
    level: policy.side_effect_level ?? UNLIMITED,
    roots: policy.workspace_roots?.length ? new Roots(policy.workspace_roots) : UNLIMITED,
    readOnlyRoots: policy.read_only_roots?.length ? new Roots(policy.read_only_roots) : Roots.NONE,
    recursion: policy.recursion_limit ?? UNLIMITED,
  };
}

/** A parent ceiling is read by us alone, so its `*_restricted` flags always hold. */
export function ceilingScopeOf(policy: Capability): Scope {
  const scope = scopeOf(policy);
  if (policy.tools_restricted) scope.tools = orElse(scope.tools, Patterns.NONE);
  if (policy.capabilities_restricted) scope.capabilities = orElse(scope.capabilities, new Map());
  return scope;
}

/** Whether the scope says anything about this dimension. */
export function hasLimit(scope: Scope, kind: Ask["kind"]): boolean {
  switch (kind) {
    case "tool":
      return scope.tools !== UNLIMITED;
    case "capability":
      return scope.capabilities !== UNLIMITED;
    case "side_effect_level":
      return scope.level !== UNLIMITED;
    case "workspace_root":
      return scope.roots !== UNLIMITED;
    case "read_only_root":
      return scope.roots !== UNLIMITED || scope.readOnlyRoots.all.length > 0;
    case "recursion_limit":
      return scope.recursion !== UNLIMITED;
  }
}

/** The scope read as a list of names: it covers only what it spells out. */
export function spellsOut(scope: Scope, ask: Ask): boolean {
  switch (ask.kind) {
    case "tool":
      return scope.tools !== UNLIMITED && scope.tools.covers(ask.value);
    case "capability":
      return scope.capabilities !== UNLIMITED && capabilitiesCover(scope.capabilities, ask.value, ask.operation);
    case "side_effect_level":
      return scope.level !== UNLIMITED && levelCovers(scope.level, ask.value);
    case "workspace_root":
      return scope.roots !== UNLIMITED && scope.roots.covers(ask.value);
    case "read_only_root":
      return scope.readOnlyRoots.covers(ask.value) || (scope.roots !== UNLIMITED && scope.roots.covers(ask.value));
    case "recursion_limit":
      return scope.recursion !== UNLIMITED && ask.value <= scope.recursion;
  }
}

/** The scope read as a limit: where it is silent it covers everything, but for roots only what `.` covers. */
export function admits(scope: Scope, ask: Ask): boolean {
  if (spellsOut(scope, ask)) return true;
  if (ask.kind !== "workspace_root" && ask.kind !== "read_only_root") return !hasLimit(scope, ask.kind);
  return scope.roots === UNLIMITED && Roots.HERE.covers(ask.value);
}

function capabilitiesCover(limit: Capabilities, name: string, operation: string | null): boolean {
  const operations = limit.get(name);
  return operations === UNLIMITED || (operation !== null && operations?.has(operation) === true);
}

export const isLevel = (level: unknown): level is string => rank(LEVELS, level) >= 0;

function levelCovers(limit: string, wanted: string): boolean {
  return limit === wanted || (isLevel(wanted) && rank(LEVELS, wanted) <= rank(LEVELS, limit));
}

/** A scope's atoms in one dimension. There are none where it is unlimited. */
export function asksOf(scope: Scope, kind: Ask["kind"]): Ask[] {
  const asks = atomsOf(scope, kind);
  spend(asks.length * COST.match);
  return asks;
}

function atomsOf(scope: Scope, kind: Ask["kind"]): Ask[] {
  switch (kind) {
    case "tool":
      return orElse(scope.tools, Patterns.NONE).all.map((value) => ({ kind, value }));
    case "capability": {
      const asks: Ask[] = [];
      for (const [value, operations] of orElse(scope.capabilities, [])) {
        for (const operation of orElse(operations, [null])) asks.push({ kind, value, operation });
      }
      return asks;
    }
    case "side_effect_level":
      return scope.level === UNLIMITED ? [] : [{ kind, value: scope.level }];
    case "workspace_root":
      return orElse(scope.roots, Roots.NONE)
        .all.filter((value) => value !== NO_FOLDER)
        .map((value) => ({ kind, value }));
    case "read_only_root":
      return scope.readOnlyRoots.all.map((value) => ({ kind, value }));
    case "recursion_limit":
      return scope.recursion === UNLIMITED ? [] : [{ kind, value: scope.recursion }];
  }
}

export const askValue = (ask: Ask): string | number =>
  ask.kind === "capability" ? `${ask.value}.${ask.operation ?? "*"}` : ask.value;
