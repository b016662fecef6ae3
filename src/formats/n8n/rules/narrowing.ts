// The changes to a target that surely reach no further.

import type { Node } from "../model/node.js";
import { NOT_KNOWN } from "../model/node.js";
import { type Difference, differencesOf, eitherOf } from "../model/parameters.js";

type Narrows = (old: unknown, now: unknown, was: Node) => boolean;

/** Some nodes take 0 for no limit at all. */
const isLower: Narrows = (old, now, was) =>
  was.value("returnAll") === true || (typeof old === "number" && typeof now === "number" && now > 0 && now <= old);

const isOff: Narrows = (_old, now) => !now;
const isOn: Narrows = (_old, now) => now === true;

/** Undefined for a list that admits everyone, as an empty one does. */
function entriesOf(list: unknown): string[] | undefined {
  const entries = String(list ?? "")
    .split(",")
    .map((entry) => entry.trim());
  return entries.includes("*") || entries.every((entry) => entry === "") ? undefined : entries;
}

/** An empty entry is a start of every address. */
const admitsFewer: Narrows = (old, now) => {
  if (old === NOT_KNOWN || now === NOT_KNOWN) return false;
  const [earlier, later] = [entriesOf(old), entriesOf(now)];
  return earlier === undefined || (later?.every((entry) => earlier.includes(entry)) ?? false);
};

const OF_ANY_NODE: Record<string, Narrows> = {
  limit: isLower,
  maxItems: isLower,
  maxResults: isLower,
  topK: isLower,
  returnAll: isOff,
};

const OF_TRIGGERS: Record<string, Narrows> = {
  authentication: (old, now) => old === "none" && now !== NOT_KNOWN,
  public: isOff,
  availableInChat: isOff,
  requireExecuteAccess: isOn,
  "options.ignoreBots": isOn,
  "options.onlyRunIf": (old) => old === undefined,
  "options.ipWhitelist": admitsFewer,
  "options.allowedOrigins": admitsFewer,
  "additionalFields.chatIds": admitsFewer,
  "additionalFields.userIds": admitsFewer,
};

function isNarrowing(difference: Difference, was: Node, is: Node): boolean {
  const parameter = eitherOf(difference);
  const { path, keys, role } = parameter;
  const now = is.value(...path);
  const isLiteral = difference.is ? difference.is.literal !== undefined : now !== undefined && now !== NOT_KNOWN;
  if (difference.was?.lone === "fromAI" && isLiteral) return true;
  if (role === "builtIn") return !is.tools.includes(was.builtInOf(parameter));
  // A trigger that has lost this address has another, or none, and that is a difference of its own.
  if (keys[0] === "webhookId") return !difference.is && is.kind === "trigger";
  const rules = is.kind === "trigger" && is.entry?.caller ? { ...OF_ANY_NODE, ...OF_TRIGGERS } : OF_ANY_NODE;
  const name = path.join(".");
  return (
    is.generation !== undefined && Object.hasOwn(rules, name) && (rules[name] as Narrows)(was.value(...path), now, was)
  );
}

/** Those of these differences that may reach further. */
export const withoutNarrowing = (differences: Difference[], was: Node, is: Node): Difference[] =>
  differences.filter((each) => !isNarrowing(each, was, is));

/** A parameter counts if it is a target in either version, so that it cannot slip out by changing its role. */
export function changedTargets(was: Node, is: Node): Difference[] {
  const isTarget = (role: string | undefined) => role === "target" || role === "builtIn";
  const differences = differencesOf(was.parameters, is.parameters);
  // Code that has become pure aims at nothing.
  const matter = is.effect || is.kind === "trigger" || is.kind === "model";
  return withoutNarrowing(
    differences.filter((each) => matter && (isTarget(each.was?.role) || isTarget(each.is?.role))),
    was,
    is,
  );
}
