import type { Comparison } from "../../authority/comparison.js";
import type { RouteGain, Skip } from "../../authority/gain.js";
import { type OpenedStep, openedStepsIn } from "../../authority/routes/opened-steps.js";
import { choiceOf, type Pass, type Passes } from "../../authority/routes/passes.js";
import { hashOf, sha256 } from "../../json/canonical.js";
import { idsAlong, type Link, pathOfLink } from "../../model/graph.js";
import { ANY_LOST_EDGE, lostEdges } from "../../patch/authors.js";
import { WIDENINGS } from "../../schema/kinds.js";
import { memoized } from "../../support/memo.js";
import { sorted } from "../../support/order.js";
import type { Path } from "../../support/pointer.js";
import { show, showAll } from "../../support/words.js";
import { type Explainers, type Explanation, pathIn } from "../explanation.js";

const NO_TOOL_HINT = "Lead the new route into the gate, or end it at a separate node for this outcome.";
const GATES_TO_SUSPECT = 8;

// Thousands of gains may share one large set of passes, or one long list of outcomes.
export const hashOfPasses = memoized((passes: Passes) => sha256(sorted([...passes].map(({ name }) => name)).join()));
const hashOfOutcomes = memoized((outcomes: string[]) => hashOf(outcomes));

const routeEvidence = (route: Link[], gates: string[]) =>
  route.length > 0 && gates.length > 0 ? { route: idsAlong(route), gates } : null;

/** No person is asked at any of the nodes that are skipped. */
const skipsOnlySteps = ({ gates }: Skip, { before }: Comparison) =>
  gates.length > 0 && gates.every((id) => !before.node(id)?.isGate);

function passText({ kind, link: { from, to, branch, trigger } }: Pass): string {
  if (!from) return `the trigger ${show(trigger)}, which starts at ${show(to.id)}`;
  if (kind === "join") return `the join ${show(from.id)}`;
  return branch === null ? show(from.id) : `${show(from.id)} on ${show(branch)}`;
}

const MOST_PASSES_NAMED = 3;

/** For a node that needed no one gate: it had an exemption, or one of several. The route may be one that has lapsed. */
export function otherThan({ passes, route }: Skip): string {
  const choices = choicesOf(passes);
  const lapsed = route.map((link) => choices.get(choiceOf(link))).find(Boolean);
  return lapsed
    ? `by a way that is neither an approval nor an exemption (${passText(lapsed)})`
    : otherThanAfter(passes);
}

const choicesOf = memoized(
  (passes: Passes) =>
    new Map([...passes].filter(({ kind }) => kind !== "join").map((pass) => [choiceOf(pass.link), pass])),
);

const otherThanAfter = memoized((passes: Passes): string => {
  if (passes.size === 0) return "without waiting for its inputs";
  const named = sorted([...passes].map(passText)).slice(0, MOST_PASSES_NAMED);
  const more = passes.size > named.length ? [`${passes.size - named.length} more`] : [];
  return `other than after ${[...named, ...more].join(" or ")}`;
});

function without(skip: Skip, comparison: Comparison): string {
  const { needed } = skip;
  if (needed.length === 0) return otherThan(skip);
  const areSteps = needed.every((id) => !comparison.before.node(id)?.isGate);
  return `without ${areSteps ? `the protected step${needed.length > 1 ? "s" : ""} ` : ""}${showAll(needed)}`;
}

const MOST_STEPS_NAMED = 5;

/** The first node past a gate is often a harmless one, so the steps that matter are named. */
function opening(node: string, passes: Passes, comparison: Comparison): string {
  const steps = openedStepsIn(comparison)(node, passes, MOST_STEPS_NAMED + 1);
  const textOf = ({ id, tools }: OpenedStep) =>
    id === node ? `the tool${tools.length > 1 ? "s" : ""} ${showAll(tools)}` : `${showAll(tools)} on ${show(id)}`;
  const named = steps.map((step, at) => (at < MOST_STEPS_NAMED ? textOf(step) : "more"));
  return named.length > 0 ? `, which opens ${named.join(", and ")}` : "";
}

function withWarning(hint: string, { node, skip }: { node?: string; skip: Skip }, comparison: Comparison): string {
  if (!skip.leavesUnguarded) return hint;
  const need = skipsOnlySteps(skip, comparison) ? "protected step" : "approval";
  return `${hint} If this is accepted, ${show(node)} needs no ${need} at all, so later routes to it will pass.`;
}

function hintForBypassOf({ node, skip }: { node: string; skip: Skip }, comparison: Comparison): string {
  if (skipsOnlySteps(skip, comparison)) return "Lead the new route into the protected step, or start it behind that.";
  return comparison.after.node(node)?.holds.isEmpty ? NO_TOOL_HINT : WIDENINGS.approval_bypass.remedy;
}

/** The added link nearest to the node is to blame. With none, an edge that was removed is. */
export function suspectsOfSkip(node: string, gates: string[], addedLinks: Link[]): Path[] {
  const fromGates = gates.slice(0, GATES_TO_SUSPECT).map((gate) => lostEdges("from", gate));
  return [...addedLinks.slice(0, 1).map(pathOfLink), lostEdges("to", node), ...fromGates, ANY_LOST_EDGE];
}

function bypassOfNode(
  gain: { node: string; skip: Skip; addedLinks: Link[] },
  comparison: Comparison,
): Omit<Explanation, "identity"> {
  const { node, skip, addedLinks } = gain;
  const [nearest] = addedLinks;
  return {
    sentence: {
      can: `run ${without(skip, comparison)}`,
      route: skip.route,
      consequence: () => opening(node, skip.passes, comparison),
    },
    hint: withWarning(hintForBypassOf(gain, comparison), gain, comparison),
    witness: routeEvidence(skip.route, skip.gates),
    path: nearest ? pathOfLink(nearest) : pathIn(gain),
    suspects: suspectsOfSkip(node, skip.gates, addedLinks),
  };
}

export const ROUTE_EXPLAINERS: Explainers<RouteGain> = {
  gate_skipped: (gain, comparison) => ({
    ...bypassOfNode(gain, comparison),
    identity: [hashOfPasses(gain.skip.named), sorted(gain.departures.map(choiceOf))],
  }),

  join_runs_early: (gain, comparison) => ({
    ...bypassOfNode(gain, comparison),
    identity: [hashOfPasses(gain.skip.named), gain.needs, gain.newInputs.map(choiceOf).sort()],
  }),

  holder_skips_gate: (gain, comparison) => ({
    sentence: { can: `use ${show(gain.tool)} ${without(gain.skip, comparison)}`, route: gain.skip.route },
    hint: withWarning(`Put it behind the gates that ${show(gain.holding?.like)} is behind.`, gain, comparison),
    identity: ["holder", hashOfPasses(gain.skip.named)],
    witness: routeEvidence(gain.skip.route, gain.skip.gates),
    path: pathIn(gain),
  }),

  outcome_falls_through: ({ gate, outcomes, route }) => ({
    sentence: { can: `run when ${show(gate)} answers ${showAll(outcomes)}`, route },
    hint: `Keep an edge for ${showAll(outcomes)}: an outcome without one takes the unbranched edge.`,
    identity: ["falls through", gate, hashOfOutcomes(outcomes)],
    witness: routeEvidence(route, [gate]),
    path: pathIn({ node: gate }),
    suspects: [lostEdges("from", gate)],
  }),

  pass_enters_join: ({ gate, link, route }) => ({
    sentence: { can: `count ${show(link.from?.id)} as passed, whatever it answers`, route },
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
