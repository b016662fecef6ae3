import { changedKeys } from "../model/defaults.js";
import type { Trigger } from "../schema/bundle.js";
import { SHAPES } from "../schema/shapes.js";
import { groupBy } from "../support/collections.js";
import type { Comparison } from "./comparison.js";
import type { EditGain } from "./gain.js";

/** There is no gain exactly when every run of the result starts in a way that an earlier run could. */
export const startGains = (comparison: Comparison): EditGain[] => [
  ...widerTriggers(comparison),
  ...takenEntry(comparison),
];

/** The rules for routes judge where a trigger starts, and how often it does is spend. */
const JUDGED_ELSEWHERE = ["node_id", "schedule", "delay"];

/** A trigger is new, or changes in anything but those, or keeping a non-empty subset of its `events`. */
function widerTriggers({ before, after, isNewBundle }: Comparison): EditGain[] {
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
function takenEntry({ original, before, after }: Comparison): EditGain[] {
  const isNewNode = after.node(after.entry) && !before.node(after.entry);
  const wasImplied = !original.workflow.entry && before.node(before.entry);
  return isNewNode && wasImplied ? [{ rule: "entry_taken", node: after.entry, from: before.entry }] : [];
}
