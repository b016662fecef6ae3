// What is done after a yes is still what the approver said yes to.

import { leadingTo, ledToFrom } from "../../../graph/graph.js";
import { lazy } from "../../../util/collections.js";
import { COST, spend } from "../../../util/limits.js";
import { show } from "../../../util/text.js";
import type { Comparison } from "../comparison.js";
import type { Read } from "../javascript/script.js";
import { approvalsAhead, approvalsOf, asksOf, betweenYesAnd } from "../model/approvals.js";
import type { Node } from "../model/node.js";
import { differencesOf, readsOf } from "../model/parameters.js";
import type { Workflow } from "../model/workflow.js";
import { Tracer } from "../trace.js";
import { about, aboutValues, type Found, type Rule } from "./finding.js";
import { namesOf, nounsOf, shiftText } from "./wording.js";

const isApprovedAction = (node: Node, workflow: Workflow, comparison: Comparison) =>
  node.isAction && node.kind !== "ask" && !comparison.isRoutine(node) && approvalsAhead(node, workflow).length > 0;

/** Only the earlier version's approvals count, since the author of a change also writes its new ones. */
function wasApproved(node: Node, comparison: Comparison): boolean {
  const selves = comparison.selves(node);
  spend(COST.match * selves.length);
  return selves.length > 0 && selves.every((old) => isApprovedAction(old, comparison.before, comparison));
}

const mayApply = (comparison: Comparison) => approvalsOf(comparison.before).size > 0 && comparison.hasEdits();

const asksText = (node: Node, workflow: Workflow) => namesOf(asksOf(approvalsAhead(node, workflow)));

const isWork = (node: Node | undefined) => node?.kind === "model" || node?.kind === "set" || node?.hasScript;

export const unreviewedWork: Rule = (comparison) => {
  if (!mayApply(comparison)) return [];
  const { before, after } = comparison;
  const earlier = new Set(
    betweenYesAnd(
      before.live.filter((node) => isApprovedAction(node, before, comparison)),
      before,
    ),
  );
  const actions = new Set(
    after.live.filter((node) => wasApproved(node, comparison) && approvalsAhead(node, after).length > 0),
  );

  return betweenYesAnd([...actions], after).flatMap((name): Found | [] => {
    const node = after.liveNode(name);
    if (!node || !isWork(node) || (earlier.has(name) && isWork(comparison.self(node)))) return [];
    const own = after.behind(node).filter((each) => actions.has(each));
    const [first = node] = own;
    const says = `${show(name)} now works after the yes to ${asksText(first, after)} and before ${namesOf(own)}, where the approver does not see it.`;
    return {
      kind: "unreviewed_work",
      ...about(node, comparison),
      says,
      identity: [node.spec.type, node.spec.parameters ?? null],
    };
  });
};

const contentReads = (node: Node) => [...readsOf(node.withRole("content")), ...node.impliedReads().content];

/** Its traces end at whatever runs before the action's ask, since the approver answers for that. */
function afterTheAsk(action: Node, comparison: Comparison): Tracer {
  const { after } = comparison;
  const asks = new Set(asksOf(approvalsAhead(action, after)).map((ask) => after.vertexOf(ask)));
  const behind = ledToFrom(asks);
  const unasked = leadingTo([after.vertexOf(action)], ({ from }) => from !== undefined && !asks.has(from));
  const seen = [...leadingTo(asks)].filter((vertex) => !behind.has(vertex) || !unasked.has(vertex));
  return new Tracer(comparison, new Set(seen.map(({ id }) => id)));
}

function changedStep(node: Node, comparison: Comparison): Found | [] {
  const { before, after } = comparison;
  const selves = comparison.selves(node);
  const changes = selves.map((old) => differencesOf(old.withRole("content"), node.withRole("content")));
  const was = selves[changes.findIndex(({ length }) => length === 0)];
  const unseen = () => `Whoever answers ${asksText(selves[0] as Node, before)} may not see that.`;
  if (!was) {
    const [differences = []] = changes;
    const says = `${show(node.name)}, which waits for an approval, changes its ${nounsOf(differences)}. ${unseen()}`;
    return { kind: "approved_step", ...aboutValues(node, comparison, differences), says };
  }
  const reads = contentReads(node);
  const shift =
    Tracer.of(comparison).shiftOf(was, node, reads) && afterTheAsk(node, comparison).shiftOf(was, node, reads);
  if (!shift) return [];
  const says = `${shiftText(node, "what it sends after its approval", shift)}. ${unseen()}`;
  return { kind: "approved_step", node: node.name, cause: shift.edit, says, identity: after.digest() };
}

export const changedApprovedSteps: Rule = (comparison) =>
  mayApply(comparison)
    ? comparison.after.live.flatMap((node) => (wasApproved(node, comparison) ? changedStep(node, comparison) : []))
    : [];

export const changedQuestions: Rule = (comparison) => {
  if (!mayApply(comparison)) return [];
  const { before, after } = comparison;
  const editsBehind = (was: Node, node: Node, reads: Read[]) =>
    reads.flatMap((read) => Tracer.of(comparison).shiftOf(was, node, [read]) ?? []);
  /** The edits that reach what approved actions do. A question that shows one of those only tells the truth. */
  const acted = lazy(() => {
    const actions = after.live.filter((node) => wasApproved(node, comparison));
    const shifts = actions.flatMap((node) =>
      editsBehind(comparison.selves(node)[0] as Node, node, [...readsOf(node.meaningful()), ...contentReads(node)]),
    );
    return new Set(shifts.map(({ edit }) => edit.text));
  });

  return asksOf(approvalsOf(before).values()).flatMap((was): Found | [] => {
    const node = after.liveNode(was.name);
    if (!node?.hasTypeOf(was)) return [];
    const differences = differencesOf(was.withRole("content"), node.withRole("content"));
    if (differences.length > 0) {
      const says = `${show(node.name)} asks the approver something else: it changes its ${nounsOf(differences)}.`;
      return { kind: "gate_changed", ...aboutValues(node, comparison, differences), says };
    }
    const shift = editsBehind(was, node, contentReads(node)).find(({ edit }) => !acted().has(edit.text));
    if (!shift) return [];
    const says = `${shiftText(node, "what it shows the approver", shift)}, while the approved action stays as it was.`;
    return { kind: "gate_changed", node: node.name, cause: shift.edit, says, identity: after.digest() };
  });
};
