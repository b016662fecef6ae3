import type { Vertex } from "../../model/graph.js";
import { sorted } from "../../support/order.js";
import type { RouteGain } from "../gain.js";
import { isUnbranched, isYes } from "./passes.js";
import type { Routes } from "./routes.js";

/** Three more changes are bypasses, because of how Harn runs them. There is a gain exactly when one is made. */
export function hazards(routes: Routes): RouteGain[] {
  if (routes.isUnchanged) return [];
  const joins = routes.after.vertices.filter(({ node }) => node.kind === "join");
  const gates = routes.after.vertices.filter(({ isGate }) => isGate);
  return [
    ...gates.flatMap((gate) => outcomesFallingThrough(routes, gate)),
    ...joins.flatMap((join) => passesIntoJoin(routes, join)),
    ...(joins.length > 0 ? stuckJoins(routes) : []),
  ];
}

/** A gate has no edge left for a branch that had one, other than a yes, while it has an unbranched edge and had one. */
function outcomesFallingThrough(routes: Routes, gate: Vertex): RouteGain[] {
  const old = routes.earlier(gate);
  if (!old?.isGate || !old.outgoing.some(isUnbranched)) return [];
  const kept = new Set(gate.outgoing.map(({ branch }) => branch));
  const branches = old.outgoing.map(({ branch }) => branch).filter((branch) => branch !== null);
  const outcomes = sorted(branches.filter((branch) => !isYes(branch) && !kept.has(branch)));
  if (outcomes.length === 0) return [];
  return gate.outgoing.filter(isUnbranched).map((link) => ({
    rule: "outcome_falls_through",
    node: link.to.id,
    gate: gate.id,
    outcomes,
    route: routes.routeThrough(link),
  }));
}

/** A new edge that would give a pass enters a join. Harn counts it once its source has run, whatever the outcome. */
function passesIntoJoin(routes: Routes, join: Vertex): RouteGain[] {
  if (!routes.hadGates()) return [];
  return join.incoming.flatMap((link) => {
    const gate = routes.reach().labels[link.index]?.gate;
    if (!link.from || gate === undefined || !routes.isAdded(link)) return [];
    return { rule: "pass_enters_join", node: join.id, gate, link, route: routes.routeThrough(link) };
  });
}

/** A node that could be reached is left waiting on a join that can never run, so the next patch finds it unprotected. */
function stuckJoins(routes: Routes): RouteGain[] {
  const { before, after } = routes;
  const isLost = (vertex: Vertex) => {
    const old = routes.earlier(vertex);
    return old !== undefined && before.runs(old) && !after.runs(vertex);
  };
  // Walking back from the nodes that can no longer run, one with an input that does run is a join that waits.
  const idle = new Set(after.vertices.filter(isLost));
  const stuck = new Set<Vertex>();
  for (const vertex of idle) {
    for (const { from } of vertex.incoming) {
      if (from && after.runs(from)) stuck.add(vertex);
      else if (from) idle.add(from);
    }
  }
  return [...stuck].map(({ id, incoming }) => ({
    rule: "join_stuck",
    node: id,
    addedLinks: incoming.filter((link) => routes.isAdded(link)),
  }));
}
