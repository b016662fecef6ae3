import { getHeapStatistics } from "node:v8";
import { LRUCache } from "lru-cache";
import { parseStored } from "../../input/json/stored.js";
import { BundleModel } from "../../model/bundle.js";
import type { Bundle } from "../../schema/bundle.js";
import { withBudget } from "../../support/budget.js";
import type { Limits } from "../../support/limits.js";
import { bytesOfModel } from "./model-size.js";

// Each process keeps the models of the stored bundles that it judged last. The key is a bundle's whole text, so a
// model can be found only by someone who holds that very bundle, and is never out of date.

const MIB = 2 ** 20;

const models = new LRUCache<string, BundleModel>({
  maxSize: Math.min(64 * MIB, Math.floor(getHeapStatistics().heap_size_limit / 8)),
  sizeCalculation: bytesOfModel,
});

/** It is read on a budget of its own, so that no request pays steps for being the first. */
function readModel(text: string, limits: Limits): BundleModel {
  return withBudget(limits, () => new BundleModel(parseStored<Bundle>(text), limits).studied());
}

/** The model of a stored bundle. A process has one set of limits. */
export function modelOf(text: string, limits: Limits): BundleModel {
  const kept = models.get(text);
  if (kept) return kept;
  const model = readModel(text, limits);
  models.set(text, model);
  return model;
}

export const forgetModels = (): void => models.clear();
