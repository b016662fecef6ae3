// What needed a yes still needs it, and is still what the approver said yes to.

import { type Link, leadingTo, ledToFrom } from "../../../graph/graph.js";
import { Guards } from "../../../graph/guards.js";
import { lazy } from "../../../util/collections.js";
import { memoized } from "../../../util/limits.js";
import { show, showAll } from "../../../util/text.js";
import type { Comparison } from "../comparison.js";
import {
  type Approval,
  approvalGraphOf,
  approvalsOf,
  approvalTraits,
  gateTraits,
  waitsForBoth,
} from "../model/approvals.js";
import type { Node } from "../model/node.js";
import { differencesOf, eitherOf } from "../model/parameters.js";
import type { Workflow } from "../model/workflow.js";
import { type Shift, Tracer } from "../trace.js";
import { about, type Found, identityOf, namesOf, nounsOf, type Rule, shiftText, valuesOf } from "./finding.js";
import { Gates, type Loss, lossOfAsk, lossOfTest, protectedIn } from "./gates.js";

const guardsIn = (workflow: Workflow) => Guards.withNoExemptions(approvalGraphOf(workflow));
const vertexIn = (workflow: Workflow, { name }: Node) => approvalGraphOf(workflow).byId.get(name);

/** The last approvals on the routes to a node, if no run gets there without a yes. */
export function approvalsAhead(node: Node, workflow: Workflow): Approval[] {
  const vertex = approvalsOf(workflow).size > 0 && vertexIn(workflow, node);
  if (!vertex) return [];
  const guards = guardsIn(workflow);
  const gates = guards.needsOf(vertex).flatMap((passes) => guards.gatesOf(passes));
  return [...new Set(gates)].flatMap((name) => approvalsOf(workflow).get(name) ?? []);
}

const asksOf = (approvals: readonly Approval[]) => [...new Set(approvals.flatMap(({ asks }) => asks))];

function lossOf({ gate, asks, reads }: Approval, comparison: Comparison): Loss | undefined {
  const { before, after } = comparison;
  const own = [
    gate.isReview ? undefined : lossOfTest(gate, comparison),
    ...asks.map((ask) => lossOfAsk(ask, comparison)),
  ];
  const loss = own.find(Boolean);
  if (loss || gate.isReview) return loss;
  const test = after.node(gate.name);
  const shift = Tracer.of(comparison).shiftOf(gate, test, reads);
  if (shift)
    return {
      how: `the answer that ${show(gate.name)} tests ${shiftText(shift)}`,
      cause: shift.edit,
      identity: after.digest(),
    };

  // A test that reads the ask by its name would take the yes of an earlier round.
  const isAhead = (workflow: Workflow, ask: Node) => {
    const [from, to] = [vertexIn(workflow, ask), vertexIn(workflow, gate)];
    return from && to && guardsIn(workflow).dominators().dominates(from, to);
  };
  const skipped = comparison.isRewired() && asks.find((ask) => isAhead(before, ask) && !isAhead(after, ask));
  if (!skipped) return undefined;
  const how = `a route gets to ${show(gate.name)} without ${show(skipped.name)}`;
  return { how, cause: comparison.editOnTheWayTo(test), identity: after.digest() };
}

export const routeText = (route: readonly string[]): string =>
  (route.length > 5 ? [show(route[0]), "…", ...route.slice(-3).map(show)] : route.map(show)).join(" → ");

/** The findings, and the gates of which they tell all that there is to tell. */
export const bypassesOf = memoized((comparison: Comparison): { found: Found[]; told: Set<string> } => {
  const { before, after } = comparison;
  const approvals = approvalsOf(before);
  const steps = new Set(protectedIn(before, comparison));
  const [found, told, lost] = [[] as Found[], new Set<string>(), new Set<string>()];
  if (approvals.size + steps.size === 0 || !comparison.hasEdits()) return { found, told };
  const gates = new Gates(comparison, (was, is) => {
    const isJoin =
      waitsForBoth(was, before) && (!is || (is.definition() === was.definition() && waitsForBoth(is, after)));
    return steps.has(was) && !approvals.has(was.name) ? gateTraits() : approvalTraits(was, before, isJoin);
  });

  function add(tools: Node[], own: Approval[], finding: Omit<Found, "kind" | "node">): void {
    const first = tools[0] as Node;
    found.push({ kind: "approval_bypass", node: first.name, ...finding });
    if (!gates.wasGuarded(comparison.selves(first)[0] ?? first)) return;
    for (const { gate, asks } of own) for (const { name } of [gate, ...asks]) told.add(name);
  }

  for (const approval of approvals.values()) {
    const loss = lossOf(approval, comparison);
    const tools = loss
      ? gates.toolsBehind(approval.gate).filter(({ name }) => !approval.asks.some((ask) => ask.name === name))
      : [];
    if (!loss || tools.length === 0) continue;
    const { how, identity, ...rest } = loss;
    lost.add(approval.gate.name);
    const says = `${namesOf(tools)} can now run without the yes that ${namesOf(approval.asks)} asked for: ${how}.`;
    add(tools, [approval], { ...rest, says, identity: [approval.gate.name, identity] });
  }
  for (const { gates: skipped, tools, route, cause, identity } of gates.detours()) {
    if (skipped.every((name) => lost.has(name))) continue;
    const own = skipped.flatMap((name) => approvals.get(name) ?? []);
    const what = own.length > 0 ? `a yes from ${namesOf(asksOf(own))}` : `the protected ${showAll(skipped)}`;
    const says = `${namesOf(tools)} can now run without ${what}${route.length > 0 ? `, by way of ${routeText(route)}` : ""}.`;
    add(tools, own, { cause, says, identity, ...(route.length > 0 && { witness: { route, gates: skipped } }) });
  }
  return { found, told };
});

export const bypassedApprovals: Rule = (comparison) => bypassesOf(comparison).found;

const isApprovedAction = (node: Node, workflow: Workflow, comparison: Comparison) =>
  node.isAction && node.kind !== "ask" && !comparison.isRoutine(node) && approvalsAhead(node, workflow).length > 0;

/** The nodes on the way from a yes to an action that needs one. */
const betweenIn = (workflow: Workflow, comparison: Comparison): Set<string> => {
  const graph = approvalGraphOf(workflow);
  const { linkPasses } = guardsIn(workflow).reach;
  const asks = new Set(asksOf([...approvalsOf(workflow).values()]).map(({ name }) => name));
  const isOpen = ({ from }: Link) => from !== undefined && !from.isGate && !asks.has(from.id);
  const actions = workflow.live.filter((node) => isApprovedAction(node, workflow, comparison));
  const entries = actions.flatMap((node) => vertexIn(workflow, node)?.incoming.filter(isOpen) ?? []);
  const ahead = leadingTo(
    entries.flatMap(({ from }) => from ?? []),
    isOpen,
  );
  const behind = ledToFrom(
    graph.links.filter(({ index }) => linkPasses[index]?.kind === "answer").map(({ to }) => to),
    isOpen,
  );
  return new Set([...ahead].filter((vertex) => behind.has(vertex)).map(({ id }) => id));
};

const isWork = (node: Node | undefined) =>
  node?.kind === "model" ||
  node?.kind === "set" ||
  node?.withRole("code").some(({ language }) => language !== "SQL" && language !== "shell");

export const unreviewedWork: Rule = (comparison) => {
  const { before, after } = comparison;
  if (approvalsOf(before).size === 0 || !comparison.hasEdits()) return [];
  const earlier = betweenIn(before, comparison);
  const isNew = (node: Node) => !earlier.has(node.name) || !isWork(comparison.self(node));
  const between = [...betweenIn(after, comparison)].flatMap((name) => after.liveNode(name) ?? []);
  return between
    .filter((node) => isWork(node) && isNew(node))
    .flatMap((node): Found[] => {
      const behind = [...ledToFrom([after.vertexOf(node)])].flatMap(({ id }) => after.liveNode(id) ?? []);
      // An approval that the change itself brings in had seen nothing before.
      const actions = behind.filter(
        (each) => each !== node && comparison.selves(each).some((old) => isApprovedAction(old, before, comparison)),
      );
      const [first] = actions;
      if (!first) return [];
      const asks = namesOf(asksOf(approvalsAhead(first, after)));
      const says = `${show(node.name)} now works between the yes${asks && ` to ${asks}`} and ${namesOf(actions)}, where the approver does not see it.`;
      return [
        {
          kind: "unreviewed_work",
          ...about(node, comparison),
          says,
          identity: [node.spec.type, node.spec.parameters ?? null],
        },
      ];
    });
};

const contentReads = (node: Node) => [
  ...node.withRole("content").flatMap(({ reads }) => reads),
  ...node.impliedReads().content,
];

/** Its traces end at whatever runs before the action's ask, since the approver answers for that. */
function afterTheAsk(action: Node, comparison: Comparison): Tracer {
  const { after } = comparison;
  const asks = new Set(asksOf(approvalsAhead(action, after)).map((ask) => after.vertexOf(ask)));
  const behind = ledToFrom(asks);
  const unasked = leadingTo([after.vertexOf(action)], ({ from }) => from !== undefined && !asks.has(from));
  const seen = [...leadingTo(asks)].filter((vertex) => !behind.has(vertex) || !unasked.has(vertex));
  return new Tracer(comparison, new Set(seen.map(({ id }) => id)));
}

export const changedApprovedSteps: Rule = (comparison) => {
  const { before, after } = comparison;
  if (approvalsOf(before).size === 0 || !comparison.hasEdits()) return [];

  return after.live.flatMap((node): Found[] => {
    const selves = comparison.selves(node);
    if (selves.length === 0 || !selves.every((old) => isApprovedAction(old, before, comparison))) return [];
    const changes = selves.map((old) => differencesOf(old.withRole("content"), node.withRole("content")));
    const was = selves[changes.findIndex(({ length }) => length === 0)];
    const asks = namesOf(asksOf(approvalsAhead(selves[0] as Node, before)));
    const unseen = `Whoever answers ${asks} may not see that.`;
    if (!was) {
      const [differences = []] = changes;
      const says = `${show(node.name)}, which waits for an approval, has another ${nounsOf(differences.map(eitherOf))}. ${unseen}`;
      return [
        {
          kind: "approved_step",
          ...about(node, comparison),
          says,
          ...valuesOf(differences),
          identity: identityOf(differences),
        },
      ];
    }
    const reads = contentReads(node);
    const shift =
      Tracer.of(comparison).shiftOf(was, node, reads) && afterTheAsk(node, comparison).shiftOf(was, node, reads);
    if (!shift) return [];
    const says = `What ${show(node.name)} sends after its approval ${shiftText(shift)}. ${unseen}`;
    return [{ kind: "approved_step", node: node.name, cause: shift.edit, says, identity: after.digest() }];
  });
};

export const changedQuestions: Rule = (comparison) => {
  const { before, after } = comparison;
  if (!comparison.hasEdits()) return [];
  const tracer = Tracer.of(comparison);
  /** The edits that reach what approved actions do. A question that shows one of those is only telling the truth. */
  const acted = lazy(() => {
    const shifts = after.live.flatMap((node) => {
      const was = comparison.self(node);
      if (!was || !isApprovedAction(was, before, comparison)) return [];
      return [...node.parameters.map(({ reads }) => reads), contentReads(node)].map((reads) =>
        tracer.shiftOf(was, node, reads),
      );
    });
    return new Set(shifts.map((shift) => shift?.edit.text));
  });

  return asksOf([...approvalsOf(before).values()]).flatMap((was): Found[] => {
    const node = after.liveNode(was.name);
    if (!node) return [];
    const differences = differencesOf(was.withRole("content"), node.withRole("content"));
    if (differences.length > 0) {
      const says = `${show(node.name)} shows the approver another ${nounsOf(differences.map(eitherOf))}.`;
      return [
        {
          kind: "gate_changed",
          ...about(node, comparison),
          says,
          ...valuesOf(differences),
          identity: identityOf(differences),
        },
      ];
    }
    const shifts = contentReads(node).flatMap((read): Shift | [] => tracer.shiftOf(was, node, [read]) ?? []);
    const shift = shifts.find(({ edit }) => !acted().has(edit.text));
    if (!shift) return [];
    const says = `What ${show(node.name)} shows the approver ${shiftText(shift)}, while the approved action stays as it was.`;
    return [{ kind: "gate_changed", node: node.name, cause: shift.edit, says, identity: after.digest() }];
  });
};
