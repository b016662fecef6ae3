// What the operator decides: limits, labels for tools, the ceiling, waivers, and which notices reject.

import type { Step } from "../graph/graph.js";
import { Patterns } from "../graph/patterns.js";
import type { Config, LabelLists, Waiver, WorkflowEntry } from "../schema/config.js";
import type { FailOn, FindingKind, RiskKind } from "../schema/kinds.js";
import { isOneOf, type View } from "../schema/orders.js";
import type { Ceiling } from "../schema/policies.js";
import type { PooledCeiling, Report } from "../schema/reports.js";
import { hashOf } from "../util/json/print.js";
import { DEFAULT_LIMITS, type Limits } from "../util/limits.js";
import { member } from "../util/values.js";
import { ceilingScopeOf, describeAsPolicy, hasLimit, type Permission, type Scope, spellsOut } from "./permissions.js";

/** What the operator decides, as opposed to what a request says. Plain data, so a worker can be sent it. */
export interface Settings {
  limits: Limits;
  view: View;
  /** Risks that do not reject. */
  allow?: readonly RiskKind[];
  /** Notices that reject, even if they are allowed. */
  failOn: readonly FailOn[];
  /** The operator's ceiling. A request's own may only narrow it. */
  pinnedCeiling?: Ceiling;
  /** The operator's ceiling allows what it names. Without this it only bounds. */
  allowWithinCeiling?: boolean;
  labels?: LabelLists;
  /** By a pattern over a workflow's id. `settingsOfWorkflow` folds those that match into the rest. */
  workflows?: Readonly<Record<string, WorkflowPolicy>>;
  /** From the entries of `workflows` that match: further ceilings of the operator's, and whether any change widens. */
  ownCeilings?: readonly Ceiling[];
  holdsAll?: boolean;
  /** A reviewer may approve their own widening, though another could. */
  selfApproval?: boolean;
  /** The config's waivers, expired or not. */
  waivers?: readonly Waiver[];
  /** As YYYY-MM-DD, in UTC. The core reads no clock, and without this no waiver holds that has a last day. */
  today?: string;
  /** The caller is the agent itself, so its ceiling bounds and never allows. */
  callerIsAgent?: boolean;
  /** The only workflows that the caller may ask about. */
  confinedTo?: readonly string[];
  origin?: Origin;
}

/** An entry of the config's `workflows`, with its ceiling in place of that file's path. */
export type WorkflowPolicy = Omit<WorkflowEntry, "ceiling"> & { ceiling?: Ceiling };

/** Where a document is kept, which its content cannot say. */
export interface Origin {
  /** For a document with no id of its own: its stored workflow's, or one that is made from its path. */
  id: string;
  /** The path of each of its files, by the name that it has in the document. */
  paths?: Readonly<Record<string, string>>;
}

export const DEFAULT_SETTINGS: Settings = { limits: DEFAULT_LIMITS, view: "full", failOn: [] };

/** The paths of a config's ceilings, as it spells them. */
export const ceilingsNamedIn = (config: Config): string[] => [
  ...new Set([config, ...Object.values(config.workflows ?? {})].flatMap(({ ceiling }) => ceiling ?? [])),
];

/** What the files at those paths hold. */
export type NamedCeilings = ReadonlyMap<string, Ceiling>;

/** The settings under a config, and the ceilings that it names. Its `allow` and `fail_on` add to theirs. */
export function withConfig(settings: Settings, config: Config, ceilings?: NamedCeilings): Settings {
  const { allow = [], fail_on = [], allow_within_ceiling, waivers, tools, protect, workflows } = config;
  const ceilingOf = ({ ceiling }: WorkflowEntry) => (ceiling === undefined ? undefined : ceilings?.get(ceiling));
  const entries = Object.entries(workflows ?? {}).map(([key, entry]) => [key, { ...entry, ceiling: ceilingOf(entry) }]);
  return {
    ...settings,
    allow: [...allow, ...(settings.allow ?? [])],
    failOn: [...fail_on, ...settings.failOn],
    pinnedCeiling: ceilingOf(config),
    allowWithinCeiling: allow_within_ceiling,
    labels: tools || protect ? { ...(tools && { tools }), ...(protect && { protect }) } : undefined,
    workflows: entries.length > 0 ? Object.fromEntries(entries) : undefined,
    selfApproval: config.self_approval || undefined,
    waivers,
  };
}

/** As `today` and a waiver's `expires` have it. */
export const dayOf = (time: Date): string => time.toISOString().slice(0, 10);

export const isLive = ({ expires }: Waiver, today: string | undefined): boolean =>
  expires === undefined || (today !== undefined && expires >= today);

/** What the operator says of tools and steps, which a bundle cannot say of itself. */
export class ToolLabels {
  static readonly NONE = new ToolLabels({});

  static of(lists: LabelLists | undefined): ToolLabels {
    return lists ? new ToolLabels(lists) : ToolLabels.NONE;
  }

  readonly routine: Patterns;
  readonly private: Patterns;
  readonly outward: Patterns;
  readonly #protect: LabelLists["protect"];

  private constructor({ tools = {}, protect }: LabelLists) {
    this.routine = Patterns.of(tools.routine);
    this.private = Patterns.of(tools.private);
    this.outward = Patterns.of(tools.outward);
    this.#protect = protect;
  }

  /** A pattern is routine only if all that it may match is. */
  isRoutine(tool: string): boolean {
    return this.routine.covers(tool);
  }

  /** It holds some tools, and all of them are routine. */
  holdsOnlyRoutine({ holds }: Step): boolean {
    return !this.routine.isEmpty && !holds.isEmpty && holds.all.every((tool) => this.isRoutine(tool));
  }

  /** The ids that are protected in the bundle with this id, whether or not it has such nodes. */
  protectedIn(bundleId: string | undefined): readonly string[] {
    return member(this.#protect, bundleId ?? "") ?? [];
  }
}

/** The parent ceilings of one request. Each bounds the result; a gain needs every trusted one to allow it. */
export class ParentCeiling {
  static readonly NONE = new ParentCeiling([], []);

  readonly #trusted: Scope[];
  readonly #all: Scope[];

  constructor(trusted: readonly Ceiling[], all: readonly Ceiling[]) {
    this.#trusted = trusted.map(ceilingScopeOf);
    this.#all = all.map(ceilingScopeOf);
  }

  get isAbsent(): boolean {
    return this.#all.length === 0;
  }

  get onlyBounds(): boolean {
    return this.#trusted.length === 0 && !this.isAbsent;
  }

  /** Whether every trusted ceiling names this, so that gaining it is no reason to reject. */
  allows(permission: Permission | undefined): boolean {
    if (permission === undefined) return false;
    return this.#trusted.length > 0 && this.#trusted.every((scope) => spellsOut(scope, permission));
  }

  /** Whether the ceiling limits this dimension itself. */
  hasLimit(kind: Permission["kind"]): boolean {
    return this.#trusted.length > 0 && this.#trusted.every((scope) => hasLimit(scope, kind));
  }

  /** Whether any ceiling limits this kind of permission, and leaves this one out. No waiver excuses that. */
  isExceededBy(permission: Permission): boolean {
    return this.#all.some((scope) => hasLimit(scope, permission.kind) && !spellsOut(scope, permission));
  }
}

/** The ceilings that apply to one request, and how a report tells of them. */
export interface Ceilings {
  parent: ParentCeiling;
  source: Report["checked"]["ceiling_source"];
  hash: () => string | null;
  /** The operator's, if there is one, and by choice the workflow's own: it is the most that can be allowed. */
  described: () => PooledCeiling | null;
}

export const operatorsCeilings = ({ pinnedCeiling, ownCeilings = [] }: Settings): readonly Ceiling[] =>
  pinnedCeiling ? [pinnedCeiling, ...ownCeilings] : ownCeilings;

export function ceilingsOf(request: Ceiling | null | undefined, settings: Settings): Ceilings {
  const { allowWithinCeiling, callerIsAgent } = settings;
  const pinned = operatorsCeilings(settings);
  const shown = pinned.at(-1) ?? request;
  if (!shown) return { parent: ParentCeiling.NONE, source: null, hash: () => null, described: () => null };
  const operator = pinned.length > 1 ? pinned : pinned[0];
  const sent = request ? [request] : [];
  // An operator lists what a workflow may ever hold, which is no leave for any step to take it.
  const onlyBounds = operator && !allowWithinCeiling;
  const allowing = onlyBounds ? [] : callerIsAgent ? pinned : [...pinned, ...sent];
  return {
    parent: new ParentCeiling(allowing, [...pinned, ...sent]),
    source: operator && request ? "both" : operator ? "operator" : "request",
    hash: () => hashOf(operator && request ? { operator, request } : (operator ?? request)),
    described: () => describeAsPolicy(ceilingScopeOf(shown)),
  };
}

export function noticeRejects(
  { kind, risky }: { kind: FindingKind; risky: boolean },
  { allow = [], failOn }: { allow?: readonly RiskKind[]; failOn: readonly FailOn[] },
): boolean {
  return isOneOf(failOn, kind) || (risky && (failOn.includes("risky") || !isOneOf(allow, kind)));
}

/** The settings for a request that comes now. A service outlives its waivers, so each request reads the clock. */
export const asOfToday = (settings: Settings): Settings =>
  settings.waivers ? { ...settings, today: dayOf(new Date()) } : settings;
