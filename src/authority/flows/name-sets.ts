import { sha256 } from "../../json/canonical.js";
import { isExact } from "../../model/patterns.js";
import { lazy } from "../../support/collections.js";
import { sorted } from "../../support/order.js";
import {
  EMPTY_SET,
  leastOf,
  type SharedSet,
  singleton,
  spanFor,
  summer,
  unionOf,
  without,
} from "../../support/shared-set.js";

/** Sets of some tools, or of some nodes, by name. Any other is left out of them. */
export class NameSets {
  readonly countOf: (set: SharedSet) => bigint;
  /** The same for the same members, whichever other names there are. */
  readonly checksumOf: (set: SharedSet) => bigint;
  /** In sort order. */
  readonly names: readonly string[];
  readonly #span: number;
  readonly #singletons: Map<string, SharedSet>;

  constructor(names: readonly string[]) {
    this.names = sorted(names);
    this.#span = spanFor(this.names.length);
    this.#singletons = new Map(this.names.map((name, number) => [name, singleton(number, this.#span)]));
    const hashes = lazy(() => this.names.map((name) => BigInt(`0x${sha256(name)}`)));
    this.countOf = summer(this.#span, () => 1n);
    this.checksumOf = summer(this.#span, (number) => hashes()[number] ?? 0n);
  }

  setOf(names: readonly string[]): SharedSet {
    return unionOf(names.map((name) => this.#singletons.get(name)));
  }

  /** A flow is between two tools. A pattern stays, since two that it covers may differ. */
  otherThan(tool: string, set: SharedSet): SharedSet {
    return isExact(tool) ? without(set, this.setOf([tool])) : set;
  }

  /** The first few, in sort order. */
  firstOf(set: SharedSet, most: number): string[] {
    const names: string[] = [];
    for (let rest = set; rest !== EMPTY_SET && names.length < most; ) {
      const least = leastOf(rest, this.#span);
      names.push(this.names[least] ?? "");
      rest = without(rest, singleton(least, this.#span));
    }
    return names;
  }
}
