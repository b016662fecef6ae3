// A permission is one tool, capability, folder or level. A scope is many of them: a node's limits, all that a workflow
// asks for, or a ceiling.

import { Patterns } from "../graph/patterns.js";
import { LEVELS, rank } from "../schema/orders.js";
import type { Capability } from "../schema/policies.js";
import type { PooledCeiling } from "../schema/reports.js";
import { byCodePoint, sortedUnique } from "../util/collections.js";
import { COST, spend } from "../util/limits.js";
import { setMember } from "../util/values.js";

/** In a file, a limit that is empty or absent is no limit. From here on, that is always spelt out. */
export const UNLIMITED = Symbol("unlimited");
export type Limit<T> = T | typeof UNLIMITED;

type Capabilities = ReadonlyMap<string, Limit<ReadonlySet<string>>>;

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

/** One thing that a workflow may ask for. A capability with a null operation is all of its operations. */
export type Permission =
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
} as const satisfies Record<Permission["kind"], keyof Capability>;

export const PERMISSION_KINDS = Object.keys(FIELD_OF) as Permission["kind"][];

/** These limits are one value on a scale. The others are lists. */
export const isOnScale = (kind: string): boolean => kind === "side_effect_level" || kind === "recursion_limit";

export const patternLimit = (list: readonly string[] = []): Limit<Patterns> =>
  list.length > 0 ? new Patterns(list) : UNLIMITED;

export const orElse = <T, Other>(limit: Limit<T>, other: Other): T | Other => (limit === UNLIMITED ? other : limit);

export function scopeOf(policy: Capability = {}): Scope {
  const capabilities = Object.entries(policy.capabilities ?? {}).map(
    ([name, operations]) => [name, operations.length > 0 ? new Set(operations) : UNLIMITED] as const,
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
export function hasLimit(scope: Scope, kind: Permission["kind"]): boolean {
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

/** Whether the scope names this permission. One that says nothing of tools spells out none. */
export function spellsOut(scope: Scope, permission: Permission): boolean {
  switch (permission.kind) {
    case "tool":
      return scope.tools !== UNLIMITED && scope.tools.covers(permission.value);
    case "capability":
      return scope.capabilities !== UNLIMITED && capabilitiesCover(scope.capabilities, permission);
    case "side_effect_level":
      return scope.level !== UNLIMITED && levelCovers(scope.level, permission.value);
    case "workspace_root":
      return scope.roots !== UNLIMITED && scope.roots.covers(permission.value);
    case "read_only_root":
      return scope.readOnlyRoots.covers(permission.value) || orElse(scope.roots, Roots.NONE).covers(permission.value);
    case "recursion_limit":
      return scope.recursion !== UNLIMITED && permission.value <= scope.recursion;
  }
}

/**
 * Whether the scope, as a limit, lets this through. One that says nothing of tools admits all. With no roots it admits
 * only `.`.
 */
export function admits(scope: Scope, permission: Permission): boolean {
  if (spellsOut(scope, permission)) return true;
  if (permission.kind !== "workspace_root" && permission.kind !== "read_only_root")
    return !hasLimit(scope, permission.kind);
  return scope.roots === UNLIMITED && Roots.HERE.covers(permission.value);
}

function capabilitiesCover(limit: Capabilities, { value, operation }: Permission & { kind: "capability" }): boolean {
  const operations = limit.get(value);
  return operations === UNLIMITED || (operation !== null && operations?.has(operation) === true);
}

export const isLevel = (level: unknown): level is string => rank(LEVELS, level) >= 0;

function levelCovers(limit: string, wanted: string): boolean {
  return limit === wanted || (isLevel(wanted) && rank(LEVELS, wanted) <= rank(LEVELS, limit));
}

/** A scope's permissions of one kind. There are none where it is unlimited. */
export function permissionsOf(scope: Scope, kind: Permission["kind"]): Permission[] {
  const permissions = atomsOf(scope, kind);
  spend(permissions.length * COST.match);
  return permissions;
}

function atomsOf(scope: Scope, kind: Permission["kind"]): Permission[] {
  switch (kind) {
    case "tool":
      return orElse(scope.tools, Patterns.NONE).all.map((value) => ({ kind, value }));
    case "capability": {
      const permissions: Permission[] = [];
      for (const [value, operations] of orElse(scope.capabilities, [])) {
        for (const operation of orElse(operations, [null])) permissions.push({ kind, value, operation });
      }
      return permissions;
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

export const permissionValue = (permission: Permission): string | number =>
  permission.kind === "capability" ? `${permission.value}.${permission.operation ?? "*"}` : permission.value;

const DRIVE = /^[A-Za-z]:[\\/]/;
/** Starts that a host may expand to anywhere, so they lie inside no other root. */
const EXPANDED = /^[~$%]/;

/** A root that asks for nothing. An empty list cannot say "no folder", because it means unlimited. */
export const NO_FOLDER = "/dev/null";

export const isRelative = (path: string): boolean => !path.startsWith("/") && !DRIVE.test(path) && !EXPANDED.test(path);

/** Resolves `.`, `..` and extra slashes as text. */
export function normalize(path: string): string {
  spend(COST.match + path.length);
  const [first = "", ...rest] = (DRIVE.test(path) ? path.replaceAll("\\", "/") : path).split("/");
  const anchor = isRelative(path) ? undefined : first;
  const segments: string[] = [];
  for (const segment of anchor === undefined ? [first, ...rest] : rest) {
    if (segment === "" || segment === ".") continue;
    if (segment !== "..") segments.push(segment);
    else if (segments.length > 0 && segments.at(-1) !== "..") segments.pop();
    else if (anchor !== "") segments.push(segment);
  }
  // The leading ./ keeps ./~ from turning into ~.
  if (anchor === undefined) return segments[0] === ".." ? segments.join("/") : [".", ...segments].join("/");
  return [anchor, ...segments].join("/") || "/";
}

const asFolder = (resolved: string) => (resolved.endsWith("/") ? resolved : `${resolved}/`);

/** `path` as seen from `root`, or undefined if it lies outside. Both are normalized. */
function inside(root: string, path: string): string | undefined {
  if (!asFolder(path).startsWith(asFolder(root))) return undefined;
  const rest = path.slice(asFolder(root).length);
  // On Windows, a backslash would separate the two dots.
  return /(^|[\\/])\.\.($|[\\/])/.test(rest) ? undefined : rest;
}

/** Folders. They cover what lies inside them, by whole path segments. */
export class Roots {
  static readonly NONE = new Roots([]);
  /** What having no workspace root covers. */
  static readonly HERE = new Roots(["."]);

  readonly all: readonly string[];
  #index?: { folders: Set<string>; lengths: number[] };

  constructor(all: readonly string[]) {
    this.all = all;
  }

  covers(path: string): boolean {
    return this.relativePaths(path).length > 0;
  }

  /** `path` as seen from each root that contains it. */
  relativePaths(path: string): string[] {
    if (!this.#index) {
      const folders = new Set(this.all.map((root) => asFolder(normalize(root))));
      this.#index = { folders, lengths: [...new Set([...folders].map((folder) => folder.length))] };
    }
    const { folders, lengths } = this.#index;
    const resolved = normalize(path);
    return lengths.flatMap((length) => {
      spend(COST.match + (length >> 2));
      const folder = asFolder(resolved).slice(0, length);
      return folder.length === length && folders.has(folder) ? (inside(folder, resolved) ?? []) : [];
    });
  }
}

// The model as plain JSON, with sorted lists. Null is unlimited.

export const listed = (limit: Limit<{ all: readonly string[] }>) =>
  limit === UNLIMITED ? null : sortedUnique(limit.all);

function describeCapabilities(capabilities: Capabilities): Record<string, string[]> {
  const described: Record<string, string[]> = {};
  for (const [name, operations] of [...capabilities].sort(([left], [right]) => byCodePoint(left, right))) {
    setMember(described, name, sortedUnique(orElse(operations, [])));
  }
  return described;
}

export const describeScope = (scope: Scope) => ({
  tools: listed(scope.tools),
  capabilities: scope.capabilities === UNLIMITED ? null : describeCapabilities(scope.capabilities),
  side_effect_level: orElse(scope.level, null),
  workspace_roots: listed(scope.roots),
  read_only_roots: sortedUnique(scope.readOnlyRoots.all),
  recursion_limit: orElse(scope.recursion, null),
});

export const limitIn = (scope: Scope, kind: Permission["kind"]) => describeScope(scope)[FIELD_OF[kind]];

/** A scope in the form of Harn's capability policy. */
export function describeAsPolicy(scope: Scope): PooledCeiling {
  const { tools, capabilities, workspace_roots, side_effect_level, read_only_roots, recursion_limit } =
    describeScope(scope);
  return {
    tools: tools ?? [],
    capabilities: capabilities ?? {},
    workspace_roots: workspace_roots ?? [],
    side_effect_level,
    read_only_roots,
    recursion_limit,
    tool_arg_constraints: [],
    tool_annotations: {},
  };
}
