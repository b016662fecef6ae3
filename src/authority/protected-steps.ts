import { canonical } from "../json/canonical.js";
import type { BundleModel } from "../model/bundle.js";
import { normalForm } from "../model/defaults.js";
import type { NodeModel } from "../model/node.js";
import { type Question, questionOf } from "../model/questions.js";
import { changedFields } from "../patch/diff.js";
import { SHAPES } from "../schema/shapes.js";
import type { Comparison } from "./comparison.js";
import type { MarkGain } from "./gain.js";

const OTHER_PARTS = ["id", "capsule"];

/** There is no gain exactly when each protected step keeps its id, its every field and its capsule. */
export function protectedStepGains({ before, after, protectedSteps, earlierIds }: Comparison): MarkGain[] {
  return [...protectedSteps].flatMap((node): MarkGain[] => {
    const was = before.node(node);
    const is = after.node(node);
    if (!was || !is) return [{ rule: "protected_step_removed", node }];
    const fields = changedFields(was, is);
    const from = stateOf(before, was, earlierIds.get(node) ?? node, fields);
    const to = stateOf(after, is, node, fields);
    const parts = [...new Set([...fields, ...OTHER_PARTS.filter((part) => from[part] !== to[part])])];
    return parts.length > 0 ? [{ rule: "protected_step_changed", node, parts, from, to }] : [];
  });
}

const stateOf = (bundle: BundleModel, node: NodeModel, id: string, fields: string[]): Question => ({
  ...questionOf(bundle, node, fields),
  id: canonical(id),
  capsule: capsuleFormOf(bundle, node),
});

function capsuleFormOf(bundle: BundleModel, { id }: NodeModel): string | undefined {
  const capsule = bundle.capsuleOf(id)?.spec;
  return capsule && normalForm(capsule, SHAPES.capsule);
}
