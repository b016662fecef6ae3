import { ANY_TOOL, CONNECTOR_CALL, PROCESS_EXEC } from "../model/asks.js";
import { type Ask, ceilingScopeOf, hasLimit, type Scope, spellsOut } from "../model/scope.js";
import type { Ceiling } from "../schema/policies.js";
import type { Gain } from "./gain.js";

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

  /** It allows what it names. */
  allows(ask: Ask | undefined): boolean {
    return ask !== undefined && this.#trusted.length > 0 && this.#trusted.every((scope) => spellsOut(scope, ask));
  }

  /** Whether the ceiling limits this dimension itself. */
  hasLimit(kind: Ask["kind"]): boolean {
    return this.#trusted.length > 0 && this.#trusted.every((scope) => hasLimit(scope, kind));
  }

  /** It bounds each dimension that it sets. */
  isExceededBy(ask: Ask): boolean {
    return this.#all.some((scope) => hasLimit(scope, ask.kind) && !spellsOut(scope, ask));
  }
}

/** What a ceiling must name to allow a gain. No ceiling can allow one that has no ask. */
export function askOf(gain: Gain): Ask | undefined {
  switch (gain.rule) {
    case "newly_asked":
    case "still_beyond_ceiling":
    case "limit_widened":
    case "tier_raised":
      return gain.ask;
    case "tool_granted":
    case "tool_handed":
    case "tool_taken":
    case "manifest_tool_added":
      return { kind: "tool", value: gain.tool };
    case "limit_lifted":
      return gain.limit === "tool" ? ANY_TOOL : undefined;
    case "connector_added":
    case "scope_added":
      return CONNECTOR_CALL;
    case "command_added":
    case "worktree_taken":
      return PROCESS_EXEC;
    default:
      return undefined;
  }
}

/** Whether the gain goes beyond the ceiling's bound: by this change, or already before it. */
export function excessOf(gain: Gain): "new" | "preexisting" | undefined {
  if (gain.rule === "still_beyond_ceiling") return "preexisting";
  return gain.rule === "newly_asked" && gain.exceedsCeiling ? "new" : undefined;
}
