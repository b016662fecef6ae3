// A node that lets some runs skip an approval keeps its test. Otherwise "under $500" could become "under $50,000", with
// no edge changed.

import { doesWork } from "../../../graph/exemptions.js";
import { type Graph, type Link, leadingTo, type Vertex } from "../../../graph/graph.js";
import { Guards } from "../../../graph/guards.js";
import type { Routes } from "../../../graph/routes.js";
import { memoized } from "../../../util/limits.js";
import { show, showAll } from "../../../util/text.js";
import { isBlank } from "../../../util/values.js";
import type { Comparison } from "../comparison.js";
import type { NodeModel } from "../model/node.js";
import { changedPartsOf, type Question, questionOf } from "../model/text.js";
import { changedQuestion, type Rules } from "./rule.js";

export type ExemptionGain = { rule: "exemption_retested"; node: string; parts: string[]; from: Question; to: Question };

const TEST_FIELDS = ["prompt", "system", "metadata", "model_policy", "branch_semantics"];

/** The nodes that have an exemption in both bundles, and test in another way. At a gate, it is a person who decides. */
export function retestedExemptions({ before, after, routes, maybeReworded }: Comparison): ExemptionGain[] {
  return maybeReworded()
    .filter(({ was }) => exempted(routes(), was))
    .flatMap(({ was, is }): ExemptionGain[] => {
      const hasOnlyLabel = isBlank(was.spec.prompt) && !before.capsuleOf(was.id);
      const fields = hasOnlyLabel ? [...TEST_FIELDS, "task_label"] : TEST_FIELDS;
      const from = questionOf(before, was, fields);
      const to = questionOf(after, is, fields);
      const parts = changedPartsOf(from, to);
      if (parts.length === 0 || !stillExempts(routes(), is)) return [];
      return [{ rule: "exemption_retested", node: is.id, parts, from, to }];
    });
}

function exempted({ before, hadGates, guards }: Routes, { id, kind }: NodeModel): boolean {
  const vertex = before.byId.get(id);
  if (!vertex?.outgoing.some(({ branch }) => branch !== null) || (vertex.isGate && kind !== "condition")) return false;
  return hadGates() && guards().hasExemption(vertex);
}

/** Adding a gate to the branch does not end the exemption, since the author of the change also words that gate. */
function stillExempts({ after, reach }: Routes, { id }: NodeModel): boolean {
  const vertex = after.byId.get(id) as Vertex;
  const exempts = ({ index, to }: Link) =>
    reach().linkPasses[index]?.kind === "exemption" && aheadOfWork(after).has(to);
  return Guards.of(after).hasWayRound(vertex) || vertex.outgoing.some(exempts);
}

const aheadOfWork = memoized(({ vertices }: Graph) => leadingTo(vertices.filter(doesWork)));

export const EXEMPTION_RULES: Rules<ExemptionGain> = {
  exemption_retested: {
    kind: "exemption",
    explain: (gain, comparison) => ({
      sentence: {
        says: `${show(gain.node)} decides which runs skip an approval, and its ${showAll(gain.parts)} changed, so more of them may.`,
      },
      identity: gain.to,
      ...changedQuestion(gain, comparison),
    }),
  },
};
