import type { Source } from "../model/sources.js";
import { show, showAll } from "../support/words.js";
import type { Cause } from "./causes.js";

const LONGEST_ROUTE = 7;

export function routeText(route: readonly string[]): string {
  const ids = route.length > LONGEST_ROUTE ? [route[0], undefined, ...route.slice(2 - LONGEST_ROUTE)] : route;
  return ids.map((id) => (id === undefined ? "…" : show(id))).join(" → ");
}

/** One plain sentence on what is newly possible. */
export function gainSentence(cause: Cause): string {
  const { gain, explanation } = cause;
  const { sentence } = explanation;
  if ("says" in sentence) return sentence.says;
  if ("can" in sentence) return `${actorOf(cause)} can now ${sentence.can}${circumstanceOf(cause)}.`;
  const place = gain.node === undefined ? "In the bundle" : `On ${show(gain.node)}`;
  return `${place}, ${sentence.unranked}, and what that allows cannot be ranked.`;
}

/** The same for a gain of the reverse comparison, as something given up. */
export function lossSentence(cause: Cause): string {
  const { sentence } = cause.explanation;
  return (
    sentence.loss ?? ("can" in sentence ? `${actorOf(cause)} can no longer ${sentence.can}.` : gainSentence(cause))
  );
}

/** A sentence with the setting behind it, in an imported runtime's own file. */
export const withSource = (sentence: string, { key, file }: Source): string =>
  `${sentence.slice(0, -1)} (${show(key)} in ${show(file)}).`;

/** Without a node, a gain in a policy is the workflow's. */
function actorOf({ gain, explanation }: Cause): string {
  if (gain.node !== undefined) return show(gain.node);
  return String(explanation.path[1]).endsWith("_policy") ? "The workflow" : "The bundle";
}

/** The route that it takes, or else the earlier holder that it falls short of. */
function circumstanceOf({ gain, explanation: { witness }, tools = [] }: Cause): string {
  if (witness && "route" in witness && witness.route.length > 1) return `, by way of ${routeText(witness.route)}`;
  const like = gain.holding?.like;
  return like === undefined ? "" : `, unlike ${show(like)}, which held ${showAll(tools)} before`;
}
