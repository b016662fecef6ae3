import { sha256 } from "../../json/canonical.js";
import type { BundleModel } from "../../model/bundle.js";
import type { NodeModel } from "../../model/node.js";
import { isExact, Patterns } from "../../model/patterns.js";
import { orElse } from "../../model/scope.js";
import { spend } from "../../support/budget.js";
import { lazy, remember } from "../../support/collections.js";
import { COST } from "../../support/costs.js";
import { sorted } from "../../support/order.js";
import {
  EMPTY_SET,
  leastOf,
  type SharedSet,
  singleton,
  spanFor,
  summer,
  union,
  without,
} from "../../support/shared-set.js";

/** Sets of the tools that two bundles name. Holding a pattern is holding each of them that it covers. */
export class ToolSets {
  readonly #names: string[];
  readonly #numbers: Map<string, number>;
  readonly #span: number;
  readonly #covered = lazy(() => {
    const patterns = new Patterns(this.#names.filter((name) => !isExact(name)));
    const covered = new Map<string, string[]>();
    for (const name of this.#names) {
      for (const pattern of patterns.covering(name)) remember(covered, pattern, () => []).push(name);
    }
    return covered;
  });
  readonly countOf: (set: SharedSet) => bigint;
  /** The same for the same tools, whatever else the bundles name. */
  readonly checksumOf: (set: SharedSet) => bigint;

  constructor(...bundles: BundleModel[]) {
    this.#names = sorted(bundles.flatMap(({ asked }) => orElse(asked.tools, Patterns.NONE).all));
    this.#numbers = new Map(this.#names.map((name, number) => [name, number]));
    this.#span = spanFor(this.#names.length);
    const hashes = new Map<number, bigint>();
    const hashOfTool = (number: number) => BigInt(`0x${sha256(this.#names[number] ?? "")}`);
    this.countOf = summer(this.#span, () => 1n);
    this.checksumOf = summer(this.#span, (number) => remember(hashes, number, () => hashOfTool(number)));
  }

  heldBy({ holds }: NodeModel): readonly string[] {
    if (holds.all.every(isExact)) return holds.all;
    const tools = holds.all.flatMap((held) => (isExact(held) ? held : (this.#covered().get(held) ?? [])));
    spend(tools.length * COST.match);
    return tools;
  }

  setOf(tools: readonly string[]): SharedSet {
    let set: SharedSet = EMPTY_SET;
    for (const tool of tools) set = union(set, singleton(this.#numbers.get(tool) ?? 0, this.#span));
    return set;
  }

  /** The first few, in sort order. */
  firstOf(set: SharedSet, most: number): string[] {
    const names: string[] = [];
    for (let rest = set; rest !== EMPTY_SET && names.length < most; ) {
      const least = leastOf(rest, this.#span);
      names.push(this.#names[least] ?? "");
      rest = without(rest, singleton(least, this.#span));
    }
    return names;
  }
}
