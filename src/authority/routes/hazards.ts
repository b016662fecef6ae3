import { hashOf } from "../../json/canonical.js";
import { pathOfLink, type Vertex } from "../../model/graph.js";
import { ANY_LOST_EDGE, lostEdges } from "../../patch/draft.js";
import { sorted } from "../../support/order.js";
import { show, showAll } from "../../support/words.js";
import type { Gain } from "../gain.js";
import { choiceOf, isUnbranched, isYes } from "./passes.js";
import type { Routes } from "./routes.js";

// Three more changes are bypasses, because of how Harn runs them.

const kind = "approval_bypass";

export function hazards(routes: Routes): Gain[] {
  if (routes.isUnchanged) return [];
  const joins = routes.after.vertices.filter(({ node }) => node.kind === "join");
  const gates = routes.after.vertices.filter(({ node }) => node.isGate);
  return [
    ...gates.flatMap((gate) => outcomesFallingThrough(routes, gate)),
    ...joins.flatMap((join) => passesIntoJoin(routes, join)),
    ...(joins.length > 0 ? stuckJoins(routes) : []),
  ];
}

/** An outcome that loses its edge takes the unbranched one. */
function outcomesFallingThrough(routes: Routes, gate: Vertex): Gain[] {
  const old = routes.earlier(gate);
  if (!old?.node.isGate || !old.outgoing.some(isUnbranched) || old.outgoing.every(isUnbranched)) return [];
  const kept = new Set(gate.outgoing.map(({ branch }) => branch));
  const lost = sorted(
    old.outgoing.flatMap(({ branch }) => (branch === null || isYes(branch) || kept.has(branch) ? [] : branch)),
  );
  if (lost.length === 0) return [];
  const outcomes = showAll(lost);
  const identity = hashOf(lost);
  return gate.outgoing.filter(isUnbranched).map((link) => ({
    kind,
    node: link.to.id,
    ability: `run when ${show(gate.id)} answers ${outcomes}`,
    what: ["falls through", gate.id, identity],
    path: gate.node.path,
    causes: [lostEdges("from", gate.id)],
    hint: `Keep an edge for ${outcomes}: an outcome without one takes the unbranched edge.`,
    route: routes.witnessThrough(link, gate.id),
  }));
}

/** Harn counts an edge into a join once its source has run, whatever the outcome. */
function passesIntoJoin(routes: Routes, join: Vertex): Gain[] {
  if (!routes.hadGates()) return [];
  return join.incoming.flatMap((link): Gain[] => {
    const gate = routes.reach().labels[link.index]?.gate;
    if (!link.from || gate === undefined || !routes.isAdded(link)) return [];
    return [
      {
        kind,
        node: join.id,
        ability: `count ${show(link.from.id)} as passed, whatever it answers`,
        what: ["into a join", choiceOf(link)],
        path: pathOfLink(link),
        hint: "Put a step between: a join counts an edge once its source has run, whatever the outcome.",
        route: routes.witnessThrough(link, gate),
      },
    ];
  });
}

/** A node behind a join that can never run looks unreachable, so the next patch would find it unprotected. */
function stuckJoins(routes: Routes): Gain[] {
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
  return [...stuck].map((join) => ({
    kind,
    node: join.id,
    ability: "wait for ever",
    detail: `${show(join.id)} can now never run, so a later change would find what it guards unprotected.`,
    loss: `${show(join.id)} no longer waits for ever.`,
    what: "stuck",
    path: join.node.path,
    causes: [...join.incoming.filter((link) => routes.isAdded(link)).map(pathOfLink), join.node.path, ANY_LOST_EDGE],
    hint: "Give the join only inputs that can run before it.",
  }));
}
