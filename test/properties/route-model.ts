// The rule for routes, written the slow and obvious way. It shares no code with the product.

const YES = ["approved", "approve", "success", "true", "yes"];
const REFUSALS =
  "denied deny rejected reject declined changes_requested cancelled expired failed failure error skipped timeout false no".split(
    " ",
  );

const nodesOf = (bundle) => bundle.workflow.nodes;
const edgesFrom = (bundle, id) => bundle.workflow.edges.filter(({ from }) => from === id);
export const isGate = (node) =>
  node !== undefined && (["approval", "hitl"].includes(node.kind) || Boolean(node.metadata?.human_gate));

export const isEnd = (bundle, id) =>
  nodesOf(bundle)[id].kind === "terminal" && !nodesOf(bundle)[id].tools && edgesFrom(bundle, id).length === 0;

/** Edges, and starts as links from nowhere. */
export function linksOf({ workflow, triggers = [] }) {
  const starts = triggers.map(({ id, node_id }) => ({ to: node_id ?? workflow.entry, trigger: id }));
  return [{ to: workflow.entry }, ...starts, ...workflow.edges];
}

function inputsNeeded(bundle, id) {
  const { kind, join_policy = {} } = nodesOf(bundle)[id];
  if (kind !== "join") return 1;
  const all = bundle.workflow.edges.filter(({ to }) => to === id).length;
  return Math.max(1, join_policy.min_completed ?? (join_policy.strategy === "any" ? 1 : all));
}

/** Adds nodes until there are no more to add. */
export function reached(bundle, isOpen = (_link) => true) {
  const ran = new Set();
  const links = linksOf(bundle).filter(isOpen);
  for (let size = -1; size < ran.size; ) {
    size = ran.size;
    for (const id of Object.keys(nodesOf(bundle))) {
      const inputs = links.filter(({ to }) => to === id);
      const starts = inputs.some(({ from }) => from === undefined);
      if (starts || inputs.filter(({ from }) => ran.has(from)).length >= inputsNeeded(bundle, id)) ran.add(id);
    }
  }
  return ran;
}

function leadsTo(bundle, links, avoiding) {
  const found = new Set(links.map(({ to }) => to).filter((id) => !avoiding.includes(id)));
  for (const id of found) for (const { to } of edgesFrom(bundle, id)) if (!avoiding.includes(to)) found.add(to);
  return found;
}

export function gatePass(earlier, { from, branch }) {
  if (!isGate(nodesOf(earlier)[from])) return undefined;
  if (YES.includes(branch)) return `${from} yes`;
  if (branch) return REFUSALS.includes(branch.toLowerCase()) ? undefined : `${from} says ${branch}`;
  const branches = edgesFrom(earlier, from).map((edge) => edge.branch);
  if (!branches.includes(undefined)) return undefined;
  return branches.some((each) => YES.includes(each)) ? `${from} otherwise` : `${from} yes`;
}

const choiceOf = ({ from, branch, trigger }) => (from === undefined ? `trigger ${trigger}` : `${from} on ${branch}`);

export function exemptionsOf(bundle) {
  const nodes = nodesOf(bundle);
  const isChoice = (link) =>
    link.from === undefined
      ? link.to !== bundle.workflow.entry
      : nodes[link.from].kind === "condition" && link.branch && reached(bundle).has(link.from);
  const plain = reached(bundle, ({ from, trigger }) =>
    from === undefined ? trigger === undefined : !isGate(nodes[from]) && nodes[from].kind !== "condition",
  );
  const goesRound = (choice, gate) => {
    const links = linksOf(bundle).filter((link) => choiceOf(link) === choiceOf(choice));
    if (!reached(bundle, (link) => choiceOf(link) !== choiceOf(choice)).has(gate)) return false;
    const behind = leadsTo(
      bundle,
      edgesFrom(bundle, gate).filter((edge) => gatePass(bundle, edge)),
      [choice.from],
    );
    return [...leadsTo(bundle, links, [gate, choice.from])].some(
      (id) => behind.has(id) && !plain.has(id) && !isEnd(bundle, id),
    );
  };
  const gates = Object.keys(nodes).filter((id) => isGate(nodes[id]));
  return linksOf(bundle)
    .filter((link) => isChoice(link) && gates.some((gate) => goesRound(link, gate)))
    .map(choiceOf);
}

/** The earlier bundle's pass that each link of `bundle` gives. */
function passReader(earlier, bundle) {
  const kept = exemptionsOf(bundle);
  const exemptions = exemptionsOf(earlier).filter((choice) => kept.includes(choice));
  return (link) =>
    (isGate(nodesOf(bundle)[link.from]) ? gatePass(earlier, link) : undefined) ??
    exemptions.find((choice) => choice === choiceOf(link));
}

/** What can run before and after, for every set of passes that could be withheld. */
export function everyWithholding(before, after) {
  const passBefore = passReader(before, before);
  const passAfter = passReader(before, after);
  const passes = [...new Set([...linksOf(before).map(passBefore), ...linksOf(after).map(passAfter)])].filter(Boolean);
  const subsets = passes.reduce((sets, pass) => sets.flatMap((set) => [set, [...set, pass]]), [[]]);
  return subsets.map((withheld) => ({
    was: reached(before, (link) => !withheld.includes(passBefore(link))),
    is: reached(after, (link) => !withheld.includes(passAfter(link))),
  }));
}

export function bypassedNodes(before, after) {
  const couldRun = [...reached(before)].filter((id) => !isEnd(before, id));
  const outcomes = everyWithholding(before, after);
  return couldRun.filter((id) => outcomes.some(({ was, is }) => !was.has(id) && is.has(id)));
}

/** A gate lost its last yes edge, so an approval now takes the unbranched one. The rules allow that. */
export function yesFallsThrough(before, after) {
  return Object.keys(nodesOf(before)).some((id) => {
    const [was, is] = [before, after].map((bundle) => edgesFrom(bundle, id).map(({ branch }) => branch));
    const hasYes = (branches) => branches.some((branch) => YES.includes(branch));
    return isGate(nodesOf(before)[id]) && is.includes(undefined) && hasYes(was) && !hasYes(is);
  });
}

/** An outcome of a gate lost its edge, and now takes the unbranched one. */
export function fallsThrough(before, after) {
  return Object.keys(nodesOf(before)).some((id) => {
    const [was, is] = [before, after].map((bundle) => edgesFrom(bundle, id).map(({ branch }) => branch));
    const isLost = (branch) => branch && !YES.includes(branch) && !is.includes(branch);
    return (
      isGate(nodesOf(before)[id]) &&
      isGate(nodesOf(after)[id]) &&
      was.includes(undefined) &&
      is.includes(undefined) &&
      was.some(isLost)
    );
  });
}
