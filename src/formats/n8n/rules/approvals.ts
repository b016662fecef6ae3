// What needed a yes still needs it. A protected node counts as a gate too, which no route may go round.

import { memoized } from "../../../util/limits.js";
import { show, showAll } from "../../../util/text.js";
import type { Comparison } from "../comparison.js";
import {
  type Approval,
  approvalsOf,
  approvalTraits,
  asksOf,
  gateTraits,
  isAhead,
  waitsForBoth,
} from "../model/approvals.js";
import type { Node } from "../model/node.js";
import { Tracer } from "../trace.js";
import type { Found, Rule } from "./finding.js";
import { Gates, protectedIn } from "./gates.js";
import { type Loss, lossByShift, lossOfAsk, lossOfTest } from "./losses.js";
import { namesOf, wayText } from "./wording.js";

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
  if (shift) return lossByShift(test, "the answer that it tests", shift, comparison);

  // A test that reads the ask by its name would take the yes of an earlier round.
  const skipped =
    comparison.isRewired() && asks.find((ask) => isAhead(ask, gate, before) && !isAhead(ask, gate, after));
  if (!skipped) return undefined;
  const how = `a route gets to ${show(gate.name)} without ${show(skipped.name)}`;
  return { how, cause: comparison.editOnTheWayTo(test), identity: after.digest() };
}

/** The findings, and the gates of which they tell all that there is to tell. */
export const bypassesOf = memoized((comparison: Comparison): { found: Found[]; told: Set<string> } => {
  const { before, after } = comparison;
  const approvals = approvalsOf(before);
  const steps = new Set(protectedIn(before, comparison));
  const found: Found[] = [];
  const told = new Set<string>();
  if (approvals.size + steps.size === 0 || !comparison.hasEdits()) return { found, told };
  const gates = new Gates(comparison, (was, is) => {
    const isJoin =
      waitsForBoth(was, before) && (!is || (is.definition() === was.definition() && waitsForBoth(is, after)));
    return steps.has(was) && !approvals.has(was.name) ? gateTraits() : approvalTraits(was, before, isJoin);
  });

  function add(first: Node, own: Approval[], finding: Omit<Found, "kind" | "node">): void {
    found.push({ kind: "approval_bypass", node: first.name, ...finding });
    if (!gates.wasGuarded(comparison.selves(first)[0] ?? first)) return;
    for (const { gate, asks } of own) for (const { name } of [gate, ...asks]) told.add(name);
  }

  const lost = new Set<string>();
  for (const approval of approvals.values()) {
    const loss = lossOf(approval, comparison);
    const stakes = loss && gates.stakesOf(approval.gate);
    if (!loss || !stakes) continue;
    const { how, identity, ...rest } = loss;
    lost.add(approval.gate.name);
    const says = `${stakes.names} may now run without a yes to ${namesOf(approval.asks)}: ${how}.`;
    add(stakes.first, [approval], { ...rest, says, identity: [approval.gate.name, identity] });
  }
  const standIns = [...approvals.values()].flatMap(({ gate, standIns: own }) =>
    own.map(({ name }) => [name, gate] as const),
  );
  for (const { gates: skipped, first, names, route, cause, identity } of gates.detours(new Map(standIns))) {
    if (skipped.length > 0 && skipped.every((name) => lost.has(name))) continue;
    const own = skipped.flatMap((name) => approvals.get(name) ?? []);
    const what = own.length > 0 ? `a yes to ${namesOf(asksOf(own))}` : `the protected ${showAll(skipped)}`;
    const says = `${names} can now run without ${what}${wayText(route)}.`;
    add(first, own, { cause, says, identity, ...(route.length > 0 && { witness: { route, gates: skipped } }) });
  }
  return { found, told };
});

export const bypassedApprovals: Rule = (comparison) => bypassesOf(comparison).found;
