import type { MarkGain } from "../../authority/gain.js";
import { lostNode } from "../../patch/authors.js";
import { show, showAll } from "../../support/words.js";
import { type Explainers, pathIn, REMEDY } from "../explanation.js";
import { newFlows } from "../flows.js";
import { changedQuestion } from "../questions.js";

/** Where the bundle may have held or denied an outward tool. */
const STOPS = [
  ["policy", "approval_required"],
  ["policy", "tool_policy"],
];

export const MARK_EXPLAINERS: Explainers<MarkGain> = {
  data_let_out: (gain, comparison) => {
    const explanation = newFlows(
      gain,
      comparison,
      (earlier, later) => `use ${later} to send out what ${earlier} reads,`,
    );
    return { ...explanation, suspects: [...(explanation.suspects ?? []), ...STOPS] };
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
