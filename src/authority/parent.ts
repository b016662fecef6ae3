import { type Ask, ceilingScopeOf, hasLimit, type Scope, spellsOut } from "../model/scope.js";
import type { Ceiling } from "../schema/policies.js";

/** The parent ceilings of one request. Each bounds the result; a gain needs every trusted one to allow it. */
export class Parent {
  static readonly NONE = new Parent([], []);

  readonly #trusted: Scope[];
  readonly #all: Scope[];

  constructor(trusted: readonly Ceiling[], boundsOnly: readonly Ceiling[]) {
    this.#trusted = trusted.map(ceilingScopeOf);
    this.#all = [...this.#trusted, ...boundsOnly.map(ceilingScopeOf)];
  }

  get isAbsent(): boolean {
    return this.#all.length === 0;
  }

  allows(ask: Ask | undefined): boolean {
    return ask !== undefined && this.#trusted.length > 0 && this.#trusted.every((scope) => spellsOut(scope, ask));
  }

  /** Whether the ceiling limits this dimension itself. */
  hasLimit(kind: Ask["kind"]): boolean {
    return this.#trusted.length > 0 && this.#trusted.every((scope) => hasLimit(scope, kind));
  }

  isExceededBy(ask: Ask): boolean {
    return this.#all.some((scope) => hasLimit(scope, ask.kind) && !spellsOut(scope, ask));
  }
}
