import { type Graph, type Link, leadingTo, type Vertex } from "../model/graph.js";
import type { NodeModel } from "../model/node.js";
import { changedPartsOf, questionOf } from "../model/questions.js";
import { memoized } from "../support/memo.js";
import { isBlank } from "../support/values.js";
import type { Comparison } from "./comparison.js";
import type { ReviewGain } from "./gain.js";
import { Guards } from "./routes/guards.js";
import { doesWork } from "./routes/own-steps.js";
import type { Routes } from "./routes/routes.js";

const TEST_FIELDS = ["prompt", "system", "metadata", "model_policy", "branch_semantics"];

/**
 * An exemption is only as narrow as its test: "under $500" can become "under $50,000". There is a gain exactly when a
 * node that has an exemption in both bundles tests in another way. At a gate it is a person who decides.
 */
export function retestedExemptions({ before, after, routes, maybeReworded }: Comparison): ReviewGain[] {
  return maybeReworded()
    .filter(({ was }) => exempted(routes(), was))
    .flatMap(({ was, is }): ReviewGain[] => {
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

/** A new gate on the branch frees no test, since the author of the change also words that gate. */
function stillExempts({ after, reach }: Routes, { id }: NodeModel): boolean {
  const vertex = after.byId.get(id) as Vertex;
  const exempts = ({ index, to }: Link) => reach().labels[index]?.kind === "exemption" && aheadOfWork(after).has(to);
  return Guards.of(after).hasWayRound(vertex) || vertex.outgoing.some(exempts);
}

const aheadOfWork = memoized(({ vertices }: Graph) => leadingTo(vertices.filter(doesWork)));
