import { acts, closure, everyWithholding, gatePass, isGate, passReader, reached, works } from "./route.js";

// The rules for high-impact and approved steps, written the slow and obvious way. They share no code with the product.
// Each takes a change in which every holder of a tool in the result was one before, or has earlier holders that agree.

const nodesOf = (bundle) => bundle.workflow.nodes;
const edgesOf = (bundle) => bundle.workflow.edges;
const toolOf = (bundle, id) => nodesOf(bundle)[id]?.tools?.[0];
const holdersOf = (bundle, tool) => [...reached(bundle)].filter((id) => toolOf(bundle, id) === tool);

export const needsPass = (bundle, id) => {
  const passOf = passReader(bundle, bundle);
  return reached(bundle).has(id) && !reached(bundle, (link) => !passOf(link)).has(id);
};

const isApproved = (bundle, id) => works(nodesOf(bundle)[id]) && needsPass(bundle, id);

export function isHighImpact(bundle, id) {
  const node = nodesOf(bundle)[id];
  const level = node.capability_policy?.side_effect_level;
  const reachesOut = level === "network" || (level === undefined && node.kind === "action");
  return reached(bundle).has(id) && works(node) && (reachesOut || needsPass(bundle, id));
}

const heldBefore = (before, after, id) => reached(before).has(id) && toolOf(before, id) === toolOf(after, id);
const precedentsOf = (before, after, id) =>
  heldBefore(before, after, id) ? [id] : holdersOf(before, toolOf(after, id));

/** Which earlier holder is the closest is another rule, with tests of its own. */
export const isClear = (before, after) =>
  [...reached(after)]
    .filter((id) => toolOf(after, id))
    .map((id) => precedentsOf(before, after, id))
    .every((olds) => new Set(olds.map((old) => `${isHighImpact(before, old)} ${isApproved(before, old)}`)).size === 1);

const stepsLike = (isInClass) => (before, after) =>
  [...reached(after)].filter(
    (id) => toolOf(after, id) && precedentsOf(before, after, id).every((old) => isInClass(before, old)),
  );
const approvedIn = stepsLike(isApproved);
const highImpactIn = stepsLike(isHighImpact);

const isModelStep = (node) =>
  !isGate(node) && node.kind !== "condition" && (node.kind === "agent" || Boolean(node.prompt));

const gatesOf = (bundle) => Object.keys(nodesOf(bundle)).filter((id) => isGate(nodesOf(bundle)[id]));

function isExemptionBehindGate(bundle, edge) {
  const needs = (gate) => !reached(bundle, (link) => !(link.from === gate && gatePass(bundle, link))).has(edge.from);
  return !gatePass(bundle, edge) && passReader(bundle, bundle)(edge) && gatesOf(bundle).some(needs);
}

/** With several gates, the model cannot tell whether such an exemption is from the gate that it is behind. */
export const hasClearStretches = (bundle) =>
  gatesOf(bundle).length < 2 || !edgesOf(bundle).some((edge) => isExemptionBehindGate(bundle, edge));

/** The nodes on some route from a gate's pass to the step's first run, with no further pass on it. */
function between(earlier, bundle, step) {
  const passOf = passReader(earlier, bundle);
  const isAnswer = (edge) =>
    reached(bundle).has(edge.from) && isGate(nodesOf(bundle)[edge.from]) && gatePass(earlier, edge);
  const passed = edgesOf(bundle).filter(isAnswer);
  const isFurtherPass = (edge) => passOf(edge) && !isExemptionBehindGate(earlier, edge);
  const isOpen = (edge) => edge.from !== step && !isFurtherPass(edge);
  const behind = closure(
    bundle,
    passed.map(({ to }) => to),
    isOpen,
  );
  return [...behind].filter((id) => id !== step && closure(bundle, [id], isOpen).has(step));
}

/** The approved steps with a model step, or one that acts, newly between them and a gate. */
export function stepsWithLateWork(before, after) {
  const approved = approvedIn(before, after);
  const alwaysActed = (tool) => holdersOf(before, tool).every((id) => acts(nodesOf(before)[id]));
  const actsNow = (id) =>
    nodesOf(after)[id].kind === "notification"
      ? highImpactIn(before, after).includes(id)
      : Boolean(toolOf(after, id)) && (acts(nodesOf(after)[id]) || alwaysActed(toolOf(after, id)));
  return approved.filter((step) => {
    const olds = precedentsOf(before, after, step);
    const was = [...olds.flatMap((old) => between(before, before, old)), ...olds];
    return between(before, after, step).some((id) => {
      const old = was.includes(id) ? nodesOf(before)[id] : undefined;
      const wasModel = old && (isModelStep(old) || (approved.includes(id) && isApproved(before, id)));
      return (isModelStep(nodesOf(after)[id]) && !wasModel) || (actsNow(id) && !(old && works(old)));
    });
  });
}

const isReworded = (before, after, id) =>
  nodesOf(before)[id] && nodesOf(before)[id].prompt !== nodesOf(after)[id].prompt;

/** The existing nodes that change their prompt behind an approval, or that newly claim only to read there. */
export function changedApprovedSteps(before, after) {
  const approved = approvedIn(before, after);
  const own = approved.filter((id) => heldBefore(before, after, id));
  const isModel = (id) => nodesOf(before)[id] && [before, after].every((bundle) => isModelStep(nodesOf(bundle)[id]));
  const late = approved.flatMap((step) => {
    const olds = precedentsOf(before, after, step);
    const was = [...olds.flatMap((old) => between(before, before, old)), ...olds];
    return between(before, after, step).filter((id) => was.includes(id) && isModel(id));
  });
  return [
    ...[...own, ...late].filter((id) => isReworded(before, after, id)),
    ...own.filter((id) => !acts(nodesOf(after)[id])),
  ];
}

/** The tools whose high-impact holders have more attempts between them. */
export function toolsWithMoreAttempts(before, after) {
  const sum = (bundle, ids) =>
    ids.reduce((total, id) => total + (nodesOf(bundle)[id].retry_policy?.max_attempts ?? 1), 0);
  const steps = highImpactIn(before, after);
  return steps
    .map((id) => toolOf(after, id))
    .filter((tool) => {
      const was = holdersOf(before, tool).filter((id) => isHighImpact(before, id));
      const is = steps.filter((id) => toolOf(after, id) === tool);
      return sum(after, is) > sum(before, was);
    });
}

export function isOnLoop(bundle, id, isOpen) {
  const next = edgesOf(bundle).filter((edge) => edge.from === id && isOpen(edge));
  return closure(
    bundle,
    next.map(({ to }) => to),
    isOpen,
  ).has(id);
}

/** The high-impact steps that are newly on a loop which asks nobody. */
export function stepsOnNewLoops(before, after) {
  const asksNobody = ({ from, branch }) => !isGate(nodesOf(before)[from]) || branch === "timeout";
  return highImpactIn(before, after).filter(
    (id) => isOnLoop(after, id, asksNobody) && !(heldBefore(before, after, id) && isOnLoop(before, id, asksNobody)),
  );
}

export const isCheck = (bundle, id) =>
  nodesOf(bundle)[id]?.kind === "verify" ||
  (!isGate(nodesOf(bundle)[id]) && edgesOf(bundle).some(({ from, branch }) => from === id && branch === "success"));

export function withChecksAsGates(earlier, bundle) {
  const nodes = Object.entries(nodesOf(bundle)).map(([id, node]) => [
    id,
    isCheck(earlier, id) ? { ...node, metadata: { human_gate: true } } : node,
  ]);
  return { ...bundle, workflow: { ...bundle.workflow, nodes: Object.fromEntries(nodes) } };
}

/** The existing steps that matter, and can be reached without some set of passes that they needed. */
export function stepsPastChecks(before, after) {
  const outcomes = everyWithholding(withChecksAsGates(before, before), withChecksAsGates(before, after));
  const matters = (id) =>
    isGate(nodesOf(before)[id]) ||
    highImpactIn(before, after).includes(id) ||
    (works(nodesOf(before)[id]) && !isCheck(before, id) && toolOf(after, id));
  return [...reached(before)].filter((id) => outcomes.some(({ was, is }) => !was.has(id) && is.has(id)) && matters(id));
}

/** The checks that guard a high-impact step and lose their tool, or change their prompt with no gate to come. */
export function weakenedChecks(before, after) {
  const steps = highImpactIn(before, after).filter((id) => heldBefore(before, after, id));
  const gated = withChecksAsGates(before, before);
  const passOf = passReader(gated, gated);
  return Object.keys(nodesOf(before))
    .filter((id) => nodesOf(after)[id] && isCheck(before, id))
    .flatMap((check) => {
      const isPass = (link) => link.from === check && gatePass(gated, link);
      const passed = edgesOf(before).flatMap((edge) => (isPass(edge) ? edge.to : []));
      const isLost = toolOf(before, check) && !toolOf(after, check);
      if (!isLost && !isReworded(before, after, check)) return [];
      const isOpen = ({ from }) => isLost || !isGate(nodesOf(before)[from]);
      const ahead = closure(after, [check], isOpen);
      if (!highImpactIn(before, after).some((id) => ahead.has(id))) return [];
      const behind = closure(before, passed, isOpen);
      const guards = (isWithheld) =>
        steps.some((id) => behind.has(id) && !reached(before, (link) => !isWithheld(link)).has(id));
      const isExemption = (link) => passOf(link) && !gatePass(gated, link);
      // Which exemptions are from this check lies between none of them and all.
      return { check, surely: guards(isPass), possibly: guards((link) => isPass(link) || isExemption(link)) };
    });
}
