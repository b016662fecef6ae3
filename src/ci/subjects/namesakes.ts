import { groupBy, lazy } from "../../support/collections.js";
import { sorted } from "../../support/order.js";
import { isBlank } from "../../support/values.js";
import { bundleIdAt } from "../bundle-files.js";
import type { Checkout } from "../checkout.js";
import { type BundlePattern, isCheckedAtBase } from "../config/patterns.js";

export type NamesakeFinder = (id: string | undefined) => Promise<string[]>;

/** Finds the bundles with an id at the base's tip. */
export function namesakesIn({ tip, limits }: Checkout, patterns: readonly BundlePattern[]): NamesakeFinder {
  const byId = lazy(async () => {
    const paths = sorted(tip.listing.paths(patterns)).filter(
      (path) => isCheckedAtBase(patterns, path) && tip.idOf(path),
    );
    tip.prepare(paths);
    const ids = new Map<string, string | undefined>();
    for (const path of paths) ids.set(path, await bundleIdAt(tip, path, limits));
    return groupBy(paths, (path) => ids.get(path));
  });
  return async (id) => (isBlank(id) ? [] : ((await byId()).get(id) ?? []));
}
