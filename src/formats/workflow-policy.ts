// The config's `workflows`: what the operator decides for some workflows, on top of what holds for all.

import { mayMatch, surelyMatches } from "../graph/patterns.js";
import type { LabelLists } from "../schema/config.js";
import { sameJson } from "../util/json/spelling.js";
import type { Settings, WorkflowPolicy } from "./settings.js";

/**
 * The settings for the workflow with this id: the top level's, joined with those of each entry that matches it.
 *
 * A key such as `team-*-eu` can be read in more ways than one. So, as with a tool's pattern, it tightens wherever it
 * may match, and loosens only where it surely does.
 */
export function settingsOfWorkflow(settings: Settings, id = ""): Settings {
  if (!settings.workflows) return settings;
  const { workflows, ...top } = settings;
  const matching = Object.entries(workflows).filter(([key]) => mayMatch(key, id));
  const tightening = matching.map(([, entry]) => entry);
  const loosening = matching.filter(([key]) => surelyMatches(key, id)).map(([, entry]) => entry);
  const tools = {
    ...joined(top.labels, loosening, "routine"),
    ...joined(top.labels, tightening, "private"),
    ...joined(top.labels, tightening, "outward"),
  };
  const hasDoubtfulCeiling = tightening.some((entry) => entry.ceiling && !loosening.includes(entry));
  return {
    ...top,
    allow: [...(top.allow ?? []), ...loosening.flatMap(({ allow = [] }) => allow)],
    failOn: [...top.failOn, ...tightening.flatMap(({ fail_on = [] }) => fail_on)],
    ownCeilings: tightening.flatMap(({ ceiling }) => ceiling ?? []),
    allowWithinCeiling: top.allowWithinCeiling && !hasDoubtfulCeiling,
    holdsAll: tightening.some(({ hold_all }) => hold_all),
    labels: Object.keys(tools).length > 0 ? { ...top.labels, tools } : top.labels,
  };
}

function joined(top: LabelLists | undefined, entries: WorkflowPolicy[], label: "routine" | "private" | "outward") {
  const lists = [top, ...entries].flatMap((each) => (each?.tools?.[label] ? [each.tools[label]] : []));
  return lists.length > 0 ? { [label]: lists.flat() } : {};
}

/** The keys of `workflows` and `protect` that are about this id. */
const keysFor = ({ workflows = {}, labels }: Settings, id: string): string[] => [
  ...Object.keys(workflows).filter((key) => mayMatch(key, id)),
  ...Object.keys(labels?.protect ?? {}).filter((key) => key === id),
];

export const hasSamePolicy = (settings: Settings, id: string, otherId: string): boolean =>
  sameJson(keysFor(settings, id), keysFor(settings, otherId));

/** The keys that are about none of these ids, which is most often a slip of the pen. */
export const idleKeys = ({ workflows = {}, labels }: Settings, ids: string[]) => ({
  workflows: Object.keys(workflows).filter((key) => !ids.some((id) => mayMatch(key, id))),
  protect: Object.keys(labels?.protect ?? {}).filter((key) => !ids.includes(key)),
});
