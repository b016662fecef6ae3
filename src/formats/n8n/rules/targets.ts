// No tool is aimed elsewhere. A target is who, where, which row or how many, and only a few changes to one surely reach
// no further.

import { show } from "../../../util/text.js";
import type { Comparison } from "../comparison.js";
import { NOT_KNOWN, type Node, ORIGIN } from "../model/node.js";
import { type Difference, differencesOf, eitherOf, type Parameter } from "../model/parameters.js";
import { about, aboutValues, type Found, identityOf, ifRoutine, type Rule, valuesOf } from "./finding.js";
import { newToolsOf } from "./tools.js";
import { canText, changesText, doingOf, subjectOf, targetsText } from "./wording.js";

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
  // Unless both are plain, the whole URL is a target.
  const isCompared = ({ keys }: Parameter) => keys[0] !== ORIGIN || was.request?.isPlain === is.request?.isPlain;
  const differences = differencesOf(was.parameters.filter(isCompared), is.parameters.filter(isCompared));
  return withoutNarrowing(
    differences.filter((each) => isTarget(each.was?.role) || isTarget(each.is?.role)),
    was,
    is,
  );
}

/** For a tool that is new, or does something new, and is no twin. */
function targetsOfNew(node: Node, comparison: Comparison): Found | [] {
  const targets = node.withRole("target", "admits");
  const aim = targetsText(targets);
  // With no target at all, a read has no filter. But then a new tool, or new code, is finding enough.
  if (!aim && (node.commands().length > 0 || newToolsOf(node, comparison).length > 0)) return [];
  const written = targets.map((is) => ({ is }));
  const says = aim
    ? `${subjectOf(node, comparison)} uses ${aim}.`
    : `${canText(node, comparison)} ${doingOf(node)}, with settings that no node had.`;
  return {
    kind: "target",
    ...about(node, comparison),
    says,
    ...valuesOf(written),
    identity: [node.tools, identityOf(written)],
  };
}

const aimsOf = (model: Node) =>
  model.withRole("target").map(({ id, key }) => JSON.stringify([model.provider, id, key]));

export const newTargets: Rule = (comparison) => {
  const { before, after } = comparison;
  const ofModels = new Set(before.live.filter(({ kind }) => kind === "model").flatMap(aimsOf));

  function judge(node: Node): Found | [] {
    const was = comparison.earlier(node);
    const differences = was?.hasTypeOf(node) ? changedTargets(was, node) : [];
    if (differences.length > 0) {
      const says = `${show(node.name)} ${changesText(differences)}.`;
      return { kind: "target", ...aboutValues(node, comparison, differences), says };
    }
    const isTold = was?.hasTypeOf(node) && newToolsOf(node, comparison).length > 0;
    const isKnown = comparison.self(node) || isTold || (!node.effect && aimsOf(node).every((aim) => ofModels.has(aim)));
    return isKnown ? [] : targetsOfNew(node, comparison);
  }

  return after.live
    .filter((node) => (node.effect || node.kind === "model") && comparison.twins(node).length === 0)
    .flatMap((node) => [judge(node)].flat().map((found) => ({ ...found, ...ifRoutine(node, comparison) })));
};
