import type { Vertex } from "../model/graph.js";
import type { NodeModel } from "../model/node.js";
import { UNLIMITED } from "../model/scope.js";
import { remember } from "../support/collections.js";
import { sorted } from "../support/order.js";
import { type Comparison, oncePerComparison } from "./comparison.js";
import { heldToolsIn } from "./flows/held-tools.js";
import { ClosestHolderFinder } from "./holders/closest.js";

// A high-impact step does something that is hard to take back, such as a payment or a deploy. An approved step is one
// that needs a pass. The author of a change controls the result, so the earlier bundle says which steps these are.

const OUTWARD_LEVELS: unknown[] = ["network", "desktop_control"];
const DOING_TYPES = ["action", "connector_call"];

/** One class of steps, in both bundles. */
export interface StepClass {
  /** Whether a node of the earlier bundle is in it. */
  had: (node: NodeModel) => boolean;
  /** The tools that put a node of the result in it, in sort order. */
  toolsOf: (vertex: Vertex) => string[];
}

export const highImpactSteps = oncePerComparison((comparison): StepClass => {
  const routes = comparison.approvalRoutes();
  const isFirstHolder = ({ id, node }: Vertex) =>
    worksBeyondRoutine(comparison, node) && (reachesOut(node) || !routes.needsNoPass(id));
  return stepClass(comparison, (old) => reachesOut(old.node) || neededPass(comparison, old), isFirstHolder);
});

/** Nobody approved anything for a tool that no node held, so its first holder is none. */
export const approvedSteps = oncePerComparison(
  (comparison): StepClass =>
    stepClass(
      comparison,
      (old) => neededPass(comparison, old),
      () => false,
    ),
);

const worksBeyondRoutine = ({ marks }: Comparison, node: NodeModel) => node.doesWork && !marks.holdsOnlyRoutine(node);

const reachesOut = ({ level, type }: NodeModel) =>
  level === UNLIMITED ? DOING_TYPES.includes(type) : OUTWARD_LEVELS.includes(level);

const neededPass = ({ approvalRoutes }: Comparison, old: Vertex) =>
  approvalRoutes().hadGates() && approvalRoutes().guards().isGuarded(old);

/**
 * A step keeps its class for as long as it holds the tool. A new holder is in it if its closest earlier holders all
 * were, so it gains nothing by calling itself a notification, or by claiming only to read.
 */
function stepClass(
  comparison: Comparison,
  test: (old: Vertex) => boolean,
  isFirstHolderIn: (vertex: Vertex) => boolean,
): StepClass {
  const { before, after, marks, earlierHolders } = comparison;
  const heldBy = heldToolsIn(before, after);
  const finder = ClosestHolderFinder.for(comparison);
  const reachable = (id: string) => {
    const old = before.graph.byId.get(id);
    return old && before.graph.runs(old) ? old : undefined;
  };
  const earlier = new Map<Vertex, boolean>();
  const had = ({ id }: NodeModel) => {
    const old = reachable(id);
    return old !== undefined && worksBeyondRoutine(comparison, old.node) && remember(earlier, old, () => test(old));
  };
  const hadEvery = new Map<string, boolean>();

  function isInWith(vertex: Vertex, tool: string): boolean {
    const { id, node } = vertex;
    if (reachable(id)?.node.holds.covers(tool)) return had(node);
    const closest = finder.closestTo(node, tool);
    if (!closest) return isFirstHolderIn(vertex);
    if (!had(closest.holder)) return false;
    const isUnanimous = remember(hadEvery, tool, () => earlierHolders.of(tool).every(had));
    return isUnanimous || !finder.hasAsClose(node, tool, (holder) => !had(holder));
  }

  function toolsOf(vertex: Vertex): string[] {
    const { id, node } = vertex;
    if (node.holds.isEmpty || !after.graph.runs(vertex)) return [];
    if (reachable(id)?.node === node && !had(node)) return [];
    return sorted(heldBy(node).filter((tool) => !marks.isRoutine(tool) && isInWith(vertex, tool)));
  }

  const known = new Map<string, string[]>();
  return { had, toolsOf: (vertex) => remember(known, vertex.id, () => toolsOf(vertex)) };
}
