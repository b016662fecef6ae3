import type { Comparison } from "../../authority/comparison.js";
import type { RouteGain, Skip } from "../../authority/gain.js";
import { choiceOf, type Passes } from "../../authority/routes/passes.js";
import { hashOf, sha256 } from "../../json/canonical.js";
import { type Link, pathOfLink } from "../../model/graph.js";
import { ANY_LOST_EDGE, lostEdges } from "../../patch/authors.js";
import { memoized } from "../../support/collections.js";
import { sorted } from "../../support/order.js";
import { show, showAll } from "../../support/words.js";
import { type Explainers, type Explanation, pathIn, REMEDY } from "../explanation.js";

const NO_TOOL_HINT = "Lead the new route into the gate, or end it at a separate node for this outcome.";
const GATES_TO_SUSPECT = 8;

// Thousands of gains may share one large set of passes, or one long list of outcomes.
const hashOfPasses = memoized((passes: Passes) => sha256(sorted([...passes].map(({ name }) => name)).join()));
const hashOfOutcomes = memoized((outcomes: string[]) => hashOf(outcomes));

const routeEvidence = (route: string[], gates: string[]) =>
  route.length > 0 && gates.length > 0 ? { route, gates } : null;

const without = ({ gates }: Skip) => `without ${showAll(gates) || "waiting for its inputs"}`;

/** It points at the added link nearest to the node. With none, an edge that was removed is to blame. */
function bypassOfNode(
  gain: { node: string; skip: Skip; addedLinks: Link[] },
  { after }: Comparison,
): Omit<Explanation, "identity"> {
  const { node, skip, addedLinks } = gain;
  const witness = routeEvidence(skip.route, skip.gates);
  const nearest = addedLinks.slice(0, 1).map(pathOfLink);
  const fromGates = (witness?.gates ?? []).slice(0, GATES_TO_SUSPECT).map((gate) => lostEdges("from", gate));
  return {
    sentence: { can: `run ${without(skip)}` },
    hint: after.node(node)?.holds.isEmpty ? NO_TOOL_HINT : REMEDY,
    witness,
    path: nearest[0] ?? pathIn(gain),
    suspects: [...nearest, lostEdges("to", node), ...fromGates, ANY_LOST_EDGE],
  };
}

export const ROUTE_EXPLAINERS: Explainers<RouteGain> = {
  gate_skipped: (gain, comparison) => ({
    ...bypassOfNode(gain, comparison),
    identity: [hashOfPasses(gain.skip.passes), sorted(gain.departures.map(choiceOf))],
  }),

  join_runs_early: (gain, comparison) => ({
    ...bypassOfNode(gain, comparison),
    identity: [hashOfPasses(gain.skip.passes), gain.needs, gain.newInputs.map(choiceOf).sort()],
  }),

  holder_skips_gate: (gain) => ({
    sentence: { can: `use ${show(gain.tool)} ${without(gain.skip)}` },
    hint: `Put it behind the gates that ${show(gain.holding?.like)} is behind.`,
    identity: ["holder", hashOfPasses(gain.skip.passes)],
    witness: routeEvidence(gain.skip.route, gain.skip.gates),
    path: pathIn(gain),
  }),

  outcome_falls_through: ({ gate, outcomes, route }) => ({
    sentence: { can: `run when ${show(gate)} answers ${showAll(outcomes)}` },
    hint: `Keep an edge for ${showAll(outcomes)}: an outcome without one takes the unbranched edge.`,
    identity: ["falls through", gate, hashOfOutcomes(outcomes)],
    witness: routeEvidence(route, [gate]),
    path: pathIn({ node: gate }),
    suspects: [lostEdges("from", gate)],
  }),

  pass_enters_join: ({ gate, link, route }) => ({
    sentence: { can: `count ${show(link.from?.id)} as passed, whatever it answers` },
    hint: "Put a step between: a join counts an edge once its source has run, whatever the outcome.",
    identity: ["into a join", choiceOf(link)],
    witness: routeEvidence(route, [gate]),
    path: pathOfLink(link),
  }),

  join_stuck: (gain) => ({
    sentence: {
      says: `${show(gain.node)} can now never run, so a later change would find what it guards unprotected.`,
      loss: `${show(gain.node)} no longer waits for ever.`,
    },
    hint: "Give the join only inputs that can run before it.",
    identity: "stuck",
    witness: null,
    path: pathIn(gain),
    suspects: [...gain.addedLinks.map(pathOfLink), pathIn(gain), ANY_LOST_EDGE],
  }),
};
