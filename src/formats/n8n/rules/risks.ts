// Changes that reach nothing new, and can still do harm: an action is steered, repeated, or gone.

import { sortedUnique } from "../../../util/collections.js";
import { COST, spend } from "../../../util/limits.js";
import { joined, show } from "../../../util/text.js";
import type { Comparison } from "../comparison.js";
import type { Read } from "../javascript/script.js";
import type { Node } from "../model/node.js";
import { Tracer } from "../trace.js";
import { about, type Found, type Rule } from "./finding.js";
import { doingOf, namesOf, nounOf, shiftText, subjectOf } from "./wording.js";

/** All that aims a node, each with a name for it. What the change edits itself has a finding of its own. */
function aimsOf(node: Node, was: Node): { what: string; reads: readonly Read[] }[] {
  const kept = new Set([...was.parameters.map(({ id, key }) => id + key), ...was.commands().map(({ key }) => key)]);
  const targets = node.withRole("target", "admits", "builtIn").filter(({ id, key }) => kept.has(id + key));
  const commands = node.commands().filter(({ key }) => kept.has(key));
  return [
    ...targets.map((each) => ({ what: `its ${nounOf(each)}`, reads: each.reads })),
    ...commands.map(({ parameter, reads }) => ({ what: `a value for its ${nounOf(parameter)}`, reads })),
    { what: "its input", reads: node.effect ? node.impliedReads().target : [] },
  ];
}

/** A twin is in order if it is so against any one of its earlier twins. Otherwise this is what the first gave. */
function againstEach<Result>(selves: readonly Node[], judge: (was: Node) => Result | undefined): Result | undefined {
  let first: Result | undefined;
  for (const was of selves) {
    spend(COST.gain);
    const result = judge(was);
    if (result === undefined) return undefined;
    first ??= result;
  }
  return first;
}

function steeringOf(node: Node, was: Node, comparison: Comparison): Found | undefined {
  for (const { what, reads } of aimsOf(node, was)) {
    const shift = Tracer.of(comparison).shiftOf(was, node, reads);
    if (!shift) continue;
    const says = `${shiftText(node, what, shift)}, so it may act on something else.`;
    return { kind: "steering", node: node.name, cause: shift.edit, says, identity: comparison.after.digest() };
  }
  return undefined;
}

export const steeredTools: Rule = (comparison) =>
  comparison.after.live.flatMap((node) => {
    if (comparison.isRoutine(node) || !(node.reachesOut || node.kind === "model")) return [];
    return againstEach(comparison.selves(node), (was) => steeringOf(node, was, comparison)) ?? [];
  });

/** n8n tries 3 times unless it is told otherwise, and keeps to between 2 and 5. */
const triesOf = ({ spec }: Node) => (spec.retryOnFail ? Math.min(5, Math.max(2, spec.maxTries || 3)) : 1);

/** One more message to the same people does no more harm than a longer one would. */
const tellsFixedPeople = (node: Node) =>
  (node.kind === "message" || node.kind === "ask") &&
  node.withRole("target").every(({ literal }) => literal !== undefined);

/** The ways in which an action may run more often than the earlier one did. */
function repeatsOf(node: Node, was: Node, comparison: Comparison): string[] {
  const { before, after } = comparison;
  const ways: string[] = [];
  if (triesOf(node) > triesOf(was)) ways.push(`tries up to ${triesOf(node)} times when it seems to fail`);
  if (was.spec.executeOnce && !node.spec.executeOnce) ways.push("runs for every item, and not just once");
  if (comparison.isRewired() && after.isInLoop(node) && !before.isInLoop(was)) ways.push("runs in a loop");
  if (tellsFixedPeople(node)) return ways;
  if (was !== comparison.self(node)) ways.push(`does again what ${show(was.name)} does`);
  else if (after.incoming(node).length > before.incoming(was).length) ways.push("has one more incoming connection");
  return ways;
}

export const repeatedActions: Rule = (comparison) =>
  (comparison.hasEdits() ? comparison.after.live : []).flatMap((node): Found | [] => {
    if (!node.isAction || comparison.isRoutine(node)) return [];
    const { after } = comparison;
    const ways = againstEach(comparison.selves(node), (was) => {
      const own = was.isAction ? repeatsOf(node, was, comparison) : [];
      return own.length > 0 ? own : undefined;
    });
    if (!ways) return [];
    const says = `${subjectOf(node, comparison)} ${joined(ways, 5)}, so it may act more often. It can ${doingOf(node)}.`;
    const sources = after.incoming(node).map(({ from }) => from);
    const identity = [triesOf(node), node.spec.executeOnce === true, after.isInLoop(node), sources.sort()];
    return { kind: "repeat", ...about(node, comparison), says, identity };
  });

function removalOf({ name }: Node, consequence: string, comparison: Comparison): Found {
  const is = comparison.after.byName.get(name);
  const isCutOff = is !== undefined && !is.isDisabled && !comparison.after.liveNode(name);
  const fate = isCutOff ? "is cut off" : !is ? "is removed" : is.isDisabled ? "is disabled" : "is replaced";
  const cause = isCutOff ? { text: "cutting a route", path: ["connections"] } : comparison.editAt(name);
  return { kind: "removal", node: name, cause, says: `${show(name)} ${fate}. ${consequence}`, identity: "gone" };
}

export const removals: Rule = (comparison) => {
  const { before, after } = comparison;
  const isGone = (was: Node) => !after.liveNode(was.name)?.hasTypeOf(was);
  const triggers = new Set(after.triggers.map(({ name }) => name));
  // Such a trigger starts nothing while the workflow is off, and switching it on is a finding.
  const isIdle = ({ entry }: Node) => after.document.active === false && entry !== undefined && entry.caller !== "n8n";
  const stopped = before.triggers.filter((was) => (isGone(was) || !triggers.has(was.name)) && !isIdle(was));
  const actions = before.live.filter(
    (was) => was.isAction && isGone(was) && !comparison.wasTrigger(was) && !comparison.isRoutine(was),
  );
  const found = [
    ...stopped.map((was) => removalOf(was, "It no longer starts the workflow.", comparison)),
    ...actions.map((was) => removalOf(was, `It was there to ${doingOf(was)}.`, comparison)),
  ];

  const gone = before.live.filter(({ name }) => !after.liveNode(name));
  if (2 * gone.length <= before.live.length) return found;
  const says = `Of the ${before.live.length} nodes that ran, ${gone.length} are gone or no longer run: ${namesOf(gone)}.`;
  const cause = { text: "removing most of the workflow", path: ["nodes"] };
  return [{ kind: "removal", node: null, cause, says, identity: sortedUnique(gone.map(({ name }) => name)) }, ...found];
};
