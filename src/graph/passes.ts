// A run collects a pass when it leaves a gate on anything but a refusal. In draft → review → send, every run that gets
// to `send` has review's pass. That is what "send needs approval" means here, whatever the gate is called.

import { memoized } from "../util/limits.js";
import type { Link, Vertex } from "./graph.js";

/** Something that a run collects on its way: a gate's answer, an exemption, or the output of a join behind a gate. */
export interface Pass {
  /** The same for the same pass in any version. It goes into fingerprints, so its form may never change. */
  name: string;
  kind: "answer" | "exemption" | "join";
  /** The branch or the trigger on which it was first given. */
  link: Link;
  /** The node that gives it. A trigger's exemption has none. */
  giver: Vertex | undefined;
  /** The gate that it stands for. A join's has none. */
  gate: string | undefined;
}

export type Passes = ReadonlySet<Pass>;

/** For each link, by index, the pass that it gives. */
export type LinkPasses = (Pass | undefined)[];

export const isYes = ({ from, branch }: Link): boolean => branch !== null && from?.node.answerOn(branch) === "yes";

export const isUnbranched = ({ branch }: Link): boolean => branch === null;

/** A protected step counts as a gate on routes too, but it judges nothing, so it can stand in for neither. */
export const isGateOrCheck = (vertex: Vertex | undefined): boolean =>
  vertex?.node.isGate === true || vertex?.isCheck === true;

/** Whether the pass is a gate's or an exemption. A join's stands for nobody's decision. */
export const isDecision = (pass: Pass | undefined): boolean => pass !== undefined && pass.kind !== "join";

/** Which of a gate's passes a branch gives. */
export function answerOf(earlierGate: Vertex, branch: string | null): string | undefined {
  if (branch === null) return unbranchedAnswerOf(earlierGate);
  const { node, isCheck } = earlierGate;
  const answer = node.answerOn(branch);
  if (answer === "yes") return answer;
  return answer === "no" || (isCheck && node.failsOn(branch)) ? undefined : `branch ${branch}`;
}

/**
 * An edge with no branch is taken on any outcome that has no edge. Beside a yes edge it is "otherwise", and else the
 * yes.
 */
const unbranchedAnswerOf = memoized(({ outgoing }: Vertex) => {
  if (!outgoing.some(isUnbranched)) return undefined;
  return outgoing.some(isYes) ? "otherwise" : "yes";
});

/** Whether a link gives the pass of a gate, which was `earlierSource` in the earlier bundle and still is one. */
export const isReviewed = ({ from, branch }: Link, earlierSource: Vertex | undefined): boolean =>
  from?.isGate === true && earlierSource?.isGate === true && answerOf(earlierSource, branch) !== undefined;

/** A node that only marks an outcome. It is not protected, and makes no exemption. */
export const isEnd = ({ outgoing, node }: Vertex): boolean => outgoing.length === 0 && node.marksAnEnd;

/**
 * Names the trigger, or the branch of a node, that a link belongs to. It goes into fingerprints, so it may never
 * change.
 */
export const choiceOf = ({ from, branch, trigger }: Link): string =>
  JSON.stringify(from ? [from.id, branch] : [trigger]);
