// No route skips an approval. `graph/bypasses.ts` finds most ways, and three more come of how Harn runs a graph.

import { findBypasses } from "../../../graph/bypasses.js";
import { idsAlong, type Link, type Vertex } from "../../../graph/graph.js";
import { choiceOf, isUnbranched, isYes, type Pass, type Passes } from "../../../graph/passes.js";
import { type Routes, type Skip, witnessAllowanceFor } from "../../../graph/routes.js";
import { WIDENINGS } from "../../../schema/kinds.js";
import { sortedUnique } from "../../../util/collections.js";
import { hashOf } from "../../../util/json/print.js";
import { COST, memoized, spend } from "../../../util/limits.js";
import { show, showAll } from "../../../util/text.js";
import type { Path } from "../../../util/values.js";
import type { Comparison } from "../comparison.js";
import { FROZEN, hashOfPasses } from "../fingerprints.js";
import { pathOfLink } from "../model/bundle.js";
import { ANY_LOST_EDGE, lostEdges } from "../patch/draft.js";
import { highImpactSteps } from "./impact.js";
import { type Explanation, pathIn, type Rules } from "./rule.js";

export type BypassGain =
  | { rule: "gate_skipped"; node: string; skip: Skip; departures: Link[]; addedLinks: Link[] }
  | { rule: "join_runs_early"; node: string; skip: Skip; needs: number; newInputs: Link[]; addedLinks: Link[] }
  | { rule: "holder_skips_gate"; tool: string; skip: Skip }
  | { rule: "outcome_falls_through"; node: string; gate: string; outcomes: string[]; route: Link[] }
  | { rule: "pass_enters_join"; node: string; gate: string; link: Link; route: Link[] }
  | { rule: "join_stuck"; node: string; addedLinks: Link[] };

export const bypasses = (routes: Routes): BypassGain[] =>
  findBypasses(routes).map((bypass) =>
    bypass.isJoin ? { rule: "join_runs_early", ...bypass } : { rule: "gate_skipped", ...bypass },
  );

/** Three changes skip an approval with no new route round it, because of how Harn runs gates and joins. */
export function hazards(routes: Routes): BypassGain[] {
  if (routes.isUnchanged) return [];
  const joins = routes.after.vertices.filter(({ node }) => node.kind === "join");
  const gates = routes.after.vertices.filter(({ isGate }) => isGate);
  return [
    ...gates.flatMap((gate) => outcomesFallingThrough(routes, gate)),
    ...joins.flatMap((join) => passesIntoJoin(routes, join)),
    ...(joins.length > 0 ? stuckJoins(routes) : []),
  ];
}

/**
 * A gate loses its edge for an outcome such as "denied". Harn then sends that outcome down the gate's unbranched edge,
 * which may be the one that a yes takes.
 */
function outcomesFallingThrough(routes: Routes, gate: Vertex): BypassGain[] {
  const old = routes.earlier(gate);
  if (!old?.isGate || !old.outgoing.some(isUnbranched)) return [];
  const kept = new Set(gate.outgoing.map(({ branch }) => branch));
  const branches = old.outgoing.flatMap((link) => (isYes(link) ? [] : (link.branch ?? [])));
  const outcomes = sortedUnique(branches.filter((branch) => !kept.has(branch)));
  if (outcomes.length === 0) return [];
  return gate.outgoing.filter(isUnbranched).map((link) => ({
    rule: "outcome_falls_through",
    node: link.to.id,
    gate: gate.id,
    outcomes,
    route: routes.routeThrough(link),
  }));
}

/**
 * A new edge leads from a gate straight into a join. Harn counts it once the gate has run, so a no would pass for a
 * yes.
 */
function passesIntoJoin(routes: Routes, join: Vertex): BypassGain[] {
  if (!routes.hadGates()) return [];
  return join.incoming.flatMap((link) => {
    const gate = routes.reach().linkPasses[link.index]?.gate;
    if (!link.from || gate === undefined || !routes.isAdded(link)) return [];
    return { rule: "pass_enters_join", node: join.id, gate, link, route: routes.routeThrough(link) };
  });
}

/** A reachable node is left waiting on a join that can never run, so the next patch finds it unprotected. */
function stuckJoins(routes: Routes): BypassGain[] {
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
  const isAdded = (link: Link) => routes.isAdded(link);
  return [...stuck].map(({ id, incoming }) => ({ rule: "join_stuck", node: id, addedLinks: incoming.filter(isAdded) }));
}

interface OpenedStep {
  id: string;
  tools: string[];
}

/**
 * Tells which high-impact steps a bypass opens: those at or after its node that needed the passes, nearest first, and
 * no more than `most`. Like witnesses, they end once a report has searched for long enough.
 */
const openedStepsIn = memoized((comparison: Comparison) => {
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
      for (const { index, to } of vertex.outgoing)
        if (!passes.has(routes.reach().linkPasses[index] as Pass)) found.add(to);
    }
    return opened;
  };
});

const NO_TOOL_HINT = "Lead the new route into the gate, or end it at a separate node for this outcome.";
const GATES_TO_SUSPECT = 8;

const hashOfOutcomes = memoized((outcomes: string[]) => hashOf(outcomes));

const routeEvidence = (route: Link[], gates: string[]) =>
  route.length > 0 && gates.length > 0 ? { route: idsAlong(route), gates } : undefined;

/** No person is asked at any of the nodes that are skipped. */
const skipsOnlySteps = ({ gates }: Skip, { before }: Comparison) =>
  gates.length > 0 && gates.every((id) => !before.node(id)?.isGate);

function passText({ kind, link: { from, to, branch, trigger } }: Pass): string {
  if (!from) return `the trigger ${show(trigger)}, which starts at ${show(to.id)}`;
  if (kind === "join") return `the join ${show(from.id)}`;
  return branch === null ? show(from.id) : `${show(from.id)} on ${show(branch)}`;
}

const MOST_PASSES_NAMED = 3;

/** The words for a node that needed no single gate, because it had an exemption or one of several. */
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
  const named = sortedUnique([...passes].map(passText)).slice(0, MOST_PASSES_NAMED);
  const more = passes.size > named.length ? [`${passes.size - named.length} more`] : [];
  return `other than after ${[...named, ...more].join(" or ")}`;
});

function withoutText(skip: Skip, comparison: Comparison): string {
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

/** The added link nearest to the node is to blame. With none, an edge that was removed is, or a gate's new kind. */
export function suspectsOfSkip(node: string, gates: string[], addedLinks: Link[]): Path[] {
  const atGates = gates
    .slice(0, GATES_TO_SUSPECT)
    .flatMap((gate) => [lostEdges("from", gate), pathIn({ node: gate }, "kind")]);
  return [...addedLinks.slice(0, 1).map(pathOfLink), lostEdges("to", node), ...atGates, ANY_LOST_EDGE];
}

function bypassOfNode(
  gain: { node: string; skip: Skip; addedLinks: Link[] },
  comparison: Comparison,
): Omit<Explanation, "identity"> {
  const { node, skip, addedLinks } = gain;
  const [nearest] = addedLinks;
  return {
    sentence: {
      can: `run ${withoutText(skip, comparison)}`,
      route: skip.route,
      consequence: () => opening(node, skip.passes, comparison),
    },
    hint: withWarning(hintForBypassOf(gain, comparison), gain, comparison),
    witness: routeEvidence(skip.route, skip.gates),
    path: nearest ? pathOfLink(nearest) : pathIn(gain),
    suspects: suspectsOfSkip(node, skip.gates, addedLinks),
  };
}

export const BYPASS_RULES: Rules<BypassGain> = {
  gate_skipped: {
    kind: "approval_bypass",
    explain: (gain, comparison) => ({
      ...bypassOfNode(gain, comparison),
      identity: [hashOfPasses(gain.skip.named), sortedUnique(gain.departures.map(choiceOf))],
    }),
  },
  join_runs_early: {
    kind: "approval_bypass",
    explain: (gain, comparison) => ({
      ...bypassOfNode(gain, comparison),
      identity: [hashOfPasses(gain.skip.named), gain.needs, gain.newInputs.map(choiceOf).sort()],
    }),
  },
  holder_skips_gate: {
    kind: "approval_bypass",
    explain: (gain, comparison) => ({
      sentence: { can: `use ${show(gain.tool)} ${withoutText(gain.skip, comparison)}`, route: gain.skip.route },
      hint: withWarning(`Put it behind the gates that ${show(gain.holding?.like)} is behind.`, gain, comparison),
      identity: ["holder", hashOfPasses(gain.skip.named)],
      witness: routeEvidence(gain.skip.route, gain.skip.gates),
    }),
  },
  outcome_falls_through: {
    kind: "approval_bypass",
    explain: ({ gate, outcomes, route }) => ({
      sentence: { can: `run when ${show(gate)} answers ${showAll(outcomes)}`, route },
      hint: `Keep an edge for ${showAll(outcomes)}: an outcome without one takes the unbranched edge.`,
      identity: [FROZEN.fallsThrough, gate, hashOfOutcomes(outcomes)],
      witness: routeEvidence(route, [gate]),
      path: pathIn({ node: gate }),
      suspects: [lostEdges("from", gate)],
    }),
  },
  pass_enters_join: {
    kind: "approval_bypass",
    explain: ({ gate, link, route }) => ({
      sentence: { can: `count ${show(link.from?.id)} as passed, whatever it answers`, route },
      hint: "Put a step between: a join counts an edge once its source has run, whatever the outcome.",
      identity: [FROZEN.intoAJoin, choiceOf(link)],
      witness: routeEvidence(route, [gate]),
      path: pathOfLink(link),
    }),
  },
  join_stuck: {
    kind: "approval_bypass",
    explain: (gain) => ({
      sentence: {
        says: `${show(gain.node)} can now never run, so a later change would find what it guards unprotected.`,
        loss: `${show(gain.node)} no longer waits for ever.`,
      },
      hint: "Give the join only inputs that can run before it.",
      identity: "stuck",
      suspects: [...gain.addedLinks.map(pathOfLink), pathIn(gain), ANY_LOST_EDGE],
    }),
  },
};
