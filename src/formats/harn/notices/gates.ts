// An approver is asked what they were, and a new gate guards something.

import { isEnteredFrom } from "../../../graph/graph.js";
import { canonical } from "../../../util/json/print.js";
import { show, showAll } from "../../../util/text.js";
import { isBlank } from "../../../util/values.js";
import type { Comparison } from "../comparison.js";
import type { BundleModel } from "../model/bundle.js";
import type { NodeModel } from "../model/node.js";
import { changedPartsOf, hasPrompt, type Question, questionOf } from "../model/text.js";
import { changedQuestion } from "../rules/rule.js";
import type { NoticeRules } from "./notice.js";

export type GateNotice =
  | { rule: "gate_gone"; kind: "gate_changed"; node: string }
  | { rule: "gate_reworded"; kind: "gate_changed"; node: string; parts: string[]; from: Question; to: Question }
  | { rule: "gate_idle"; kind: "idle_gate"; node: string };

const QUESTION_FIELDS = ["task_label", "prompt", "system"];

/** An earlier gate is gone, or its question changed: the approver is asked something else, or nothing. */
export function changedGates({ before, after, removed, maybeReworded, earlierIds }: Comparison): GateNotice[] {
  if (!before.nodes.some(({ isGate }) => isGate)) return [];
  const noLongerGates = maybeReworded().flatMap(({ was, is }) => (is.isGate ? [] : was));
  const gone = [...removed, ...noLongerGates].filter(({ isGate }) => isGate);
  const reworded = maybeReworded()
    .filter(({ was, is }) => was.isGate && is.isGate)
    .flatMap(({ was, is }): GateNotice[] => {
      const from = questionOfGate(before, was, earlierIds.get(is.id) ?? is.id);
      const to = questionOfGate(after, is, is.id);
      const parts = changedPartsOf(from, to).filter((part) => part !== "id" || !hasWords(after, is));
      return parts.length > 0 ? [{ rule: "gate_reworded", kind: "gate_changed", node: is.id, parts, from, to }] : [];
    });
  return [...gone.map(({ id }): GateNotice => ({ rule: "gate_gone", kind: "gate_changed", node: id })), ...reworded];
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
export function idleGates({ after, added }: Comparison): GateNotice[] {
  return added
    .flatMap(({ id, isGate }) => (isGate && after.graph.byId.get(id)) || [])
    .filter((gate) => {
      const previous = new Set(gate.incoming.map(({ from }) => from).filter((from) => from !== gate));
      return gate.outgoing.every(({ to }) => isEnteredFrom(to, previous));
    })
    .map(({ id }) => ({ rule: "gate_idle", kind: "idle_gate", node: id }));
}

export const GATE_NOTICES: NoticeRules<GateNotice> = {
  gate_gone: ({ node }) => ({ sentence: `Nobody is asked at ${show(node)} any more.`, identity: "gone" }),
  gate_reworded: (notice, comparison) => ({
    sentence: `The approver at ${show(notice.node)} may be asked something else: its ${showAll(notice.parts)} changed.`,
    identity: notice.to,
    ...changedQuestion(notice, comparison),
  }),
  gate_idle: ({ node }) => ({
    sentence: `${show(node)} guards nothing: what it leads to can still run without it.`,
    identity: null,
  }),
};
