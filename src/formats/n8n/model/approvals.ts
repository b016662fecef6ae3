// Finds a workflow's approvals. An ask has one output for yes and for no, so it stops nothing by itself. An approval is
// an ask together with the IF, Filter or Switch that tests its answer, or else a human-review tool.

import { type Link, leadingTo, ledToFrom } from "../../../graph/graph.js";
import { Guards } from "../../../graph/guards.js";
import { groupBy } from "../../../util/collections.js";
import { memoized, spend } from "../../../util/limits.js";
import { listOr, type Path } from "../../../util/values.js";
import type { Read } from "../javascript/script.js";
import { type FieldPath, fieldOf } from "./fields.js";
import { NOT_KNOWN, type Node } from "./node.js";
import type { Parameter } from "./parameters.js";
import { isMain, type StepTraits, type Workflow } from "./workflow.js";

export interface Approval {
  /** The test, or the human-review tool. */
  gate: Node;
  asks: Node[];
  /** The other nodes that may make what the test reads, as a Set does that says yes for small sums. */
  standIns: Node[];
  /** How the test reads the answer. */
  reads: Read[];
  /** The outputs that a run takes when the answer is no. */
  refusals: string[];
}

export const approvalsOf = memoized((workflow: Workflow): ReadonlyMap<string, Approval> => {
  const asks = workflow.live.filter(({ kind }) => kind === "ask");
  const reviews = asks
    .filter(({ isReview }) => isReview)
    .map((gate) => ({ gate, asks: [gate], standIns: [], reads: [], refusals: [] }));
  const guards = asks.length > reviews.length ? workflow.live.filter(({ kind }) => kind === "guard") : [];
  const approvals = [...reviews, ...guards.flatMap((guard) => approvalAt(guard, workflow) ?? [])];
  return new Map(approvals.map((approval) => [approval.gate.name, approval]));
});

function approvalAt(gate: Node, workflow: Workflow): Approval | undefined {
  const answers = gate.parameters.flatMap((parameter) =>
    parameter.reads.map((read) => ({ parameter, read, ...answerersOf(gate, read, workflow) })),
  );
  const found = answers.filter(({ asks }) => asks.length > 0);
  if (found.length === 0) return undefined;
  const bare = found.map(({ parameter }) => parameter).filter(({ lone }) => lone === "field");
  const [onNo, onYes] = [false, true].map((answer) => outputsTaken(gate, bare, answer)) as [string[], string[]];
  if (onNo.length > 0 && onNo.join() === onYes.join()) return undefined;
  return {
    gate,
    asks: [...new Set(found.flatMap(({ asks }) => asks))],
    standIns: found.flatMap(({ standIns }) => standIns),
    reads: found.map(({ read }) => read),
    refusals: gate.spec.alwaysOutputData ? [...onNo, "0"] : onNo,
  };
}

/** The asks whose `data.approved` this read may be. A Merge or a Set may have carried it along. */
function answerersOf(reader: Node, read: Read, workflow: Workflow): Pick<Approval, "asks" | "standIns"> {
  const asks: Node[] = [];
  const standIns: Node[] = [];
  const pending = new Map<string, { node: Node; path: FieldPath }>();
  function follow(at: Node, each: Read): void {
    if (!("path" in each)) return;
    const names = each.source === "node" ? [each.node] : workflow.inputsOf(at).map(({ from }) => from);
    for (const node of names.map((name) => workflow.byName.get(name))) {
      if (workflow.isReached(node)) pending.set(JSON.stringify([node.name, each.path]), { node, path: each.path });
    }
  }
  follow(reader, read);
  for (const { node, path } of pending.values()) {
    if (node.kind === "ask" && !node.isDisabled && path[0] === "data" && path[1] === "approved") asks.push(node);
    const { made, passes, aliasOf } = fieldOf(node, 0, path);
    if (made !== undefined && !aliasOf && (node.kind === "set" || node.hasScript)) standIns.push(node);
    if (passes || node.type === "merge") follow(node, { source: "input", path });
    if (aliasOf) follow(node, aliasOf);
  }
  return { asks, standIns };
}

/** The outputs that are surely taken when the answer is this one. It is empty if other data has a say. */
function outputsTaken(gate: Node, answers: Parameter[], answer: boolean): string[] {
  const holds = (path: Path) => conditionsHold(gate, path, answers, answer);
  if (gate.type !== "switch") {
    const outcome = holds(["conditions"]);
    return outcome === undefined ? [] : [outcome ? "0" : "1"];
  }
  const outcomes = listOr(gate.value("rules", "values")).map((_, index) =>
    holds(["rules", "values", index, "conditions"]),
  );
  const matched = outcomes.flatMap((outcome, index) => (outcome ? [String(index)] : []));
  return outcomes.length > 0 && outcomes.every((outcome) => outcome === false) ? [String(outcomes.length)] : matched;
}

function conditionsHold(gate: Node, path: Path, answers: Parameter[], answer: boolean): boolean | undefined {
  const isOld = gate.version < 2;
  const lists = isOld ? ["boolean", "string", "number", "dateTime"] : ["conditions"];
  const conditions = lists.flatMap((list) =>
    listOr(gate.value(...path, list)).map((_, index) => [...path, list, index]),
  );
  const isAnswer = new Set(answers.map(({ id }) => id));
  spend(conditions.length + answers.length);
  const outcomes = conditions.map((at) => {
    if (!isAnswer.has(JSON.stringify([...at, isOld ? "value1" : "leftValue"]))) return undefined;
    return isOld
      ? compare(answer, gate.value(...at, "operation") ?? "equal", gate.value(...at, "value2") ?? false)
      : compare(answer, gate.value(...at, "operator", "operation"), gate.value(...at, "rightValue"));
  });
  const needsOne = isOld ? gate.value("combineOperation") === "any" : gate.value(...path, "combinator") === "or";
  if (outcomes.includes(needsOne)) return needsOne;
  return outcomes.length === 0 || outcomes.includes(undefined) ? undefined : !needsOne;
}

function compare(answer: boolean, operation: unknown, other: unknown): boolean | undefined {
  if (operation === "true" || operation === "false") return answer === (operation === "true");
  if (operation === "exists" || operation === "notEmpty") return true;
  if (other === NOT_KNOWN || !/^(true|false)$/.test(String(other))) return undefined;
  const isEqual = String(answer) === String(other);
  return /^equals?$/.test(String(operation)) ? isEqual : /^notEquals?$/.test(String(operation)) ? !isEqual : undefined;
}

/** A gate gives its pass on every output but a refusal's. */
export const gateTraits = (refusals: readonly string[] = []): StepTraits => ({
  isGate: true,
  answerOn: (branch) => (refusals.includes(branch) || branch === NO_PASS ? "no" : "other"),
});

/** The branch of an edge that an analysis adds. */
export const NO_PASS = "added";

/**
 * An ask drops its input, so people merge the yes with the earlier data again. Such a Merge gives nothing until both
 * have come, unless a second connection into one input starts it. In a loop it may be waiting for itself, and is not counted on.
 */
export function waitsForBoth(node: Node, workflow: Workflow): boolean {
  if (node.type !== "merge" || node.version < 2 || workflow.isInLoop(node)) return false;
  const inputs = groupBy(workflow.incoming(node).filter(isMain), ({ input }) => input);
  if (inputs.size !== 2 || inputs.get(0)?.length !== 1 || inputs.get(1)?.length !== 1) return false;
  const dropsUnmatched = node.value("joinMode") === "keepMatches" && !node.value("options", "includeUnpaired");
  const mode = node.value("mode");
  return mode === "chooseBranch" || (mode === "combine" && dropsUnmatched && !node.spec.alwaysOutputData);
}

/** The graph in which a run collects a pass for each yes. */
const graphOf = memoized((workflow: Workflow) =>
  workflow.graphWith((node) => approvalTraits(node, workflow, waitsForBoth(node, workflow))),
);

const guardsIn = (workflow: Workflow) => Guards.withNoExemptions(graphOf(workflow));
const vertexIn = (workflow: Workflow, { name }: Node) => graphOf(workflow).byId.get(name);

/** The last approvals on the routes to a node, if no run gets there without a yes. */
export function approvalsAhead(node: Node, workflow: Workflow): Approval[] {
  const vertex = approvalsOf(workflow).size > 0 && vertexIn(workflow, node);
  if (!vertex) return [];
  const guards = guardsIn(workflow);
  const gates = guards.needsOf(vertex).flatMap((passes) => guards.gatesOf(passes));
  return [...new Set(gates)].flatMap((name) => approvalsOf(workflow).get(name) ?? []);
}

export const asksOf = (approvals: Iterable<Approval>): Node[] => [
  ...new Set([...approvals].flatMap(({ asks }) => asks)),
];

/** Whether every route to the one node passes the other. */
export function isAhead(first: Node, second: Node, workflow: Workflow): boolean {
  const [from, to] = [vertexIn(workflow, first), vertexIn(workflow, second)];
  return from !== undefined && to !== undefined && guardsIn(workflow).dominators().dominates(from, to);
}

/** The names of the nodes on the way from a yes to one of these, with no further ask in between. */
export function betweenYesAnd(nodes: readonly Node[], workflow: Workflow): string[] {
  const { linkPasses } = guardsIn(workflow).reach;
  const asks = new Set(asksOf(approvalsOf(workflow).values()).map(({ name }) => name));
  const isOpen = ({ from }: Link) => from !== undefined && !from.isGate && !asks.has(from.id);
  const entries = nodes.flatMap((node) => vertexIn(workflow, node)?.incoming.filter(isOpen) ?? []);
  const sources = entries.flatMap(({ from }) => from ?? []);
  const answered = graphOf(workflow).links.flatMap(({ index, to }) => (linkPasses[index]?.kind === "answer" ? to : []));
  const behind = ledToFrom(answered, isOpen);
  return [...leadingTo(sources, isOpen)].filter((vertex) => behind.has(vertex)).map(({ id }) => id);
}

export function approvalTraits(node: Node, workflow: Workflow, isJoin: boolean): StepTraits {
  const approval = approvalsOf(workflow).get(node.name);
  return approval ? gateTraits(approval.refusals) : isJoin ? { inputsNeeded: () => 2 } : {};
}
