// A high-impact step does something that is hard to take back, such as a payment or a deploy. An approved step is one
// that needs a pass. The author of a change controls the result, so the earlier bundle says which steps these are.

import type { Step, Vertex } from "../../../graph/graph.js";
import { isExact, Patterns } from "../../../graph/patterns.js";
import { lazy, remember, sortedUnique } from "../../../util/collections.js";
import { COST, memoized, spend } from "../../../util/limits.js";
import { orElse, UNLIMITED } from "../../permissions.js";
import type { Comparison } from "../comparison.js";
import type { BundleModel } from "../model/bundle.js";
import { type NodeModel, nodeAt } from "../model/node.js";
import { ClosestHolderFinder } from "./closest-holder.js";

const OUTWARD_LEVELS: unknown[] = ["network", "desktop_control"];
const DOING_TYPES = ["action", "connector_call"];

/** One class of steps, in both bundles. */
interface StepClass {
  /** Whether a node of the earlier bundle is in it. */
  had: (node: Step) => boolean;
  /** The tools that put a node of the result in it, in sort order. */
  toolsOf: (vertex: Vertex) => string[];
}

export const highImpactSteps = memoized((comparison: Comparison): StepClass => {
  const routes = comparison.approvalRoutes();
  const isFirstHolder = (vertex: Vertex) =>
    worksBeyondRoutine(comparison, vertex.node) && (reachesOut(nodeAt(vertex)) || !routes.needsNoPass(vertex.id));
  return stepClass(comparison, (old) => reachesOut(nodeAt(old)) || neededPass(comparison, old), isFirstHolder);
});

/** With no gate, and no step that reaches out, neither bundle has a high-impact step to look for. */
export const mayHaveHighImpact = ({ before, touched, approvalRoutes }: Comparison): boolean =>
  approvalRoutes().hadGates() || before.nodes.some(reachesOut) || touched.some(reachesOut);

/** Nobody approved anything for a tool that no node held, so its first holder is none. */
export const approvedSteps = memoized((comparison: Comparison) =>
  stepClass(comparison, (old) => neededPass(comparison, old)),
);

type VertexTest = (vertex: Vertex) => boolean;

const worksBeyondRoutine = ({ labels }: Comparison, node: Step) => node.doesWork && !labels.holdsOnlyRoutine(node);

function reachesOut(node: NodeModel): boolean {
  const { level } = node;
  return level === UNLIMITED ? DOING_TYPES.includes(node.type) : OUTWARD_LEVELS.includes(level);
}

const neededPass = ({ approvalRoutes }: Comparison, old: Vertex) =>
  approvalRoutes().hadGates() && approvalRoutes().guards().isGuarded(old);

/**
 * An existing step stays in the class for as long as it holds the tool. A new holder is in it if the earlier holders
 * that it is most like all were. So a second `pay` node gains nothing by calling itself a notification, or by claiming
 * only to read.
 */
function stepClass(comparison: Comparison, test: VertexTest, isFirstHolderIn: VertexTest = () => false): StepClass {
  const { before, after, labels, earlierHolders } = comparison;
  const heldBy = heldToolsIn(before, after);
  const finder = ClosestHolderFinder.for(comparison);
  const reachable = (id: string) => {
    const old = before.graph.byId.get(id);
    return old && before.graph.runs(old) ? old : undefined;
  };
  const earlier = new Map<Vertex, boolean>();
  const had = ({ id }: Step) => {
    const old = reachable(id);
    return old !== undefined && worksBeyondRoutine(comparison, old.node) && remember(earlier, old, () => test(old));
  };
  const hadEvery = new Map<string, boolean>();

  function isInWith(vertex: Vertex, tool: string): boolean {
    const node = nodeAt(vertex);
    if (reachable(node.id)?.node.holds.covers(tool)) return had(node);
    const closest = finder.closestTo(node, tool);
    if (!closest) return isFirstHolderIn(vertex);
    if (!had(closest.holder)) return false;
    const isUnanimous = remember(hadEvery, tool, () => earlierHolders.of(tool).every(had));
    return isUnanimous || !finder.hasAsClose(node, tool, (holder) => !had(holder));
  }

  function toolsOf(vertex: Vertex): string[] {
    const node = nodeAt(vertex);
    if (node.holds.isEmpty || !after.graph.runs(vertex)) return [];
    if (reachable(node.id)?.node === node && !had(node)) return [];
    return sortedUnique(heldBy(node).filter((tool) => !labels.isRoutine(tool) && isInWith(vertex, tool)));
  }

  const known = new Map<string, string[]>();
  return { had, toolsOf: (vertex) => remember(known, vertex.id, () => toolsOf(vertex)) };
}

/**
 * Tells whether a node of the result changes anything with a tool. Calling a node read-only does not make `deploy`
 * harmless, so it acts if all the tool's earlier holders did. A routine tool needs no review, so it never counts.
 */
export const actingInResult = memoized(({ earlierHolders, labels }: Comparison) => {
  const alwaysActed = new Map<string, boolean>();
  const didAllAct = (tool: string) => {
    const holders = earlierHolders.of(tool);
    return holders.length > 0 && holders.every(({ acts }) => acts);
  };
  return (node: NodeModel, tool: string): boolean =>
    !labels.isRoutine(tool) && (node.acts || remember(alwaysActed, tool, () => didAllAct(tool)));
});

/** Tells which of the tools that two bundles name a node holds. Holding a pattern is holding each that it covers. */
export function heldToolsIn(...bundles: BundleModel[]): (node: Step) => readonly string[] {
  const coveredByPattern = lazy(() => {
    const names = sortedUnique(bundles.flatMap(({ requested }) => orElse(requested.tools, Patterns.NONE).all));
    const patterns = new Patterns(names.filter((name) => !isExact(name)));
    const covered = new Map<string, string[]>();
    for (const name of names)
      for (const pattern of patterns.covering(name)) remember(covered, pattern, () => []).push(name);
    return covered;
  });
  return ({ holds }) => {
    if (holds.all.every(isExact)) return holds.all;
    const tools = holds.all.flatMap((held) => (isExact(held) ? held : (coveredByPattern().get(held) ?? [])));
    spend(tools.length * COST.match);
    return tools;
  };
}
