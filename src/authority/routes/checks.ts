import type { BundleModel } from "../../model/bundle.js";
import { Graph, type Vertex } from "../../model/graph.js";
import { oncePerComparison } from "../comparison.js";
import { Guards } from "./guards.js";
import { Routes } from "./routes.js";

const PASSING_BRANCHES: unknown[] = ["success", "passed", "verify_pass"];

export const isPassing = (branch: string | null): boolean => PASSING_BRANCHES.includes(branch);

/** A step whose outcome others wait for, though no person is asked. */
export const isCheck = ({ node, outgoing }: Vertex): boolean =>
  !node.isGate &&
  (node.kind === "verify" || node.spec.verify != null || outgoing.some(({ branch }) => isPassing(branch)));

/** No route may go round a node in `approval_required` either. */
export const givesCheckPass = (vertex: Vertex, { approvalRequired }: BundleModel): boolean =>
  !vertex.isGate && (isCheck(vertex) || approvalRequired.has(vertex.id));

/** The most steps to spend on finding which branches go round a check. */
const MOST_SEARCHED = 1_000_000;

/**
 * The routes on which the earlier bundle's checks count as gates. Where the search for exemptions would be slow, every
 * branch of a condition is one. That finds more risks, and never fewer.
 */
export const checkRoutes = oncePerComparison(({ before, after, routes, protectedSteps, isRoutine }): Routes => {
  const { vertices } = routes().before;
  const checks = new Set(vertices.filter((vertex) => givesCheckPass(vertex, before)).map(({ id }) => id));
  if (checks.size === 0) return routes();
  const earlier = new Graph(before, { protectedSteps, checks });
  const searches =
    earlier.vertices.filter(({ isGate, node }) => isGate || node.kind === "condition").length + earlier.starts.length;
  const guardsOf = searches * earlier.links.length > MOST_SEARCHED ? Guards.withEveryChoice : Guards.of;
  return new Routes(earlier, new Graph(after, { protectedSteps, checks }), { guardsOf, isRoutine });
});
