import type { Source } from "../model/sources.js";
import { show, showAll, showAsSpelt } from "../support/words.js";
import type { Cause } from "./causes.js";
import { byWayOf } from "./route-text.js";

/** One plain sentence on what is newly possible. */
export function gainSentence(cause: Cause): string {
  const { gain, explanation } = cause;
  const { sentence } = explanation;
  if ("says" in sentence) return sentence.says;
  if ("can" in sentence)
    return `${actorOf(cause)} can now ${sentence.can}${circumstanceOf(cause)}${sentence.consequence?.() ?? ""}.`;
  const holding = cause.tools && gain.holding ? `, a new holder of ${showAll(cause.tools)}` : "";
  const place = gain.node === undefined ? "In the bundle" : `On ${show(gain.node)}${holding}`;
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
  `${sentence.slice(0, -1)} (${showAsSpelt(key)} in ${showAsSpelt(file)}).`;

/** Without a node, a gain in a policy is the workflow's. */
function actorOf({ gain, explanation }: Cause): string {
  if (gain.node !== undefined) return show(gain.node);
  return String(explanation.path[1]).endsWith("_policy") ? "The workflow" : "The bundle";
}

/** The route that it takes; or else, for a new holder, its tools and whose limit it exceeds. */
function circumstanceOf({ gain: { holding }, explanation: { sentence }, tools = [] }: Cause): string {
  const way = "route" in sentence ? byWayOf(sentence.route) : "";
  if (way || !holding) return way;
  if (holding.like === undefined)
    return ` while it holds ${showAll(tools)}, which the workflow's own limits did not allow`;
  return `, unlike ${show(holding.like)}, which held ${showAll(tools)} before`;
}
