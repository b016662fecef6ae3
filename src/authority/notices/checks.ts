import type { BundleModel } from "../../model/bundle.js";
import { Graph, type Vertex } from "../../model/graph.js";
import { groupBy } from "../../support/collections.js";
import type { Comparison } from "../comparison.js";
import type { Gainer, RouteGain } from "../gain.js";
import { ClosestHolderFinder } from "../holders/closest.js";
import { newHoldersOf } from "../holders/new-holders.js";
import { bypasses } from "../routes/bypasses.js";
import { Guards } from "../routes/guards.js";
import { hazards } from "../routes/hazards.js";
import { Routes } from "../routes/routes.js";
import type { CheckSkip, Notice } from "./notice.js";

const PASSING_BRANCHES: unknown[] = ["success", "passed", "verify_pass"];

/** A step whose outcome others wait for, though no person is asked. */
const isCheck = ({ id, node, outgoing }: Vertex, { approvalRequired }: BundleModel) =>
  node.kind === "verify" ||
  node.spec.verify != null ||
  approvalRequired.has(id) ||
  outgoing.some(({ branch }) => PASSING_BRANCHES.includes(branch));

/**
 * A node would be a bypass if checks were gates, and is none as it is, while it, or a later node that then needed a
 * pass, holds a tool or is a gate.
 */
export function skippedChecks(comparison: Comparison, bypassed: ReadonlySet<string>): Notice[] {
  const { before } = comparison;
  if (comparison.routes().isUnchanged && newHoldersOf(comparison).every(({ tools }) => tools.length === 0)) return [];
  const { vertices } = comparison.routes().before;
  const checks = new Set(vertices.filter((each) => !each.isGate && isCheck(each, before)).map(({ id }) => id));
  if (checks.size === 0) return [];
  const routes = routesWithGates(comparison, checks);
  const skips = [...bypasses(routes), ...hazards(routes), ...skipsOfHolders(comparison, routes)]
    .flatMap(checkSkipOf)
    .filter(({ node }) => !bypassed.has(node));
  if (skips.length === 0) return [];
  const mattering = nodesThatMatter(routes);
  return [...groupBy(skips, ({ node }) => node).values()].flatMap(([first]) =>
    first && mattering.has(first.node) ? { rule: "check_skipped", kind: "skipped_check", ...first } : [],
  );
}

/** The most steps to spend on finding which branches go round a check. */
const MOST_SEARCHED = 1_000_000;

/** Where that search would be slow, every branch of a condition counts. That finds more risks, and never fewer. */
function routesWithGates(
  { before, after, protectedSteps, isRoutine }: Comparison,
  checks: ReadonlySet<string>,
): Routes {
  const earlier = new Graph(before, { protectedSteps, checks });
  const searches =
    earlier.vertices.filter(({ isGate, node }) => isGate || node.kind === "condition").length + earlier.starts.length;
  const guardsOf = searches * earlier.links.length > MOST_SEARCHED ? Guards.withEveryChoice : Guards.of;
  return new Routes(earlier, new Graph(after, { protectedSteps, checks }), { guardsOf, isRoutine });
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
        passes: undefined,
        route: gain.route,
        addedLinks: "link" in gain ? [gain.link] : [],
      },
    ];
  }
  const { gates: checks, passes, route } = gain.skip;
  return [{ node, checks, passes, route, addedLinks: "addedLinks" in gain ? gain.addedLinks : [] }];
}

/** Those that hold a tool or are a gate, and those that lead to such a node which needed a pass. */
function nodesThatMatter(routes: Routes): Set<string> {
  const weighty = routes.after.vertices.filter(({ node }) => node.isGate || !node.holds.isEmpty);
  const neededPass = (vertex: Vertex) => {
    const old = routes.earlier(vertex);
    return old !== undefined && routes.guards().isGuarded(old);
  };
  const leading = new Set(weighty.filter(neededPass));
  for (const { incoming } of leading) for (const { from } of incoming) if (from) leading.add(from);
  return new Set([...weighty, ...leading].map(({ id }) => id));
}

/** A command gate is gone. */
export function droppedCommands({ before, after }: Comparison): Notice[] {
  if (before.spec.environment === after.spec.environment) return [];
  const kept = new Set(after.spec.environment?.command_gates);
  return [...new Set(before.spec.environment?.command_gates)]
    .filter((command) => !kept.has(command))
    .map((command) => ({ rule: "command_dropped", kind: "skipped_check", command }));
}
