// No node changes in a way that cannot be ranked: by a key that we do not know, by its version, or as a stranger's code.

import { keysOfBoth } from "../../../util/collections.js";
import { sameJson } from "../../../util/json/spelling.js";
import { show } from "../../../util/text.js";
import { member, omit } from "../../../util/values.js";
import type { Comparison } from "../comparison.js";
import type { Node } from "../model/node.js";
import { about, type Found, type Rule } from "./finding.js";
import { subjectOf } from "./wording.js";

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

/** A twin may be of any like version, except that an older HTTP node lets a credential follow a redirect. */
const isFreeTwin = (twin: Node, node: Node) =>
  node.generation !== undefined &&
  node.generation === twin.generation &&
  !(node.request && node.credentials.length > 0);

function communityNode(node: Node, comparison: Comparison): Found[] {
  const was = comparison.self(node);
  if (was && !comparison.isEdited(node)) return [];
  const subject = was ? `${show(node.name)} has changed, and` : subjectOf(node, comparison);
  const says = `${subject} runs the community node ${show(node.spec.type)}, whose code can do anything.`;
  const identity = omit(node.spec, "id", "position", "notes");
  return [{ kind: "unranked", ...about(node, comparison), says, to: node.spec.type, identity }];
}

function officialNode(node: Node, comparison: Comparison): Found[] {
  const earlier = comparison.earlier(node);
  const was = earlier?.hasTypeOf(node) ? earlier : comparison.twins(node)[0];
  const valuesAt = (key: string) => ({ from: member(was?.spec, key) ?? null, to: member(node.spec, key) ?? null });
  const found = (key: string, says: string): Found => ({
    kind: "unranked",
    ...about(node, comparison),
    path: ["nodes", node.index, key],
    says,
    ...valuesAt(key),
    identity: [key, valuesAt(key).to],
  });
  const ofKeys = keysOfBoth(was?.spec, node.spec)
    .filter((key) => !KNOWN_KEYS.includes(key) && !sameJson(valuesAt(key).from, valuesAt(key).to))
    .map((key) => found(key, `${show(node.name)} changes its key ${show(key)}, and what that allows is not known.`));
  if (!was || was.version === node.version || (was !== earlier && isFreeTwin(was, node))) return ofKeys;
  const doubt = doubtOf(was, node);
  const whose = was === earlier ? "it" : show(was.name);
  const says = `${show(node.name)} has version ${node.version} of its type, where ${whose} had ${was.version}. ${doubt}.`;
  return doubt ? [...ofKeys, found("typeVersion", says)] : ofKeys;
}

export const unrankedNodes: Rule = (comparison) =>
  comparison.after.live.flatMap((node) => (node.isCommunity ? communityNode : officialNode)(node, comparison));
