// A check is a step whose outcome later ones wait for, such as a test. No new route goes round one to a step that
// matters: with build → test → deploy, an edge from `build` to `deploy` is a risk.

import { Graph, type Link, leadingTo, type Vertex } from "../../../graph/graph.js";
import { Guards } from "../../../graph/guards.js";
import { needsLess } from "../../../graph/pass-sets.js";
import { Routes, type Skip } from "../../../graph/routes.js";
import { groupBy, lazy } from "../../../util/collections.js";
import { memoized } from "../../../util/limits.js";
import { show, showAll } from "../../../util/text.js";
import { type Comparison, newHoldersOf } from "../comparison.js";
import { hashOfPasses } from "../fingerprints.js";
import { type BundleModel, pathOfLink } from "../model/bundle.js";
import { nodeAt } from "../model/node.js";
import { type BypassGain, bypasses, hazards, otherThan, suspectsOfSkip } from "../rules/bypasses.js";
import { ClosestHolderFinder } from "../rules/closest-holder.js";
import { actingInResult, highImpactSteps } from "../rules/impact.js";
import { byWayOf, type Gainer, pathIn } from "../rules/rule.js";
import type { NoticeRules } from "./notice.js";

export type SkippedCheckNotice =
  | ({ rule: "check_skipped"; kind: "skipped_check" } & CheckSkip)
  | { rule: "command_dropped"; kind: "skipped_check"; command: string };

/** A node that a new route gets to without passing a check. */
interface CheckSkip {
  node: string;
  checks: string[];
  /** Undefined where an outcome of the one check is misread. */
  skip: Skip | undefined;
  route: Link[];
  addedLinks: Link[];
}

const PASSING_BRANCHES: unknown[] = ["success", "passed", "verify_pass"];

export const isPassing = (branch: string | null): boolean => PASSING_BRANCHES.includes(branch);

/** A step whose outcome others wait for, though no person is asked. */
export function isCheck(vertex: Vertex): boolean {
  const { isGate, kind, spec } = nodeAt(vertex);
  return (
    !isGate && (kind === "verify" || spec.verify != null || vertex.outgoing.some(({ branch }) => isPassing(branch)))
  );
}

/** No route may go round a node in `approval_required` either. */
const givesCheckPass = (vertex: Vertex, { approvalRequired }: BundleModel): boolean =>
  !vertex.isGate && (isCheck(vertex) || approvalRequired.has(vertex.id));

/** The most steps to spend on finding which branches go round a check. */
const MOST_SEARCHED = 1_000_000;

/**
 * The routes on which the earlier bundle's checks count as gates. Where the search for exemptions would be slow, every
 * branch of a condition is one. That finds more risks, and never fewer.
 */
export const checkRoutes = memoized(({ before, after, routes, protectedSteps, isRoutine }: Comparison): Routes => {
  const { vertices } = routes().before;
  const checks = new Set(vertices.filter((vertex) => givesCheckPass(vertex, before)).map(({ id }) => id));
  if (checks.size === 0) return routes();
  const earlier = new Graph(before, { protectedSteps, checks });
  const searches =
    earlier.vertices.filter(({ isGate, node }) => isGate || node.kind === "condition").length + earlier.starts.length;
  const guardsOf = searches * earlier.links.length > MOST_SEARCHED ? Guards.withEveryChoice : Guards.of;
  return new Routes(earlier, new Graph(after, { protectedSteps, checks }), { guardsOf, isRoutine });
});

/**
 * Finds bypasses as if each check were a gate, and keeps those that lead to a step that matters. Two checks may change
 * places. The notice is on the first node that the new route gets to, unless that has a real bypass.
 */
export function skippedChecks(comparison: Comparison, bypassed: ReadonlySet<string>): SkippedCheckNotice[] {
  if (comparison.routes().isUnchanged && newHoldersOf(comparison).every(({ tools }) => tools.length === 0)) return [];
  const routes = checkRoutes(comparison);
  if (routes === comparison.routes()) return [];
  const skipsIn = (gains: (BypassGain & Gainer)[]) =>
    gains.flatMap(checkSkipOf).filter(({ node }) => !bypassed.has(node));
  const at = ({ node }: CheckSkip) => routes.after.byId.get(node) as Vertex;
  const matters = (vertex: Vertex) => mattersTo(comparison, routes, vertex);
  const neededPass = (vertex: Vertex) => {
    const old = routes.earlier(vertex);
    return old !== undefined && routes.guards().isGuarded(old);
  };
  const guarded = lazy(() => routes.after.vertices.filter((vertex) => neededPass(vertex) && matters(vertex)));
  const beforeGuarded = lazy(() => leadingTo(guarded()));
  const beforeExposed = lazy(() => leadingTo(exposedSteps(comparison, routes, guarded())));
  const skips = [
    ...skipsIn(bypasses(routes)).filter((skip) => beforeExposed().has(at(skip))),
    ...skipsIn(hazards(routes)).filter((skip) => matters(at(skip)) || beforeGuarded().has(at(skip))),
    ...skipsIn(skipsOfHolders(comparison, routes)).filter((skip) => matters(at(skip))),
  ];
  return [...groupBy(skips, ({ node }) => node).values()].flatMap(([first]) =>
    first ? { rule: "check_skipped", kind: "skipped_check", ...first } : [],
  );
}

/** A gate, a high-impact step, or a step that acts and is neither a check nor a notification. */
function mattersTo(comparison: Comparison, routes: Routes, vertex: Vertex): boolean {
  const { before, after, labels } = comparison;
  const node = nodeAt(vertex);
  if ((vertex.isGate && !vertex.isCheck) || highImpactSteps(comparison).toolsOf(vertex).length > 0) return true;
  const old = routes.earlier(vertex);
  if (old?.node.doesWork && !old.isCheck) {
    return node.holds.all.some((tool) => !labels.isRoutine(tool));
  }
  const isCheck = old ? old.isCheck : givesCheckPass(vertex, after);
  const isNew = (tool: string) => !before.node(node.id)?.holds.covers(tool);
  const acts = node.holds.all.some((tool) => isNew(tool) && actingInResult(comparison)(node, tool));
  return acts && !isCheck && !node.isNotification;
}

/**
 * The steps that matter, and can now run having passed less. A new holder is compared with the earlier one that it is
 * most like.
 */
function exposedSteps(comparison: Comparison, routes: Routes, guarded: Vertex[]): Vertex[] {
  const finder = ClosestHolderFinder.for(comparison);
  const ofHolders = newHoldersOf(comparison).flatMap(({ node, tools }) => {
    const step = routes.after.byId.get(node.id) as Vertex;
    if (!mattersTo(comparison, routes, step)) return [];
    return tools.flatMap((tool) => {
      const closest = comparison.labels.isRoutine(tool) ? undefined : finder.closestTo(node, tool);
      return closest ? { step, old: routes.before.byId.get(closest.holder.id) as Vertex } : [];
    });
  });
  const pairs = [...guarded.map((step) => ({ step, old: routes.earlier(step) as Vertex })), ...ofHolders];
  const [olds, steps] = [pairs.map(({ old }) => old), pairs.map(({ step }) => step)];
  const isExposed = needsLess(routes, olds, steps);
  return pairs.filter(({ step, old }) => isExposed(step, old)).map(({ step }) => step);
}

/** The new holders of a tool that skip a check which every earlier holder like them had to pass. */
function skipsOfHolders(comparison: Comparison, routes: Routes): (BypassGain & Gainer)[] {
  const finder = ClosestHolderFinder.for(comparison);
  return newHoldersOf(comparison).flatMap(({ node, tools }) =>
    tools.flatMap((tool) => {
      const closest = comparison.labels.isRoutine(tool) ? undefined : finder.closestTo(node, tool);
      if (!closest || finder.hasAsClose(node, tool, ({ id }) => !routes.passesSkipped(id, node.id))) return [];
      const skip = routes.skipOfHolder(closest.holder.id, node.id);
      return skip ? { rule: "holder_skips_gate" as const, node: node.id, tool, skip } : [];
    }),
  );
}

function checkSkipOf(gain: BypassGain & Gainer): CheckSkip[] {
  const { node } = gain;
  if (gain.rule === "join_stuck" || node === undefined) return [];
  if ("gate" in gain) {
    return [
      { node, checks: [gain.gate], skip: undefined, route: gain.route, addedLinks: "link" in gain ? [gain.link] : [] },
    ];
  }
  const { skip } = gain;
  return [
    { node, checks: skip.gates, skip, route: skip.route, addedLinks: "addedLinks" in gain ? gain.addedLinks : [] },
  ];
}

/** A command gate is gone. */
export function droppedCommands({ before, after }: Comparison): SkippedCheckNotice[] {
  if (before.spec.environment === after.spec.environment) return [];
  const kept = new Set(after.spec.environment?.command_gates);
  return [...new Set(before.spec.environment?.command_gates)]
    .filter((command) => !kept.has(command))
    .map((command) => ({ rule: "command_dropped", kind: "skipped_check", command }));
}

export const SKIPPED_CHECK_NOTICES: NoticeRules<SkippedCheckNotice> = {
  check_skipped: ({ node, checks, skip, route, addedLinks }) => ({
    sentence: `${show(node)} can now run ${skip?.needed.length === 0 ? otherThan(skip) : `without passing ${showAll(skip?.needed ?? checks)}`}${byWayOf(route)}.`,
    identity: skip ? hashOfPasses(skip.named) : checks,
    suspects: [...addedLinks.slice(0, 1).map(pathOfLink), pathIn({ node }), ...suspectsOfSkip(node, checks, [])],
  }),
  command_dropped: ({ command }) => ({
    sentence: `The host no longer checks the work with ${show(command)}.`,
    from: command,
    identity: ["command", command],
    path: ["environment", "command_gates"],
  }),
};
