// Runs every rule on two bundles, and offers what was found as a `Change`.

import type { Bundle } from "../../schema/bundle.js";
import type { Operation, PatchOrList } from "../../schema/patch.js";
import type { GraphDiff } from "../../schema/reports.js";
import { lazy } from "../../util/collections.js";
import { changesBetween } from "../../util/json/changes.js";
import { isJsonPatch } from "../../util/json/patch.js";
import type { NewKeyOf } from "../../util/json/rewrite.js";
import { sameJson } from "../../util/json/spelling.js";
import type { Change, FileHistory, Policy } from "../format.js";
import { asValid, operationsOf, withUnreadResult } from "../patching.js";
import { describeAsPolicy } from "../permissions.js";
import type { Patched } from "../repair.js";
import { causesOf, lossesOf } from "./causes.js";
import { Comparison } from "./comparison.js";
import { holderChanges, newlyHeldIn, outlineOf } from "./describe.js";
import { additions, editedParts, graphDiff } from "./diff.js";
import { exportGraph } from "./export.js";
import { type BundleFact, FactWriter, riskOfAllowing } from "./facts.js";
import type { BundleModel } from "./model/bundle.js";
import { changedKeys, SHAPES } from "./model/shapes.js";
import { resultNotices } from "./notices/bundle.js";
import { isRisk, noticesOf } from "./notices/index.js";
import { type Application, apply, asItIs } from "./patch/apply.js";
import { gainsOf } from "./rules/index.js";
import { protectedStepGains } from "./rules/protected-steps.js";
import { validate } from "./validate/bundle.js";

/** A change, with what a repair's search needs beside. */
export interface BundleChange extends Change<Bundle>, Patched {
  gains: BundleFact[];
  notices: BundleFact[];
  comparison: Comparison;
}

export function patchedBy(patch: PatchOrList, before: BundleModel, policy: Policy): BundleChange {
  const application = apply(before, patch, policy.limits);
  const { after, faults, authors } = application;
  const operations = operationsOf(patch);
  // Harn drops the signature of a bundle that its operations change. JSON Patch does only what it says.
  const breaksSignature = after.spec.signature && !operations.every(isJsonPatch) && !sameJson(before.spec, after.spec);
  const result = breaksSignature ? { ...after.spec, signature: null } : after.spec;
  const change = changeOf(before, { application, result, operations }, policy, {});
  return faults.length > 0 ? withUnreadResult(change, faults, authors) : change;
}

export const editedTo = (result: Bundle, before: BundleModel, policy: Policy, history: FileHistory): BundleChange =>
  changeOf(before, { application: asItIs(before.revised(result)), result }, policy, history);

interface Edit {
  application: Application;
  /** The later bundle, without a signature that no longer holds. */
  result: Bundle;
  operations?: Operation[];
}

function changeOf(before: BundleModel, edit: Edit, policy: Policy, history: FileHistory): BundleChange {
  const { application, result, operations } = edit;
  const { after, errors, authors, writes, newIds } = application;
  const { isDeleted, isNewBundle } = history;
  const comparison = new Comparison(before, after, { ...history, parent: policy.ceiling, labels: policy.labels });
  const writer = new FactWriter(comparison, authors, operations);
  const validation = validate(after, { unknownSteps: comparison.unknownSteps, wantsWarnings: policy.wantsWarnings });
  for (const error of validation.errors) writer.blame(error);
  const diff = lazy(() => graphDiff(before, after, comparison.earlierIds));
  // What is deleted can do nothing. But it could come back without a step that it had to keep.
  const found = isDeleted ? protectedStepGains(comparison) : gainsOf(comparison);
  const causes = causesOf(comparison, found);
  const hasNewGain = causes.some(({ excess }) => excess !== "preexisting");
  const hasEffect = comparison.added.length > 0 || hasNewGain || differs(before.spec, result, diff());
  const isMoot = errors.length > 0 || isDeleted;
  const { wantsNotices } = policy;
  const noticed = isMoot
    ? []
    : [...noticesOf(comparison, found, wantsNotices), ...resultNotices(before.spec, result, hasEffect)];
  const notices = noticed.filter((each) => wantsNotices || isRisk(each)).map((each) => writer.ofNotice(each));
  const gains = causes.map((cause) => writer.ofGain(cause));
  return {
    applyErrors: errors,
    validation: isDeleted ? asValid(validation) : validation,
    gains,
    notices: [...notices, ...gains.flatMap(riskOfAllowing)],
    result,
    hasResult: errors.length === 0,
    comparison,
    authors,
    writes,
    hasEffect,
    diff,
    newKeyOf: keysOfRenamedNodes(result, newIds),
    losses: () => lossesOf(comparison, causes).map((cause) => writer.ofLoss(cause)),
    jsonPatch: () => changesBetween(before.spec, result, policy.limits, ["/workflow/edges"]),
    editedParts: () => editedParts(isNewBundle ? {} : before.spec, result, comparison.earlierIds),
    permissions: () => ({ before: describeAsPolicy(before.requested), after: describeAsPolicy(after.requested) }),
    additions: () => additions(before, after),
    holders: () => holderChanges(comparison),
    newlyHeld: () => newlyHeldIn(comparison),
    outlines: () => ({
      before: outlineOf(comparison.before, comparison),
      after: outlineOf(after, comparison),
      reworded: diff().updated_capsules.map((id) => after.spec.prompt_capsules?.[id]?.node_id ?? ""),
    }),
    export: (report) => exportGraph(after, report),
  };
}

function differs(before: Bundle, result: Bundle, diff: GraphDiff): boolean {
  if (Object.values(diff).some((list) => list.length > 0)) return true;
  if (changedKeys(before, result, SHAPES.bundle, (key) => key !== "workflow").length > 0) return true;
  const isOutsideGraph = (key: string) => key !== "nodes" && key !== "edges";
  return changedKeys(before.workflow, result.workflow, SHAPES.workflow, isOutsideGraph).length > 0;
}

const keysOfRenamedNodes = (result: Bundle, newIds: ReadonlyMap<string, string>): NewKeyOf => {
  const taken = new Set(newIds.values());
  return (edited, key) => {
    if (edited !== result.workflow?.nodes) return key;
    return newIds.get(key) ?? (taken.has(key) ? undefined : key);
  };
};
