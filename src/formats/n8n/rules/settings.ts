// The workflow's settings admit and hide no more, and nothing changes that cannot be ranked.

import { rank } from "../../../schema/orders.js";
import { keysOfBoth } from "../../../util/collections.js";
import { sameJson } from "../../../util/json/spelling.js";
import { show, showAll } from "../../../util/text.js";
import { type JsonObject, member } from "../../../util/values.js";
import type { Comparison } from "../comparison.js";
import type { Node } from "../model/node.js";
import { about, type Found, type Rule } from "./finding.js";
import { newNode } from "./tools.js";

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

/** The other rules rank these, or they grant nothing. */
const KNOWN_KEYS = [
  ...["id", "name", "type", "typeVersion", "position", "parameters", "credentials", "webhookId"],
  ...["notes", "notesInFlow", "color", "customTelemetryTags", "disabled", "alwaysOutputData", "executeOnce"],
  ...["onError", "continueOnFail", "retryOnFail", "maxTries", "waitBetweenTries"],
];

/** Why a newer version may not do what the older one did. */
function doubtOf(was: Node, is: Node): string | undefined {
  if (is.version < was.version) return "An older version may lack a safeguard";
  if (!is.generation || !was.generation) return "patchgate does not know whether it still does the same";
  if (is.generation === was.generation || (!is.effect && is.kind !== "trigger")) return undefined;
  if (is.operation !== was.operation) return "That version does something else";
  // What a rewritten node no longer reads, it passes over in silence. That may be a filter.
  return is.withRole("target").length > 0
    ? "That version was rewritten, and may read its parameters otherwise"
    : undefined;
}

function unrankedIn(node: Node, comparison: Comparison): Found[] {
  const earlier = comparison.earlier(node);
  const was = earlier?.hasTypeOf(node) ? earlier : comparison.twins(node)[0];
  const found = (says: string, key: string, identity: unknown): Found => ({
    kind: "unranked",
    ...about(node, comparison),
    path: ["nodes", node.index, key],
    says,
    from: member(was?.spec, key) ?? null,
    to: member(node.spec, key) ?? null,
    identity: [key, identity],
  });
  const name = show(node.name);
  if (node.isCommunity && (was !== earlier || comparison.isEdited(node) || !was)) {
    const what = `the community node ${show(node.spec.type)}, whose code can do anything`;
    const says =
      was && was === earlier ? `${name} has changed, and is ${what}.` : `${newNode(node, comparison)} is ${what}.`;
    return [found(says, "type", [node.spec.type, node.version, node.spec.parameters ?? null])];
  }
  const keys = keysOfBoth(was?.spec, node.spec).filter(
    (key) => !KNOWN_KEYS.includes(key) && !sameJson(member(was?.spec, key) ?? null, member(node.spec, key) ?? null),
  );
  const ofKeys = keys.map((key) =>
    found(
      `${name} changes its key ${show(key)}, and what that allows is not known.`,
      key,
      member(node.spec, key) ?? null,
    ),
  );
  // A twin may be of another version, except that an older HTTP node lets a credential follow a redirect.
  const isFreeTwin =
    was !== earlier &&
    node.generation !== undefined &&
    node.generation === was?.generation &&
    !(node.request && node.credentials.length > 0);
  const doubt = was && was.version !== node.version && !isFreeTwin && doubtOf(was, node);
  if (!doubt) return ofKeys;
  const says = `${name} is of version ${node.version}, where ${was === earlier ? "it" : show(was.name)} was of ${was.version}. ${doubt}.`;
  return [...ofKeys, found(says, "typeVersion", node.version)];
}

export const unrankedNodes: Rule = (comparison) =>
  comparison.after.live.flatMap((node) => (node.kind === "note" ? [] : unrankedIn(node, comparison)));
