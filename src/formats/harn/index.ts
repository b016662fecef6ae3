// Harn's workflow bundle. `model/` reads one, `validate/` checks it, and `patch/` applies operations to it. `rules/`
// finds what a change makes newly possible, and `notices/` what else is worth telling. `change.ts` runs them all.

import type { Bundle } from "../../schema/bundle.js";
import { NOT_JUDGED } from "../../schema/kinds.js";
import type { Format, Judge, Policy } from "../format.js";
import { repair } from "../repair.js";
import { editedTo, patchedBy } from "./change.js";
import { Comparison } from "./comparison.js";
import { decide } from "./decide.js";
import { describeBundle, outlineOf } from "./describe.js";
import { preview } from "./export.js";
import { BundleModel } from "./model/bundle.js";
import { overwrites } from "./patch/operations.js";
import { repairerOf } from "./patch/repair.js";
import { profileOf } from "./profile.js";
import { validate } from "./validate/bundle.js";

export const harn: Format<Bundle> = {
  runtime: "harn",
  notJudged: NOT_JUDGED,
  terms: { edges: "Edges", policy: "Policy" },

  hasOwnId: true,
  idOf: ({ id }) => id,
  nameOf: ({ name }) => name,
  emptied: ({ schema_version, id }) => ({ schema_version, id, policy: { autonomy_tier: "shadow" } }),

  // Harn loads any bundle that fits the schema, and ignores nothing that validation does not warn of.
  open: () => [],

  validate(bundle, { limits, labels }) {
    const model = new BundleModel(bundle, limits);
    return validate(model, { unknownSteps: labels.protectedIn(bundle.id).filter((id) => !model.node(id)) }).report();
  },

  describe: (bundle, policy) => describeBundle(withItself(bundle, policy)),

  profile: (bundle, policy) => profileOf(withItself(bundle, policy)),

  outline(bundle, policy) {
    const comparison = withItself(bundle, policy);
    return outlineOf(comparison.after, comparison);
  },

  compare: (before, after, policy, history) => editedTo(after, new BundleModel(before, policy.limits), policy, history),

  patch(before, patch, policy) {
    const model = new BundleModel(before, policy.limits);
    const change = patchedBy(patch, model, policy);
    const search = (judge: Judge) => repair(patch, change, repairerOf(model, policy), judge, policy.limits);
    return Object.assign(change, { repair: search });
  },

  overwrites,
  preview: (bundle, { limits }) => preview(new BundleModel(bundle, limits)),
  decide: (bundle, call, { limits }) => decide(new BundleModel(bundle, limits), call),
};

/** The analyses all work on a pair, so one bundle is read as a change that changes nothing. */
function withItself(bundle: Bundle, { limits, labels, ceiling }: Policy): Comparison {
  const model = new BundleModel(bundle, limits);
  return new Comparison(model, model, { parent: ceiling, labels });
}
