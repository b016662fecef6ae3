import { groupBy } from "../../support/collections.js";
import { without } from "../../support/shared-set.js";
import type { Comparison } from "../comparison.js";
import type { MarkGain } from "../gain.js";
import { dataFlowsOf } from "./data-flows.js";
import { EarlierDataFlows } from "./earlier-data-flows.js";
import { newFlowsInto } from "./new-flows.js";

/** There is a gain exactly when the result has a data flow between two tools that the earlier bundle did not have. */
export function newDataFlows(comparison: Comparison): MarkGain[] {
  const flows = dataFlowsOf(comparison);
  if (!flows || flows.outlets.length === 0) return [];
  const earlier = new EarlierDataFlows(comparison.before, flows.sets);
  return [...groupBy(flows.outlets, ({ vertex }) => vertex)].flatMap(([vertex, outlets]): MarkGain[] => {
    const followings = outlets.map((outlet) => ({
      tool: outlet.tool,
      sources: without(outlet.sources, earlier.sourcesLike(outlet)),
    }));
    const found = newFlowsInto(vertex, followings, flows);
    return found ? [{ rule: "data_let_out", node: vertex.id, ...found }] : [];
  });
}
