import type { ReviewGain } from "../../authority/gain.js";
import { pathOfLink } from "../../model/graph.js";
import { POLICY_FIELDS } from "../../model/node.js";
import { ANY_LOST_EDGE } from "../../patch/authors.js";
import { show, showAll } from "../../support/words.js";
import { type Explainers, pathIn, REMEDY } from "../explanation.js";
import { newFlows, showSome, unreviewedText } from "../flows.js";
import { changedQuestion } from "../questions.js";

/** The fields in which a node can be made a model step, or made to act. */
const EDITABLE = ["prompt", "system", ...POLICY_FIELDS];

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
    newFlows(gain, comparison, (earlier, later) => `use ${later} after ${earlier} ${unreviewedText(gain, comparison)}`),

  work_after_approval: ({ node, tools, work, checksum, addedLinks }, { before, after, routes }) => {
    const [first = ""] = work.some;
    const names = showSome(work, "and");
    const edited = [
      ...EDITABLE.map((field) => pathIn({ node: first }, field)),
      ["prompt_capsules", after.capsuleOf(first)?.key ?? ""],
    ];
    const wokenBy = routes().wokenBy(first);
    const links = [...addedLinks.map(pathOfLink), ...(wokenBy ? [wokenBy] : [])];
    return {
      sentence: {
        says: `${show(node)} now uses ${showAll(tools)} after work by ${names} that comes behind the approval, so no approver sees it.`,
        loss: `${show(node)} no longer uses ${showAll(tools)} after work by ${names} that no approver sees.`,
      },
      hint: REMEDY,
      identity: ["after the approval", tools, checksum],
      witness: null,
      path: pathIn({ node }),
      suspects: before.node(first) ? [...links, ...edited, ANY_LOST_EDGE] : [pathIn({ node: first })],
    };
  },
};
