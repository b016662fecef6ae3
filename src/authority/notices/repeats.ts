import { type Component, Components } from "../../model/components.js";
import type { Link, Vertex } from "../../model/graph.js";
import type { NodeModel } from "../../model/node.js";
import { lazy } from "../../support/collections.js";
import { sorted } from "../../support/order.js";
import type { Comparison } from "../comparison.js";
import { actingInResult, acts } from "../flows/acting.js";
import type { Reach } from "../routes/reach.js";
import type { Routes } from "../routes/routes.js";
import type { NodeNotice } from "./guards.js";
import type { Guard } from "./notice.js";

/** A holder that acts and needs a pass is now on a cycle that collects none, and was not. */
export function repeats(comparison: Comparison, routes: Routes, guard: Guard): NodeNotice[] {
  if (!routes.hadGates()) return [];
  const isActing = actingInResult(comparison);
  const actingToolsOf = (node: NodeModel) => sorted(node.holds.all.filter((tool) => isActing(node, tool)));
  const didAct = (old: Vertex | undefined): old is Vertex =>
    old !== undefined && acts(old.node) && !comparison.marks.holdsOnlyRoutine(old.node);
  const newlyActing = comparison.withOtherPolicies
    .flatMap(({ id }) => routes.after.byId.get(id) ?? [])
    .filter((vertex) => !didAct(routes.earlier(vertex)) && actingToolsOf(vertex.node).length > 0);
  if (routes.isUnchanged && newlyActing.length === 0) return [];
  const earlierCycles = cyclesWithoutPass(routes.guards().reach);
  const cycles = cyclesWithoutPass(routes.reach());
  const didRepeat = (old: Vertex | undefined) => didAct(old) && earlierCycles.isOnCycle(old);

  // A new cycle has a new link on it, so no other need be found.
  const entered = routes.after.links.filter((link) => routes.isNew(link)).map(({ to }) => to);
  return [...new Set([...entered, ...newlyActing].map((vertex) => cycles.of(vertex)))].flatMap((component) => {
    const closing = lazy(() => closingLinkOf(component, routes));
    return component.members
      .filter(
        (vertex) => cycles.isOnCycle(vertex) && !routes.needsNoPass(vertex.id) && !didRepeat(routes.earlier(vertex)),
      )
      .flatMap(({ id, node }): NodeNotice[] => {
        const tools = actingToolsOf(node);
        return tools.length > 0
          ? [{ rule: "work_repeated", kind: "repeat", node: id, tools, link: closing(), guard }]
          : [];
      });
  });
}

/** An added link on the cycle, or else one into it, which may have woken a join there. */
function closingLinkOf({ members }: Component, routes: Routes): Link | undefined {
  const inside = new Set<Vertex | undefined>(members);
  const added = members.flatMap(({ incoming }) => incoming).filter((link) => routes.isAdded(link));
  return added.findLast(({ from }) => inside.has(from)) ?? added.at(-1);
}

/** A join's pass asks nobody, so it does not count. */
const cyclesWithoutPass = (reach: Reach) =>
  new Components(
    ({ index, from }) => from !== undefined && reach.runs(from) && reach.labels[index]?.gate === undefined,
  );
