import type { Vertex } from "../../model/graph.js";
import { spend } from "../../support/budget.js";
import { COST } from "../../support/costs.js";
import { oncePerComparison } from "../comparison.js";
import { highImpactSteps } from "../impact.js";
import type { Pass, Passes } from "./passes.js";
import { witnessAllowanceFor } from "./routes.js";

export interface OpenedStep {
  id: string;
  tools: string[];
}

/**
 * Tells which high-impact steps a bypass opens: those at or after its node that needed the passes, nearest first, and
 * no more than `most`. Like witnesses, they end once a report has searched for long enough.
 */
export const openedStepsIn = oncePerComparison((comparison) => {
  const routes = comparison.routes();
  const highImpact = highImpactSteps(comparison);
  let allowance = witnessAllowanceFor(routes.after);
  return (id: string, passes: Passes, most: number): OpenedStep[] => {
    const opened: OpenedStep[] = [];
    const found = new Set([routes.after.byId.get(id) as Vertex]);
    for (const vertex of found) {
      const old = routes.earlier(vertex);
      const tools = old && highImpact.had(old.node) ? highImpact.toolsOf(vertex) : [];
      const isOpened = (earlier: Vertex) =>
        !routes.guards().reach.runsWithout(earlier, passes) && routes.reach().runsWithout(vertex, passes);
      if (old && tools.length > 0 && isOpened(old)) opened.push({ id: vertex.id, tools });
      allowance -= vertex.outgoing.length;
      if (opened.length >= most || allowance < 0) break;
      spend(COST.flowLink * vertex.outgoing.length);
      for (const { index, to } of vertex.outgoing) if (!passes.has(routes.reach().labels[index] as Pass)) found.add(to);
    }
    return opened;
  };
});
