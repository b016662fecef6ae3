import type { Graph } from "../model/graph.js";
import type { NodeModel } from "../model/node.js";
import { changedPartsOf, questionOf } from "../model/questions.js";
import { isBlank } from "../support/values.js";
import type { Comparison } from "./comparison.js";
import type { ReviewGain } from "./gain.js";
import { Guards } from "./routes/guards.js";

const TEST_FIELDS = ["prompt", "system", "metadata", "model_policy", "branch_semantics"];

/**
 * An exemption is only as narrow as its test: "under $500" can become "under $50,000". There is a gain exactly when a
 * condition that has an exemption in both bundles tests in another way.
 */
export function retestedExemptions({ before, after, routes, maybeReworded }: Comparison): ReviewGain[] {
  return maybeReworded()
    .filter(({ was, is }) => was.kind === "condition" && is.kind === "condition")
    .flatMap(({ was, is }): ReviewGain[] => {
      const hasOnlyLabel = isBlank(was.spec.prompt) && !before.capsuleOf(was.id);
      const fields = hasOnlyLabel ? [...TEST_FIELDS, "task_label"] : TEST_FIELDS;
      const from = questionOf(before, was, fields);
      const to = questionOf(after, is, fields);
      const parts = changedPartsOf(from, to);
      if (parts.length === 0 || !routes().hadGates()) return [];
      if (!exempts(routes().before, was) || !exempts(routes().after, is)) return [];
      return [{ rule: "exemption_retested", node: is.id, parts, from, to }];
    });
}

function exempts(graph: Graph, { id }: NodeModel): boolean {
  const condition = graph.byId.get(id);
  return condition !== undefined && Guards.of(graph).hasExemption(condition);
}
