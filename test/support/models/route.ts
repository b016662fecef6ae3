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

const READING = ["none", "read_only", "network_read"];
export const acts = (node) => node.tools?.length > 0 && !READING.includes(node.capability_policy?.side_effect_level);
export const works = (node) => acts(node) && node.kind !== "notification";

/** The nodes to which some edges lead from these, and these too. */
export function closure(bundle, ids, isOpen) {
  const found = new Set(ids);
  for (const id of found) for (const edge of edgesFrom(bundle, id)) if (isOpen(edge)) found.add(edge.to);
  return found;
}

/** What is linked to a start, whether or not the joins on the way can run. */
function linked(bundle, isOpen) {
  const starts = linksOf(bundle).filter((link) => link.from === undefined && isOpen(link));
  return closure(
    bundle,
    starts.map(({ to }) => to),
    isOpen,
  );
}

const FAILURES = ["failed", "failure", "error", "verify_fail"];
const leadsOn = (bundle, edge) =>
  !works(nodesOf(bundle)[edge.from]) &&
  (isGate(nodesOf(bundle)[edge.from]) ? Boolean(gatePass(bundle, edge)) : !FAILURES.includes(edge.branch));
const passesOf = (bundle, gate) => edgesFrom(bundle, gate).filter((edge) => gatePass(bundle, edge));
const gatesOf = (bundle) => Object.keys(nodesOf(bundle)).filter((id) => isGate(nodesOf(bundle)[id]));

/** The branches, of any node, that meet a gate's route by the time of its own step. */
function branchesToOwnSteps(bundle) {
  const nodes = nodesOf(bundle);
  const runs = reached(bundle);
  const dominates = (one, other) => !linked(bundle, ({ to }) => to !== one).has(other);
  const needsPass = (gate, id) => !linked(bundle, (link) => !(link.from === gate && gatePass(bundle, link))).has(id);
  const waits = (id) => inputsNeeded(bundle, id) > 1;
  const asksNobody = (edge) => !gatePass(bundle, edge);
  const leadsToWork = (id) =>
    [...closure(bundle, [id], (edge) => asksNobody(edge) && leadsOn(bundle, edge))].some((each) => works(nodes[each]));

  return [...runs]
    .filter((meeting) => !waits(meeting) && leadsToWork(meeting))
    .flatMap((meeting) => {
      const goesOn = ({ from, to }) => runs.has(from) && !dominates(meeting, from) && !dominates(to, from);
      const getsThere = (edge, isOpen) =>
        goesOn(edge) &&
        closure(bundle, [edge.to], (next) => goesOn(next) && !dominates(next.from, meeting) && isOpen(next)).has(
          meeting,
        );
      const gates = gatesOf(bundle).filter(
        (gate) =>
          !needsPass(gate, meeting) &&
          passesOf(bundle, gate).some((edge) => getsThere(edge, (next) => leadsOn(bundle, next))),
      );
      const goesRound = (edge) => asksNobody(edge) && !gates.includes(edge.from) && !waits(edge.from);
      const forks = (edge) => bundle.workflow.edges.filter((each) => choiceOf(each) === choiceOf(edge)).length > 1;
      const needsBranch = (gate, edge) =>
        forks(edge) ? !linked(bundle, (link) => choiceOf(link) !== choiceOf(edge)).has(gate) : dominates(edge.to, gate);
      return bundle.workflow.edges
        .filter((edge) => edge.branch && asksNobody(edge) && getsThere(edge, goesRound))
        .filter((edge) =>
          gates.some((gate) => gate === edge.from || !(needsPass(gate, edge.from) || needsBranch(gate, edge))),
        );
    })
    .map(choiceOf);
}

/** With `evenLate`, also the conditions' branches that have a gate of their own, and rejoin after the other's work. */
export function exemptionsOf(bundle, { evenLate = false } = {}) {
  const nodes = nodesOf(bundle);
  const isChoice = (link) =>
    link.from === undefined
      ? link.to !== bundle.workflow.entry
      : nodes[link.from].kind === "condition" &&
        link.branch &&
        !gatePass(bundle, link) &&
        reached(bundle).has(link.from);
  const plain = reached(bundle, ({ from, trigger }) =>
    from === undefined ? trigger === undefined : !isGate(nodes[from]) && nodes[from].kind !== "condition",
  );
  const goesRound = (choice, gate) => {
    const links = linksOf(bundle).filter((link) => choiceOf(link) === choiceOf(choice));
    if (!reached(bundle, (link) => choiceOf(link) !== choiceOf(choice)).has(gate)) return false;
    const behind = leadsTo(bundle, passesOf(bundle, gate), [choice.from]);
    const meets = (ids) => [...ids].some((id) => behind.has(id) && !plain.has(id) && !isEnd(bundle, id));
    const round = leadsTo(bundle, links, [gate, choice.from]);
    if (!meets(round) || evenLate || choice.from === undefined) return meets(round);
    const targets = (edges) => edges.map(({ to }) => to);
    const ungated = closure(
      bundle,
      targets(links).filter((id) => id !== choice.from),
      ({ from, to }) => !isGate(nodes[from]) && to !== choice.from,
    );
    const head = closure(bundle, targets(passesOf(bundle, gate)), (edge) => leadsOn(bundle, edge));
    return meets(ungated) || [...head].some((id) => round.has(id) && !isEnd(bundle, id));
  };
  const ofChoices = linksOf(bundle).filter(
    (link) => isChoice(link) && gatesOf(bundle).some((gate) => goesRound(link, gate)),
  );
  return [...ofChoices.map(choiceOf), ...branchesToOwnSteps(bundle)];
}

const routesOf = (bundle) =>
  JSON.stringify([
    linksOf(bundle),
    Object.entries(nodesOf(bundle)).map(([id, node]) => [id, node.kind, isGate(node), inputsNeeded(bundle, id)]),
  ]);

/** The earlier bundle's pass that each link of `bundle` gives. */
export function passReader(earlier, bundle) {
  const exemptions = exemptionsOf(earlier);
  // Taking the tools from a gate's own step ends the exemptions that led to it, and opens no route.
  const kept = routesOf(earlier) === routesOf(bundle) ? exemptions : exemptionsOf(bundle, { evenLate: true });
  const leadsToSome = (id, isOpen, test) => [...closure(bundle, [id], isOpen)].some(test);
  const isNewPass = (edge) => !nodesOf(earlier)[edge.from] && gatePass(bundle, edge);
  const isStripped = (id) => nodesOf(earlier)[id] && works(nodesOf(earlier)[id]) && !nodesOf(bundle)[id].tools?.length;
  const isDisarmed = ({ from, to }) =>
    from &&
    nodesOf(earlier)[from].kind !== "condition" &&
    (!leadsToSome(
      to,
      (edge) => !isNewPass(edge),
      (id) => works(nodesOf(bundle)[id]),
    ) ||
      leadsToSome(to, (edge) => !gatePass(bundle, edge), isStripped));
  return (link) =>
    (isGate(nodesOf(bundle)[link.from]) ? gatePass(earlier, link) : undefined) ??
    exemptions.find((choice) => choice === choiceOf(link) && (kept.includes(choice) || isDisarmed(link)));
}

/** It does no work, and only exemptions led to it that no condition gave, and that are none any more. */
function lostOnlyExemption(before, after, id) {
  const node = nodesOf(before)[id];
  if (isGate(node) || works(node) || inputsNeeded(before, id) > 1) return false;
  const passOf = passReader(before, before);
  const kept = exemptionsOf(after, { evenLate: true });
  const isLast = (link) =>
    passOf(link) &&
    (link.from === undefined || reached(before).has(link.from)) &&
    closure(before, [link.to], (edge) => !passOf(edge)).has(id);
  const isClosed = (link) =>
    link.from &&
    nodesOf(before)[link.from].kind !== "condition" &&
    !gatePass(before, link) &&
    !kept.includes(choiceOf(link));
  return linksOf(before).filter(isLast).every(isClosed);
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
  return couldRun.filter(
    (id) => outcomes.some(({ was, is }) => !was.has(id) && is.has(id)) && !lostOnlyExemption(before, after, id),
  );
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
