import type { Comparison } from "../../authority/comparison.js";
import type { MarkGain, NewFlows } from "../../authority/gain.js";
import { lostNode } from "../../patch/authors.js";
import { show, showAll } from "../../support/words.js";
import { type Explainers, type Explanation, pathIn, REMEDY } from "../explanation.js";
import { newFlows, unreviewedText } from "../flows.js";
import { changedQuestion } from "../questions.js";

/** Where the bundle may have held or denied an outward tool. */
const STOPS = [
  ["policy", "approval_required"],
  ["policy", "tool_policy"],
];

function dataFlow(gain: NewFlows & { node: string }, comparison: Comparison, how: string): Explanation {
  const can = (earlier: string, later: string) => `use ${later} to send out what ${earlier} reads, ${how}`;
  const explanation = newFlows(gain, comparison, can);
  return { ...explanation, suspects: [...(explanation.suspects ?? []), ...STOPS] };
}

export const MARK_EXPLAINERS: Explainers<MarkGain> = {
  data_let_out: (gain, comparison) => dataFlow(gain, comparison, unreviewedText(gain, comparison)),

  data_let_through_gate: (gain, comparison) => {
    const explanation = dataFlow(gain, comparison, "behind a gate that may ask about something else");
    return { ...explanation, identity: ["through a gate", explanation.identity] };
  },

  protected_step_changed: (gain, comparison) => ({
    sentence: { says: `${show(gain.node)} is a protected step, and its ${showAll(gain.parts)} changed.` },
    hint: REMEDY,
    identity: gain.parts.map((part) => [part, gain.to[part] ?? null]),
    witness: null,
    ...changedQuestion(gain, comparison),
  }),

  protected_step_removed: (gain) => ({
    sentence: { says: `${show(gain.node)} is a protected step, and it is gone.` },
    hint: REMEDY,
    identity: "gone",
    witness: null,
    path: pathIn(gain),
    suspects: [lostNode(gain.node)],
  }),
};
