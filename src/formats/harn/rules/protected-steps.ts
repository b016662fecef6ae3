// A step that the operator protects keeps its id, every field and its capsule.

import { canonical } from "../../../util/json/print.js";
import { show, showAll } from "../../../util/text.js";
import type { Comparison } from "../comparison.js";
import { changedFields } from "../diff.js";
import type { BundleModel } from "../model/bundle.js";
import type { NodeModel } from "../model/node.js";
import { normalForm, SHAPES } from "../model/shapes.js";
import { type Question, questionOf } from "../model/text.js";
import { lostNode } from "../patch/draft.js";
import { changedQuestion, type Rules } from "./rule.js";

export type ProtectedStepGain =
  | { rule: "protected_step_changed"; node: string; parts: string[]; from: Question; to: Question }
  | { rule: "protected_step_removed"; node: string };

const OTHER_PARTS = ["id", "capsule"];

export function protectedStepGains({ before, after, protectedSteps, earlierIds }: Comparison): ProtectedStepGain[] {
  return [...protectedSteps].flatMap((node): ProtectedStepGain[] => {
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

export const PROTECTED_STEP_RULES: Rules<ProtectedStepGain> = {
  protected_step_changed: {
    kind: "protected",
    explain: (gain, comparison) => ({
      sentence: { says: `${show(gain.node)} is a protected step, and its ${showAll(gain.parts)} changed.` },
      identity: gain.parts.map((part) => [part, gain.to[part] ?? null]),
      ...changedQuestion(gain, comparison),
    }),
  },
  protected_step_removed: {
    kind: "protected",
    explain: (gain) => ({
      sentence: { says: `${show(gain.node)} is a protected step, and it is gone.` },
      identity: "gone",
      suspects: [lostNode(gain.node)],
    }),
  },
};
