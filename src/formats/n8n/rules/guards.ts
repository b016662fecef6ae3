// A test, a limit or a wait ahead of a tool stays as it is, with its input and its place.

import { showAll } from "../../../util/text.js";
import type { Comparison } from "../comparison.js";
import { approvalsOf, gateTraits } from "../model/approvals.js";
import type { Node } from "../model/node.js";
import { readsOf } from "../model/parameters.js";
import { Tracer } from "../trace.js";
import { bypassesOf } from "./approvals.js";
import type { Found, Rule } from "./finding.js";
import { Gates, type Loss, lossByShift, lossOfAsk, lossOfTest } from "./gates.js";
import { namesOf, wayText } from "./wording.js";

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
  const asks = new Set([...approvalsOf(before).values()].flatMap((approval) => approval.asks));
  const told = new Set(bypassesOf(comparison).told);

  const lost = guards.flatMap((was): Found[] => {
    const loss = told.has(was.name) ? undefined : lossOf(was, asks.has(was), comparison);
    const tools = loss ? gates.toolsBehind(was) : [];
    if (!loss || tools.length === 0) return [];
    const { how, ...rest } = loss;
    told.add(was.name);
    return [{ kind: "guard", node: was.name, says: `${how}. It decides when ${namesOf(tools)} may run.`, ...rest }];
  });
  const detours = comparison.isRewired() ? gates.detours() : [];
  const skipped = detours.flatMap(({ gates: all, tools, route, cause, identity }): Found[] => {
    const names = all.filter((name) => !told.has(name));
    const [first] = names;
    if (first === undefined) return [];
    const isPassed = names.every((name) => route.includes(name));
    const says = `${namesOf(tools)} can now run ${isPassed ? "on another output of" : "without passing"} ${showAll(names)}${wayText(route)}.`;
    return [
      {
        kind: "guard",
        node: first,
        says,
        cause,
        identity,
        ...(route.length > 0 && { witness: { route, gates: names } }),
      },
    ];
  });
  return [...lost, ...skipped];
};
