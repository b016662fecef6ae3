import type { Gain } from "../authority/gain.js";
import type { Finding } from "../schema/findings.js";
import { WIDENINGS } from "../schema/kinds.js";
import { show, showAll } from "../support/words.js";

const LONGEST_ROUTE = 7;

const actorOf = ({ node, path }: Gain) =>
  node === undefined ? (String(path[1]).endsWith("_policy") ? "The workflow" : "The bundle") : show(node);

export function routeText(route: readonly string[]): string {
  const ids = route.length > LONGEST_ROUTE ? [route[0], undefined, ...route.slice(2 - LONGEST_ROUTE)] : route;
  return ids.map((id) => (id === undefined ? "…" : show(id))).join(" → ");
}

/** One plain sentence on what is newly possible. */
export function detailOf(gain: Gain): string {
  const { detail, kind, node, ability, route, like, tools = [] } = gain;
  if (detail) return detail;
  if (kind === "unranked") return `${node === undefined ? "In the bundle" : `On ${show(node)}`}, ${ability}.`;
  const way = route && route.route.length > 1 ? `, by way of ${routeText(route.route)}` : "";
  const precedent = like === undefined || way ? "" : `, unlike ${show(like)}, which held ${showAll(tools)} before`;
  return `${actorOf(gain)} can now ${ability}${way}${precedent}.`;
}

export const lossOf = (gain: Gain): string => gain.loss ?? `${actorOf(gain)} can no longer ${gain.ability}.`;

export function hintOf(gain: Gain, { op_index, source }: Finding): string {
  if (gain.excess)
    return "The ceiling does not cover this, so no waiver can. Leave it out, or have the ceiling raised.";
  if (gain.hint) return gain.hint;
  const [policy, field] = gain.path.slice(gain.node === undefined ? 1 : 3);
  if (source || gain.from === undefined || field === undefined || !String(policy).endsWith("_policy")) {
    return WIDENINGS[gain.kind].remedy;
  }
  const setting = `${show(field)}: ${show(gain.from)}`;
  if (gain.like !== undefined) return `Give it what ${show(gain.like)} has in ${setting}.`;
  if (!gain.isOmission) return WIDENINGS[gain.kind].remedy;
  return op_index === null ? `Put back ${setting}.` : `An update replaces the whole ${policy}: put back ${setting}.`;
}
