// The workflow's settings admit no more callers, and hide no more of a run.

import { rank } from "../../../schema/orders.js";
import { keysOfBoth } from "../../../util/collections.js";
import { sameJson } from "../../../util/json/spelling.js";
import { show, showAll } from "../../../util/text.js";
import { type JsonObject, member } from "../../../util/values.js";
import type { Found, Rule } from "./finding.js";

/** A list may name another owner's workflow, so neither it nor the default is within the other. */
function moreCallers(was: JsonObject, is: JsonObject): string | undefined {
  const policyOf = ({ callerPolicy }: JsonObject) => callerPolicy ?? "workflowsFromSameOwner";
  const idsOf = (settings: JsonObject) =>
    policyOf(settings) === "workflowsFromAList"
      ? String(settings.callerIds ?? "")
          .split(/\s*,\s*/)
          .map((id) => id.trim())
      : [];
  const policy = policyOf(is);
  if (policyOf(was) === "any" || policy === "none") return undefined;
  if (policy === "any") return "Any workflow can now call this one.";
  if (policy !== "workflowsFromAList")
    return policy === policyOf(was) ? undefined : "Any workflow of the same owner can now call this one.";
  const earlier = new Set(["", ...idsOf(was)]);
  const added = idsOf(is).filter((id) => !earlier.has(id));
  return added.length > 0 ? `The list of workflows that can call this one gains ${showAll(added)}.` : undefined;
}

const REDACTED: Record<string, string[]> = {
  none: [],
  "manual-only": ["manual"],
  "non-manual": ["production"],
  all: ["manual", "production"],
};

function lessRedacted(was: JsonObject, is: JsonObject): string | undefined {
  const [old = [], now = []] = [was, is].map(({ redactionPolicy }) => member(REDACTED, String(redactionPolicy)));
  const shown = old.filter((runs) => !now.includes(runs));
  return shown.length > 0 ? `The data of ${shown.join(" and ")} runs is no longer redacted.` : undefined;
}

interface Setting {
  /** Its values, if only some are ranked. */
  values?: unknown[];
  /** What is newly possible, if anything is. */
  widens: (was: JsonObject, is: JsonObject, key: string) => string | undefined;
}

const record = (runs: string, values: [on: unknown, off: unknown]): Setting => ({
  values,
  widens: (_was, is, key) => (is[key] === values[1] ? `${runs} runs are no longer recorded.` : undefined),
});

const SETTINGS: Record<string, Setting> = {
  callerPolicy: { values: ["none", "workflowsFromAList", "workflowsFromSameOwner", "any"], widens: moreCallers },
  callerIds: { widens: (was, is) => (sameJson(was.callerPolicy, is.callerPolicy) ? moreCallers(was, is) : undefined) },
  availableInMCP: {
    widens: (_was, is) => (is.availableInMCP ? "MCP clients can now read, edit and run the workflow." : undefined),
  },
  errorWorkflow: {
    widens: (_was, { errorWorkflow }) =>
      errorWorkflow ? `Its failures, with their data, now go to the workflow ${show(errorWorkflow)}.` : undefined,
  },
  saveDataErrorExecution: record("Failed", ["all", "none"]),
  saveDataSuccessExecution: record("Successful", ["all", "none"]),
  saveManualExecutions: record("Manual", [true, false]),
  redactionPolicy: { values: Object.keys(REDACTED), widens: lessRedacted },
};

const GRANT_NOTHING = [
  "timezone",
  "executionOrder",
  "executionTimeout",
  "saveExecutionProgress",
  "binaryMode",
  "timeSavedMode",
  "timeSavedPerExecution",
  "customTelemetryTags",
];

/** The editor writes `DEFAULT` for a setting that is left to the instance. */
const writtenOut = (settings: JsonObject | null | undefined): JsonObject =>
  Object.fromEntries(Object.entries(settings ?? {}).filter(([, value]) => value != null && value !== "DEFAULT"));

export const widerSettings: Rule = ({ before, after }) => {
  const [was, is] = [writtenOut(before.document.settings), writtenOut(after.document.settings)];
  return keysOfBoth(was, is).flatMap((key): Found[] => {
    const [from = null, to = null] = [member(was, key), member(is, key)];
    if (sameJson(from, to) || GRANT_NOTHING.includes(key)) return [];
    const cause = { text: "changing the settings", path: ["settings", key] };
    const found = {
      node: null,
      cause,
      from,
      to,
      identity: [key, to, key === "callerPolicy" ? (is.callerIds ?? null) : null],
    };
    const setting = member(SETTINGS, key);
    if (!setting || (to !== null && setting.values && rank(setting.values as string[], to) < 0)) {
      return [
        {
          kind: "unranked",
          ...found,
          says: `The setting ${show(key)} is ${to === null ? "removed" : `now ${show(to)}`}, and what that allows is not known.`,
        },
      ];
    }
    const says = setting.widens(was, is, key);
    return says ? [{ kind: "setting", ...found, says }] : [];
  });
};
