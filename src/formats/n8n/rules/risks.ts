// Changes that reach nothing new, and can still do harm: an action is steered, repeated, or gone.

import { Components } from "../../../graph/upstream.js";
import { lazy } from "../../../util/collections.js";
import { show } from "../../../util/text.js";
import type { Comparison } from "../comparison.js";
import type { Node } from "../model/node.js";
import type { Read } from "../model/script.js";
import type { Workflow } from "../model/workflow.js";
import { Tracer } from "../trace.js";
import { about, doingOf, type Found, joined, namesOf, nounOf, type Rule, shiftText } from "./finding.js";
import { newNode } from "./tools.js";

/** All that aims a node, each with a name for it. What the change edits itself has a finding of its own. */
function aimsOf(node: Node, was: Node): { what: string; reads: readonly Read[] }[] {
  const kept = new Set(was.parameters.map(({ id, key }) => id + key));
  const targets =
    node.kind === "trigger"
      ? []
      : node.withRole("target", "admits", "builtIn").filter(({ id, key }) => kept.has(id + key));
  const earlier = new Set(was.commands().map(({ key }) => key));
  const commands = node.commands().filter(({ key }) => earlier.has(key));
  return [
    ...targets.map((each) => ({ what: `The ${nounOf(each)} of`, reads: each.reads })),
    ...commands.map(({ parameter, reads }) => ({ what: `A value in the ${nounOf(parameter)} of`, reads })),
    { what: "The input of", reads: node.effect ? node.impliedReads().target : [] },
  ];
}

function steeringOf(node: Node, was: Node, comparison: Comparison) {
  for (const { what, reads } of aimsOf(node, was)) {
    const shift = Tracer.of(comparison).shiftOf(was, node, reads);
    if (shift) return { what, shift };
  }
  return undefined;
}

export const steeredTools: Rule = (comparison) =>
  comparison.after.live.flatMap((node): Found[] => {
    if (comparison.isRoutine(node) || !(node.reachesOut || node.kind === "model")) return [];
    const selves = comparison.selves(node);
    const [was] = selves;
    if (!was || selves.some((old) => !steeringOf(node, old, comparison))) return [];
    const { what, shift } = steeringOf(node, was, comparison) as NonNullable<ReturnType<typeof steeringOf>>;
    const stake = node.effect ? ` It can ${doingOf(node)}.` : "";
    const says = `${what} ${show(node.name)} ${shiftText(shift)}.${stake}`;
    return [{ kind: "steering", node: node.name, cause: shift.edit, says, identity: comparison.after.digest() }];
  });

/** n8n tries 3 times unless it is told otherwise, and keeps to between 2 and 5. */
const triesOf = ({ spec }: Node) => (spec.retryOnFail ? Math.min(5, Math.max(2, spec.maxTries || 3)) : 1);

/** One more message to the same people does no more harm than a longer one would. */
const tellsFixedPeople = (node: Node) =>
  (node.kind === "message" || node.kind === "ask") &&
  node.withRole("target").every(({ literal }) => literal !== undefined);

export const repeatedActions: Rule = (comparison) => {
  const { before, after } = comparison;
  if (!comparison.hasEdits()) return [];
  const cycles = lazy(() => new Components(() => true));
  const isInLoop = (node: Node, workflow: Workflow) => cycles().isOnCycle(workflow.vertexOf(node));

  function waysOf(node: Node, was: Node): string[] {
    const isTwin = was !== comparison.self(node);
    const isFree = tellsFixedPeople(node);
    return [
      triesOf(node) > triesOf(was) && `is tried up to ${triesOf(node)} times if it seems to fail`,
      was.spec.executeOnce && !node.spec.executeOnce && "runs for every item, and not just once",
      comparison.isRewired() && isInLoop(node, after) && !isInLoop(was, before) && "is in a loop",
      isTwin && !isFree && `does what ${show(was.name)} does`,
      !isTwin &&
        !isFree &&
        after.incoming(node).length > before.incoming(was).length &&
        "has one more incoming connection",
    ].filter((way) => typeof way === "string");
  }

  return after.live.flatMap((node): Found[] => {
    if (!node.isAction || comparison.isRoutine(node)) return [];
    const all = comparison
      .selves(node)
      .filter(({ isAction }) => isAction)
      .map((was) => waysOf(node, was));
    const [ways] = all;
    if (!ways || all.some(({ length }) => length === 0)) return [];
    const subject = comparison.self(node) ? `${show(node.name)} now` : newNode(node, comparison);
    const says = `${subject} ${joined(ways, 5)}, so it may ${doingOf(node)} more often.`.replace(
      " now is ",
      " is now ",
    );
    const identity = [
      triesOf(node),
      node.spec.executeOnce === true,
      isInLoop(node, after),
      after
        .incoming(node)
        .map(({ from }) => from)
        .sort(),
    ];
    return [{ kind: "repeat", ...about(node, comparison), says, identity }];
  });
};

export const removals: Rule = (comparison) => {
  const { before, after } = comparison;
  const isGone = (was: Node) => !after.liveNode(was.name)?.hasTypeOf(was);
  const triggers = new Set(after.triggers.map(({ name }) => name));
  // Such a trigger starts nothing while the workflow is off, and switching it on is a finding.
  const isIdle = ({ entry }: Node) => after.document.active === false && entry !== undefined && entry.caller !== "n8n";

  function removal(was: Node, consequence: string): Found {
    const is = after.byName.get(was.name);
    const fate = !is ? "is removed" : is.isDisabled ? "is disabled" : after.isLive(is) ? "is replaced" : "is cut off";
    const isCutOff = fate === "is cut off" && !comparison.isEdited(is as Node);
    const cause = isCutOff ? { text: "cutting a route", path: ["connections"] } : comparison.editAt(was.name);
    return {
      kind: "removal",
      node: was.name,
      cause,
      says: `${show(was.name)} ${fate}, so it no longer ${consequence}.`,
      identity: "gone",
    };
  }

  const stopped = before.triggers.filter((was) => (isGone(was) || !triggers.has(was.name)) && !isIdle(was));
  const actions = before.live.filter(
    (was) => was.isAction && !comparison.wasTrigger(was) && isGone(was) && !comparison.isRoutine(was),
  );
  const found = [
    ...stopped.map((was) => removal(was, "starts the workflow")),
    ...actions.map((was) => removal(was, `gets to ${doingOf(was)}`)),
  ];
  const gone = before.live.filter(({ name }) => !after.liveNode(name));
  if (2 * gone.length <= before.live.length) return found;
  const says = `${gone.length} of the ${before.live.length} nodes that ran are gone or no longer run: ${namesOf(gone)}.`;
  const cause = { text: "removing most of the workflow", path: ["nodes"] };
  return [{ kind: "removal", node: null, cause, says, identity: gone.map(({ name }) => name).sort() }, ...found];
};
