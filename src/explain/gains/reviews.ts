import type { ReviewGain } from "../../authority/gain.js";
import { show, showAll } from "../../support/words.js";
import { type Explainers, REMEDY } from "../explanation.js";
import { newFlows } from "../flows.js";
import { changedQuestion } from "../questions.js";

export const REVIEW_EXPLAINERS: Explainers<ReviewGain> = {
  exemption_retested: (gain, comparison) => ({
    sentence: {
      says: `${show(gain.node)} decides which runs skip an approval, and its ${showAll(gain.parts)} changed, so more of them may.`,
    },
    hint: REMEDY,
    identity: gain.to,
    witness: null,
    ...changedQuestion(gain, comparison),
  }),

  work_unreviewed: (gain, comparison) =>
    newFlows(gain, comparison, (earlier, later) => `use ${later} after ${earlier}`),
};
