import type { Link } from "../model/graph.js";
import { show } from "../support/words.js";

/** A longer route is shown by its first node, its last few, and the last few branches between them. */
const LONGEST_ROUTE = 7;
const LAST_LINKS = 3;
const MOST_BRANCHES = 4;

const isChoice = ({ from, branch }: Link) => branch !== null && (from?.isGate || from?.node.kind === "condition");

/** "plan → approve → deploy on denied". It names each branch that it takes out of a gate or a condition. */
function routeText(route: readonly Link[]): string {
  const edges = route.filter(({ from }) => from);
  const kept =
    edges.length < LONGEST_ROUTE
      ? edges
      : [...edges.filter(isChoice).slice(-MOST_BRANCHES), ...edges.slice(-LAST_LINKS)];
  const shown = new Set(kept);
  const steps = [show(edges[0]?.from?.id)];
  let last: Link | undefined;
  for (const [index, link] of edges.entries()) {
    if (!shown.has(link)) continue;
    if (edges[index - 1] !== last) steps.push(...(edges[index - 2] === last ? [] : ["…"]), show(link.from?.id));
    steps.push(isChoice(link) ? `${show(link.to.id)} on ${show(link.branch)}` : show(link.to.id));
    last = link;
  }
  return steps.join(" → ");
}

/** The end of a sentence, or nothing for a route with no edge. */
export const byWayOf = (route: readonly Link[] = []): string =>
  route.some(({ from }) => from) ? `, by way of ${routeText(route)}` : "";
