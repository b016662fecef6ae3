import type { ReviewGain, UnreviewedWork } from "../../authority/gain.js";
import type { Routes } from "../../authority/routes/routes.js";
import { idsAlong, pathOfLink } from "../../model/graph.js";
import { POLICY_FIELDS } from "../../model/node.js";
import { exampleOf } from "../../model/patterns.js";
import type { Path } from "../../support/pointer.js";
import { show, showAll } from "../../support/words.js";
import { type Explainers, pathIn, REMEDY } from "../explanation.js";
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

  work_unreviewed: (gain, { routes }) => {
    const { follows, flow } = gain;
    const { route = [], addedLinks = [] } = flow ?? {};
    const added = addedLinks.toReversed().map(pathOfLink);
    return {
      sentence: { can: `${followingText(gain)} with no approval in between`, route },
      hint: REMEDY,
      identity: follows.map(({ tool, checksum }) => [tool, checksum]),
      witness: flow ? { flow: idsAlong(route), tools: asTwoTools(flow.tools) } : null,
      path: added[0] ?? pathIn(gain),
      suspects: [...added, ...(route[0]?.from ? suspectsOfHolder(route[0].from.id, routes()) : [])],
    };
  },
};

/** With no new edge on the route, its first holder is new: by its tools, or because it has woken. */
function suspectsOfHolder(node: string, routes: Routes): Path[] {
  const wokenBy = routes.wokenBy(node);
  return wokenBy ? [wokenBy] : POLICY_FIELDS.map((field) => pathIn({ node }, field));
}

function followingText({ follows, firstSources: { some, count } }: UnreviewedWork): string {
  const earlier = [...some.map(show), ...(count > some.length ? [`${count - some.length} more`] : [])];
  return `use ${show(follows[0]?.tool)}${follows.length > 1 ? ", among others," : ""} after ${earlier.join(" or ")}`;
}

/** Where a pattern follows itself, any tool that it covers stands for the first. */
const asTwoTools = ([earlier = "", later = ""]: string[]) => [earlier === later ? exampleOf(earlier) : earlier, later];
