import type { Comparison } from "../authority/comparison.js";
import { dataFlowsOf } from "../authority/flows/data-flows.js";
import type { Vertex } from "../model/graph.js";
import type { CeilingReport, DataFlow } from "../schema/findings.js";
import { spendOnText } from "../support/budget.js";
import { byCodePoint } from "../support/order.js";
import { EMPTY_SET, intersection, type SharedSet, union, without } from "../support/shared-set.js";

/** A thousand tools of each sort can make a million flows. So the list ends once its routes name this many nodes. */
const MOST_NODES_NAMED = 200_000;
/** And the search for routes ends after this many edges. */
const MOST_SEARCHED = 2_000_000;

/** Each data flow of a bundle once, with a shortest route to the first holder at which it ends. */
export function listDataFlows(comparison: Comparison): Pick<CeilingReport, "flows" | "flows_left_out"> {
  const all = dataFlowsOf(comparison, MOST_SEARCHED);
  if (!all) return { flows: [], flows_left_out: 0 };
  const { outlets, sourcesOf, open, sets, toolsOf } = all;
  const flows: DataFlow[] = [];
  let room = MOST_NODES_NAMED;

  function list(target: Vertex, to: string, sources: SharedSet): void {
    let wanted = sources;
    for (const way of open.waysInto(target)) {
      if (wanted === EMPTY_SET || room <= 0) return;
      const found = intersection(toolsOf(way.source), wanted);
      if (found === EMPTY_SET) continue;
      wanted = without(wanted, found);
      const route = [way.source.id, ...way.route().map((link) => link.to.id)];
      const tools = sets.firstOf(found, room / route.length);
      room -= tools.length * route.length;
      for (const from of tools) flows.push({ from, to, route });
    }
  }

  const byTool = new Map<string, SharedSet>();
  for (const outlet of outlets) {
    const { vertex, tool } = outlet;
    const sources = sourcesOf(outlet);
    const listed = byTool.get(tool) ?? EMPTY_SET;
    list(vertex, tool, without(sources, listed));
    byTool.set(tool, union(listed, sources));
  }
  spendOnText(flows);
  const total = [...byTool.values()].reduce((sum, sources) => sum + Number(sets.countOf(sources)), 0);
  flows.sort((one, other) => byCodePoint(one.from, other.from) || byCodePoint(one.to, other.to));
  return { flows, flows_left_out: total - flows.length };
}
