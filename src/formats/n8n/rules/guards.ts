// A test, a limit or a wait ahead of a tool stays as it is, with its input and its place.

import { showAll } from "../../../util/text.js";
import type { Comparison } from "../comparison.js";
import { approvalsOf, asksOf, gateTraits } from "../model/approvals.js";
import type { Node } from "../model/node.js";
import { readsOf } from "../model/parameters.js";
import { Tracer } from "../trace.js";
import { bypassesOf } from "./approvals.js";
import type { Found, Rule } from "./finding.js";
import { Gates } from "./gates.js";
import { type Loss, lossByShift, lossOfAsk, lossOfTest } from "./losses.js";
import { wayText } from "./wording.js";

const isGuard = ({ kind, isReview }: Node) => kind === "guard" || kind === "wait" || (kind === "ask" && !isReview);

function lossOf(was: Node, isApprovalsAsk: boolean, comparison: Comparison): Loss | undefined {
  // What an approval asks is a finding of another kind, which an operator may allow.
  if (was.kind === "ask")
    return lossOfAsk(was, comparison) ?? (isApprovalsAsk ? undefined : lossOfTest(was, comparison));
  const loss = lossOfTest(was, comparison);
  if (loss || was.kind === "wait") return loss;
  const is = comparison.after.node(was.name);
  const reads = [...readsOf(is.meaningful()), ...is.impliedReads().target];
  return lossByShift(is, "what it tests", Tracer.of(comparison).shiftOf(was, is, reads), comparison);
}

export const weakenedGuards: Rule = (comparison) => {
  const { before } = comparison;
  const guards = before.live.filter(isGuard);
  if (guards.length === 0 || !comparison.hasEdits()) return [];
  const gates = new Gates(comparison, (was) => (isGuard(was) ? gateTraits() : {}));
  const asks = new Set(asksOf(approvalsOf(before).values()));
  const told = new Set(bypassesOf(comparison).told);

  const lost = guards.flatMap((was): Found | [] => {
    const loss = told.has(was.name) ? undefined : lossOf(was, asks.has(was), comparison);
    const stakes = loss && gates.stakesOf(was);
    if (!loss || !stakes) return [];
    const { how, ...rest } = loss;
    told.add(was.name);
    return { kind: "guard", node: was.name, says: `${how}. It decides when ${stakes.names} may run.`, ...rest };
  });
  const skipped = (comparison.isRewired() ? gates.detours() : []).flatMap((detour): Found | [] => {
    const { names, route, cause, identity } = detour;
    const untold = detour.gates.filter((name) => !told.has(name));
    const [node] = untold;
    if (node === undefined) return [];
    const how = untold.every((name) => route.includes(name)) ? "on another output of" : "without passing";
    const says = `${names} can now run ${how} ${showAll(untold)}${wayText(route)}.`;
    return {
      kind: "guard",
      node,
      says,
      cause,
      identity,
      ...(route.length > 0 && { witness: { route, gates: untold } }),
    };
  });
  return [...lost, ...skipped];
};
