import { leadingTo, type Vertex } from "../../model/graph.js";
import { groupBy, lazy } from "../../support/collections.js";
import type { Comparison } from "../comparison.js";
import { actingInResult } from "../flows/acting.js";
import type { Gainer, RouteGain } from "../gain.js";
import { ClosestHolderFinder } from "../holders/closest.js";
import { newHoldersOf } from "../holders/new-holders.js";
import { highImpactSteps } from "../impact.js";
import { bypasses } from "../routes/bypasses.js";
import { checkRoutes, givesCheckPass } from "../routes/checks.js";
import { hazards } from "../routes/hazards.js";
import { needsLess } from "../routes/pass-sets.js";
import type { Routes } from "../routes/routes.js";
import type { CheckSkip, Notice } from "./notice.js";

/**
 * If a step that matters could not be reached without some set of passes, with checks counted as gates, it still cannot
 * be. So no route goes round the tests to a deploy, and two tests may change places. The notice is on the first node that
 * a new route gets to, unless that has a bypass.
 */
export function skippedChecks(comparison: Comparison, bypassed: ReadonlySet<string>): Notice[] {
  if (comparison.routes().isUnchanged && newHoldersOf(comparison).every(({ tools }) => tools.length === 0)) return [];
  const routes = checkRoutes(comparison);
  if (routes === comparison.routes()) return [];
  const skipsIn = (gains: (RouteGain & Gainer)[]) =>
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
  const { before, after, marks } = comparison;
  const { node } = vertex;
  if ((vertex.isGate && !vertex.isCheck) || highImpactSteps(comparison).toolsOf(vertex).length > 0) return true;
  const old = routes.earlier(vertex);
  if (old?.node.doesWork && !old.isCheck) {
    return node.holds.all.some((tool) => !marks.isRoutine(tool));
  }
  const isCheck = old ? old.isCheck : givesCheckPass(vertex, after);
  const isNew = (tool: string) => !before.node(node.id)?.holds.covers(tool);
  const acts = node.holds.all.some((tool) => isNew(tool) && actingInResult(comparison)(node, tool));
  return acts && !isCheck && !node.isNotification;
}

/** Those that matter, and can run with less than they could; or for a new holder, than its closest earlier one could. */
function exposedSteps(comparison: Comparison, routes: Routes, guarded: Vertex[]): Vertex[] {
  const finder = ClosestHolderFinder.for(comparison);
  const ofHolders = newHoldersOf(comparison).flatMap(({ node, tools }) => {
    const step = routes.after.byId.get(node.id) as Vertex;
    if (!mattersTo(comparison, routes, step)) return [];
    return tools.flatMap((tool) => {
      const closest = comparison.marks.isRoutine(tool) ? undefined : finder.closestTo(node, tool);
      return closest ? { step, old: routes.before.byId.get(closest.holder.id) as Vertex } : [];
    });
  });
  const pairs = [...guarded.map((step) => ({ step, old: routes.earlier(step) as Vertex })), ...ofHolders];
  const isExposed = needsLess(
    routes,
    pairs.map(({ old }) => old),
    pairs.map(({ step }) => step),
  );
  return pairs.filter(({ step, old }) => isExposed(step, old)).map(({ step }) => step);
}

/** No earlier holder that is as close as the closest needs only the passes that the new one does. */
function skipsOfHolders(comparison: Comparison, routes: Routes): (RouteGain & Gainer)[] {
  const finder = ClosestHolderFinder.for(comparison);
  return newHoldersOf(comparison).flatMap(({ node, tools }) =>
    tools.flatMap((tool) => {
      const closest = comparison.marks.isRoutine(tool) ? undefined : finder.closestTo(node, tool);
      if (!closest || finder.hasAsClose(node, tool, ({ id }) => !routes.passesSkipped(id, node.id))) return [];
      const skip = routes.skipOfHolder(closest.holder.id, node.id);
      return skip ? { rule: "holder_skips_gate" as const, node: node.id, tool, skip } : [];
    }),
  );
}

function checkSkipOf(gain: RouteGain & Gainer): CheckSkip[] {
  const { node } = gain;
  if (gain.rule === "join_stuck" || node === undefined) return [];
  if ("gate" in gain) {
    return [
      {
        node,
        checks: [gain.gate],
        skip: undefined,
        route: gain.route,
        addedLinks: "link" in gain ? [gain.link] : [],
      },
    ];
  }
  const { skip } = gain;
  return [
    { node, checks: skip.gates, skip, route: skip.route, addedLinks: "addedLinks" in gain ? gain.addedLinks : [] },
  ];
}

/** A command gate is gone. */
export function droppedCommands({ before, after }: Comparison): Notice[] {
  if (before.spec.environment === after.spec.environment) return [];
  const kept = new Set(after.spec.environment?.command_gates);
  return [...new Set(before.spec.environment?.command_gates)]
    .filter((command) => !kept.has(command))
    .map((command) => ({ rule: "command_dropped", kind: "skipped_check", command }));
}
