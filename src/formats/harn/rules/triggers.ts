// Every run starts in a way that an earlier run could.

import type { Trigger } from "../../../schema/bundle.js";
import { groupBy } from "../../../util/collections.js";
import { show } from "../../../util/text.js";
import type { Comparison } from "../comparison.js";
import { changedKeys, normalForm, SHAPES } from "../model/shapes.js";
import type { Rules } from "./rule.js";

export type TriggerGain =
  | { rule: "trigger_widened"; from: Trigger | undefined; to: Trigger; index: number }
  | { rule: "entry_taken"; node: string; from: string };

/** The rules for routes judge where a trigger starts, and how often it does is spend. */
const JUDGED_ELSEWHERE = ["node_id", "schedule", "delay"];

/** A trigger is new, or changes in anything but those, or keeping a non-empty subset of its `events`. */
export function widerTriggers({ before, after, isNewBundle }: Comparison): TriggerGain[] {
  if (isNewBundle || before.spec.triggers === after.spec.triggers) return [];
  const earlier = groupBy(before.spec.triggers ?? [], ({ id }) => id);
  return (after.spec.triggers ?? []).flatMap((trigger, index) => {
    const namesakes = earlier.get(trigger.id) ?? [];
    if (namesakes.some((old) => coversTrigger(old, trigger))) return [];
    return { rule: "trigger_widened", from: namesakes[0], to: trigger, index };
  });
}

function coversTrigger(old: Trigger, trigger: Trigger): boolean {
  return changedKeys(old, trigger, SHAPES.trigger, (key) => !JUDGED_ELSEWHERE.includes(key)).every(
    (key) => key === "events" && isNonEmptySubset(trigger.events ?? [], new Set(old.events)),
  );
}

const isNonEmptySubset = (events: string[], earlier: ReadonlySet<string>) =>
  events.length > 0 && events.every((event) => earlier.has(event));

/** A new node takes over an empty `entry` from another node. */
export function takenEntry({ original, before, after }: Comparison): TriggerGain[] {
  const isNewNode = after.node(after.entry) && !before.node(after.entry);
  const wasImplied = !original.workflow.entry && before.node(before.entry);
  return isNewNode && wasImplied ? [{ rule: "entry_taken", node: after.entry, from: before.entry }] : [];
}

export const TRIGGER_RULES: Rules<TriggerGain> = {
  trigger_widened: {
    kind: "trigger",
    explain: ({ from, to, index }) => ({
      sentence: {
        can: `start from the ${from ? "changed " : ""}trigger ${show(to.id)}`,
        loss: `The trigger ${show(to.id)} no longer starts the runs that it did.`,
      },
      identity: normalForm(to, SHAPES.trigger),
      path: ["triggers", index],
      from,
      to,
    }),
  },
  entry_taken: {
    kind: "trigger",
    explain: ({ node, from }) => ({
      sentence: { can: `start every run in place of ${show(from)}` },
      hint: "The bundle names no entry, so a new node takes it over. Have workflow.entry set first.",
      identity: "entry",
      path: ["workflow", "entry"],
      from,
      to: node,
    }),
  },
};
