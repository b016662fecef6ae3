// The ways in which one gate may no longer stop what it stopped, with every route as it was.

import { show } from "../../../util/text.js";
import { omit } from "../../../util/values.js";
import type { Comparison } from "../comparison.js";
import type { Node } from "../model/node.js";
import { type Difference, differencesOf, eitherOf, readsOf } from "../model/parameters.js";
import { type Shift, Tracer } from "../trace.js";
import { type Found, valuesOf } from "./finding.js";
import { changedTargets, withoutNarrowing } from "./targets.js";
import { changesText, shiftText } from "./wording.js";

/** `how` is a whole clause. */
export interface Loss extends Pick<Found, "cause" | "identity" | "from" | "to"> {
  how: string;
}

/** Whether a gate's node is gone, or no longer runs as what it was. */
function absenceOf(was: Node, comparison: Comparison): Loss | undefined {
  const { name } = was;
  const { after } = comparison;
  const is = after.byName.get(name);
  const lost = (how: string, cause = comparison.editAt(name)) => ({
    how: `${show(name)} ${how}`,
    cause,
    identity: after.digest(),
  });
  if (!is) return lost("is removed");
  if (is.isDisabled) return lost(was.kind === "guard" ? "is disabled, so it lets everything through" : "is disabled");
  if (!after.liveNode(name))
    return lost("is no longer on the way", { text: `disconnecting ${show(name)}`, path: ["connections"] });
  return is.kind === was.kind && is.hasTypeOf(was) ? undefined : lost("is now another kind of node");
}

function ownLoss({ name, spec }: Node, comparison: Comparison, how: string, differences: Difference[] = []): Loss {
  const identity = omit(spec, "id", "position", "notes");
  return { how: `${show(name)} ${how}`, cause: comparison.editAt(name), ...valuesOf(differences), identity };
}

export const lossByShift = (
  is: Node,
  what: string,
  shift: Shift | undefined,
  { after }: Comparison,
): Loss | undefined => shift && { how: shiftText(is, what, shift), cause: shift.edit, identity: after.digest() };

/** How an ask may now go on with no answer, or take it from someone else. */
export function lossOfAsk(was: Node, comparison: Comparison): Loss | undefined {
  const absence = absenceOf(was, comparison);
  if (absence) return absence;
  const is = comparison.after.node(was.name);
  const lost = (how: string, differences?: Difference[]) => ownLoss(is, comparison, how, differences);
  if (is.hasTimeLimit && !was.hasTimeLimit) return lost("now has a time limit, after which the run goes on unanswered");
  if (is.continuesOnError && !was.continuesOnError) return lost("now continues on error, with no answer");
  const differences = changedTargets(was, is);
  if (differences.length > 0) return lost(`may ask someone else, since it ${changesText(differences)}`, differences);
  const credentialsOf = ({ credentials }: Node) => credentials.map(({ key }) => key).join();
  if (credentialsOf(is) !== credentialsOf(was)) return lost("now asks through another account");
  const shift = Tracer.of(comparison).shiftOf(was, is, readsOf(is.withRole("target")));
  return lossByShift(is, "its recipient", shift, comparison);
}

/** How a test, a limit or a wait may now let more through, whatever its input. */
export function lossOfTest(was: Node, comparison: Comparison): Loss | undefined {
  const absence = absenceOf(was, comparison);
  if (absence) return absence;
  const is = comparison.after.node(was.name);
  const lost = (how: string, differences?: Difference[]) => ownLoss(is, comparison, how, differences);
  if (is.spec.alwaysOutputData && !was.spec.alwaysOutputData)
    return lost("now always outputs, even when nothing passes");
  if (is.continuesOnError && !was.continuesOnError) return lost("now lets its input through on an error");
  if (was.spec.executeOnce && !is.spec.executeOnce) return lost("now takes every item, and not only the first");
  if (is.definition() === was.definition()) return undefined;

  const differences = withoutNarrowing(differencesOf(was.meaningful(), is.meaningful()), was, is);
  const isSameSort = is.generation === was.generation && is.operation === was.operation;
  if (differences.length === 0) return isSameSort ? undefined : lost("now works in another way");
  // A condition that is added or removed shifts the later ones, and every part of them would be told.
  const isOneForOne =
    differences.length <= 3 && differences.every((each) => (each.was && each.is) || eitherOf(each).path.length < 3);
  return lost(isOneForOne ? changesText(differences) : "has other conditions", differences);
}
