// An approval makes its result the version that later changes are measured against. So it also accepts changes that
// gained nothing, and that a later one can build on. Say an agent cuts `pay` off from behind its gate, which passes.
// Once a person approves anything else, no rule remembers that `pay` had a gate.

import type { ChangeOutline, Outline, RunningStep } from "../formats/format.js";
import { LEVELS, rank } from "../schema/orders.js";
import { show, showAll, showWords } from "../util/text.js";

const MOST_TOOLS_NAMED = 12;

/** A sentence for each new gate, and for each step that acted and now does less. */
export function takenIn({ before, after }: ChangeOutline): string[] {
  const gates = after.graph.vertices
    .filter(({ id, isGate }) => isGate && !before.graph.byId.get(id)?.isGate)
    .map(({ id, node: { label } }) => {
      const question = label === id ? "" : ` It asks ${showWords(label)}.`;
      return `${show(id)} is a new approval step, which later changes can count on.${question}`;
    });
  const running = after.running();
  const actions = [...before.running()].flatMap(([id, was]) => {
    const fate = was.acts && fateOf(id, was, running.get(id), after);
    return fate ? `${show(id)} ${fate}.` : [];
  });
  return [...gates, ...actions];
}

function fateOf(id: string, was: RunningStep, is: RunningStep | undefined, { graph }: Outline): string {
  const tools = (names: readonly string[]) => showAll(names, MOST_TOOLS_NAMED);
  if (!is)
    return `${graph.byId.has(id) ? "is cut off, and no longer runs" : "is removed"}. It used ${tools(was.holds.all)}`;
  const lost = was.holds.all.filter((tool) => !is.holds.covers(tool));
  const isLowered =
    is.level !== undefined && (was.level === undefined || rank(LEVELS, is.level) < rank(LEVELS, was.level));
  return [
    lost.length > 0 && `loses ${tools(lost)}`,
    isLowered && `is lowered from ${was.level === undefined ? "no limit" : show(was.level)} to ${show(is.level)}`,
  ]
    .filter(Boolean)
    .join(", and ");
}
