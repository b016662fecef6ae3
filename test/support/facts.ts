import { Comparison } from "../../src/formats/harn/comparison.js";
import { BundleModel } from "../../src/formats/harn/model/bundle.js";
import { gainsOf } from "../../src/formats/harn/rules/index.js";
import { ToolLabels } from "../../src/formats/settings.js";
import { DEFAULT_LIMITS } from "../../src/util/limits.js";

/** The facts that the rules find, before any wording. */
export function gainsBetween(before, after, labels?) {
  const earlier = new BundleModel(before, DEFAULT_LIMITS);
  return gainsOf(
    new Comparison(earlier, new BundleModel(after, DEFAULT_LIMITS, earlier), { labels: ToolLabels.of(labels) }),
  );
}

export const rulesBrokenBy = (before, after) => gainsBetween(before, after).map(({ rule }) => rule);
