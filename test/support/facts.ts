import { gainsOf } from "../../src/authority/compare.js";
import { Comparison } from "../../src/authority/comparison.js";
import { BundleModel } from "../../src/model/bundle.js";
import { Marks } from "../../src/model/marks.js";
import { DEFAULT_LIMITS } from "../../src/support/limits.js";

/** The facts that the rules find, before any wording. */
export function gainsBetween(before, after, marks?) {
  const earlier = new BundleModel(before, DEFAULT_LIMITS);
  return gainsOf(new Comparison(earlier, new BundleModel(after, DEFAULT_LIMITS, earlier), { marks: Marks.of(marks) }));
}

export const rulesBrokenBy = (before, after) => gainsBetween(before, after).map(({ rule }) => rule);
