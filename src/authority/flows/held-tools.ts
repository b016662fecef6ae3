import type { BundleModel } from "../../model/bundle.js";
import type { NodeModel } from "../../model/node.js";
import { isExact, Patterns } from "../../model/patterns.js";
import { orElse } from "../../model/scope.js";
import { spend } from "../../support/budget.js";
import { lazy, remember } from "../../support/collections.js";
import { COST } from "../../support/costs.js";
import { sorted } from "../../support/order.js";

/** Tells which of the tools that two bundles name a node holds. Holding a pattern is holding each that it covers. */
export function heldToolsIn(...bundles: BundleModel[]): (node: NodeModel) => readonly string[] {
  const coveredByPattern = lazy(() => {
    const names = sorted(bundles.flatMap(({ asked }) => orElse(asked.tools, Patterns.NONE).all));
    const patterns = new Patterns(names.filter((name) => !isExact(name)));
    const covered = new Map<string, string[]>();
    for (const name of names)
      for (const pattern of patterns.covering(name)) remember(covered, pattern, () => []).push(name);
    return covered;
  });
  return ({ holds }) => {
    if (holds.all.every(isExact)) return holds.all;
    const tools = holds.all.flatMap((held) => (isExact(held) ? held : (coveredByPattern().get(held) ?? [])));
    spend(tools.length * COST.match);
    return tools;
  };
}
