import { groupBy } from "../../support/collections.js";
import { EMPTY_SET, type SharedSet, without } from "../../support/shared-set.js";
import type { Comparison } from "../comparison.js";
import type { MarkGain } from "../gain.js";
import { type DataFlows, dataFlowsOf } from "./data-flows.js";
import { EarlierDataFlows } from "./earlier-data-flows.js";
import { newFlowsInto } from "./new-flows.js";
import type { Outlet } from "./outlets.js";

/**
 * There is a gain exactly when an outward tool follows a private one that it did not follow, or follows it unreviewed
 * where it did not. A gate excuses no new pair: its approver may be asked about something else.
 */
export function newDataFlows(comparison: Comparison): MarkGain[] {
  const flows = dataFlowsOf(comparison);
  if (!flows || flows.outlets.length === 0) return [];
  const earlier = new EarlierDataFlows(comparison.before, flows.sets);
  const unreviewed = gainsAt(flows, "data_let_out", (outlet) =>
    without(flows.sourcesOf(outlet), earlier.sourcesLike(outlet, "unreviewed")),
  );
  if (!comparison.approvalRoutes().hadGates()) return unreviewed;
  const gated = flows.throughGates();
  const reviewed = gainsAt(gated, "data_let_through_gate", (outlet) => {
    const onlyReviewed = without(gated.sourcesOf(outlet), flows.sourcesOf(outlet));
    return onlyReviewed === EMPTY_SET ? EMPTY_SET : without(onlyReviewed, earlier.sourcesLike(outlet, "atAll"));
  });
  return [...unreviewed, ...reviewed];
}

function gainsAt(
  flows: DataFlows,
  rule: "data_let_out" | "data_let_through_gate",
  newSourcesOf: (outlet: Outlet) => SharedSet,
): MarkGain[] {
  return [...groupBy(flows.outlets, ({ vertex }) => vertex)].flatMap(([vertex, outlets]): MarkGain[] => {
    const followings = outlets.map((outlet) => ({ tool: outlet.tool, sources: newSourcesOf(outlet) }));
    const found = newFlowsInto(vertex, followings, flows);
    return found ? [{ rule, node: vertex.id, ...found }] : [];
  });
}
