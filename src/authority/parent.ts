import { type Ask, ceilingScopeOf, names, type Scope, sets } from "../model/scope.js";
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
    return ask !== undefined && this.#trusted.length > 0 && this.#trusted.every((scope) => names(scope, ask));
  }

  /** Whether the ceiling limits this dimension itself. */
  sets(kind: Ask["kind"]): boolean {
    return this.#trusted.length > 0 && this.#trusted.every((scope) => sets(scope, kind));
  }

  isExceededBy(ask: Ask): boolean {
    return this.#all.some((scope) => sets(scope, ask.kind) && !names(scope, ask));
  }
}
