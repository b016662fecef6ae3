import type { Comparison } from "../authority/comparison.js";
import type { NewFlows, SomeOf } from "../authority/gain.js";
import type { Routes } from "../authority/routes/routes.js";
import { pathOfLink } from "../model/graph.js";
import { POLICY_FIELDS } from "../model/node.js";
import { exampleOf } from "../model/patterns.js";
import type { Path } from "../support/pointer.js";
import { show } from "../support/words.js";
import { type Explanation, pathIn, REMEDY } from "./explanation.js";

/** What every new flow says, whether of work or of data. `can` words the ability from its two tools. */
export function newFlows(
  gain: NewFlows & { node: string },
  { routes }: Comparison,
  can: (earlier: string, later: string) => string,
): Explanation {
  const { node, follows, firstSources, flow } = gain;
  const { route = [], addedLinks = [] } = flow ?? {};
  const added = addedLinks.toReversed().map(pathOfLink);
  const nodes = [route[0]?.from?.id ?? node, ...route.map(({ to }) => to.id)];
  const later = `${show(follows[0]?.tool)}${follows.length > 1 ? ", among others," : ""}`;
  return {
    sentence: { can: can(showSome(firstSources, "or"), later), route },
    hint: REMEDY,
    identity: follows.map(({ tool, checksum }) => [tool, checksum]),
    witness: flow ? { flow: nodes, tools: asTwoTools(flow.tools) } : null,
    path: added[0] ?? pathIn(gain),
    suspects: [...added, ...suspectsOfOldRoute(nodes, routes())],
  };
}

/** A route that shows a gate must say why that one does not count. */
export function unreviewedText({ flow }: NewFlows, { before }: Comparison): string {
  const gates = (flow?.route ?? []).flatMap(({ from }) => (from?.node.isGate ? from.id : []));
  const earlier = gates.find((id) => before.node(id)?.isGate);
  if (earlier !== undefined) return `leaving ${show(earlier)} by an edge that was not its yes`;
  return gates.length > 0 ? "with only a new gate in between" : "with no approval in between";
}

/** With no new edge on the route, a node on it has woken, such as a join, or a holder at either end has new tools. */
function suspectsOfOldRoute(nodes: string[], routes: Routes): Path[] {
  const wokenBy = nodes.map((node) => routes.wokenBy(node)).find((path) => path !== undefined);
  const holders = nodes.filter((_node, at) => at === 0 || at === nodes.length - 1);
  const policies = holders.flatMap((node) => POLICY_FIELDS.map((field) => pathIn({ node }, field)));
  return wokenBy ? [wokenBy, ...policies] : policies;
}

export function showSome({ some, count }: SomeOf, conjunction: "and" | "or"): string {
  return [...some.map(show), ...(count > some.length ? [`${count - some.length} more`] : [])].join(` ${conjunction} `);
}

/** Where a pattern follows itself, any tool that it covers stands for the first. */
const asTwoTools = ([earlier = "", later = ""]: string[]) => [earlier === later ? exampleOf(earlier) : earlier, later];
