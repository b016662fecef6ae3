import { canonical } from "../../json/canonical.js";
import type { BundleModel } from "../../model/bundle.js";
import { isEnteredFrom } from "../../model/graph.js";
import type { NodeModel } from "../../model/node.js";
import { changedPartsOf, type Question, questionOf } from "../../model/questions.js";
import { hasPrompt } from "../../model/text.js";
import { isBlank } from "../../support/values.js";
import type { Comparison } from "../comparison.js";
import type { Notice } from "./notice.js";

const QUESTION_FIELDS = ["task_label", "prompt", "system"];

/** An earlier gate is gone, or its question changed: the approver is asked something else, or nothing. */
export function changedGates({ before, after, removed, maybeReworded, earlierIds }: Comparison): Notice[] {
  const gone = [
    ...removed,
    ...maybeReworded()
      .filter(({ is }) => !is.isGate)
      .map(({ was }) => was),
  ].filter(({ isGate }) => isGate);
  const reworded = maybeReworded()
    .filter(({ was, is }) => was.isGate && is.isGate)
    .flatMap(({ was, is }): Notice[] => {
      const from = questionOfGate(before, was, earlierIds.get(is.id) ?? is.id);
      const to = questionOfGate(after, is, is.id);
      const parts = changedPartsOf(from, to).filter((part) => part !== "id" || !hasWords(after, is));
      return parts.length > 0 ? [{ rule: "gate_reworded", kind: "gate_changed", node: is.id, parts, from, to }] : [];
    });
  return [...gone.map(({ id }): Notice => ({ rule: "gate_gone", kind: "gate_changed", node: id })), ...reworded];
}

/** With none, its id is all that the approver is shown. */
function hasWords(bundle: BundleModel, node: NodeModel): boolean {
  const { task_label, metadata } = node.spec;
  return hasPrompt({ bundle, node }) || !isBlank(task_label) || !isBlank(String(metadata?.approval_prompt ?? ""));
}

function questionOfGate(bundle: BundleModel, gate: NodeModel, id: string): Question {
  const prompt = gate.spec.metadata?.approval_prompt;
  const approval_prompt = prompt == null ? undefined : canonical(prompt);
  return { id: canonical(id), ...questionOf(bundle, gate, QUESTION_FIELDS), approval_prompt };
}

/** Each node that a new gate leads to is still entered straight from a node before that gate. */
export function idleGates({ after, added }: Comparison): Notice[] {
  return added
    .flatMap(({ id, isGate }) => (isGate && after.graph.byId.get(id)) || [])
    .filter((gate) => {
      const previous = new Set(gate.incoming.map(({ from }) => from).filter((from) => from !== gate));
      return gate.outgoing.every(({ to }) => isEnteredFrom(to, previous));
    })
    .map(({ id }) => ({ rule: "gate_idle", kind: "idle_gate", node: id }));
}
