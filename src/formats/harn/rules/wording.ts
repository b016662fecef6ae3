// The wording that several rules share.

import type { NewFlows, SomeOf } from "../../../graph/flows.js";
import type { Link } from "../../../graph/graph.js";
import { exampleOf } from "../../../graph/patterns.js";
import type { Call } from "../../../schema/requests.js";
import { show } from "../../../util/text.js";
import { dotted, type Path } from "../../../util/values.js";
import { type Permission, permissionValue } from "../../permissions.js";
import type { Comparison } from "../comparison.js";
import { wholeDefinitionAsWritten } from "../fingerprints.js";
import { type BundleModel, pathOfLink } from "../model/bundle.js";
import { type NodeModel, POLICY_FIELDS } from "../model/node.js";
import type { OpaqueChange, TextChange } from "../model/shapes.js";
import type { Question } from "../model/text.js";
import { type Explanation, type Gainer, PUT_BACK, pathIn } from "./rule.js";

export function abilityOf(permission: Permission): string {
  const value = show(permissionValue(permission));
  switch (permission.kind) {
    case "tool":
      return permission.value === "*" ? "use any tool" : `use the tool ${value}`;
    case "capability":
      return permission.operation === null
        ? `use every operation of ${show(permission.value)}`
        : `use the capability ${value}`;
    case "side_effect_level":
      return `have side effects up to ${value}`;
    case "workspace_root":
      return `work in ${value}`;
    case "read_only_root":
      return `read ${value}`;
    case "recursion_limit":
      return `nest to depth ${value}`;
  }
}

function callsFor(permission: Permission): Partial<Call>[] {
  switch (permission.kind) {
    case "tool":
      return [{ tool: permission.value }];
    case "capability":
      return [{ capability: `${permission.value}.${permission.operation ?? "anything"}` }];
    case "side_effect_level":
      return [{ side_effect_level: permission.value as Call["side_effect_level"] }];
    case "workspace_root":
      return [{ path: permission.value }];
    case "read_only_root":
    case "recursion_limit":
      return [];
  }
}

function identityOf(permission: Permission, node: NodeModel | undefined): unknown[] {
  if (permission.kind === "capability") return [permission.value, permission.operation];
  if (permission.kind !== "tool" || !node) return [permission.value];
  // Holding a tool is more than being allowed it, and a tool is what its definition makes it.
  return [[permission.value], node.holds.covers(permission.value), wholeDefinitionAsWritten(node, permission.value)];
}

/** One more tool, capability, root or level, for a node or else for the bundle. */
export function gainOfPermission(permission: Permission, node: NodeModel | undefined, from?: unknown): Explanation {
  return {
    sentence: { can: abilityOf(permission) },
    identity: identityOf(permission, node),
    witness: { calls: callsFor(permission) },
    from,
    to: permissionValue(permission),
  };
}

export function redefinition(tool: string, definition: unknown): Explanation {
  return {
    sentence: { can: `use ${show(tool)} under another definition`, loss: `${show(tool)} lost its earlier definition.` },
    identity: [tool, definition],
  };
}

/** The gainer's node in one of the two bundles. */
export const nodeIn = (bundle: BundleModel, { node }: Gainer): NodeModel | undefined =>
  node === undefined ? undefined : bundle.node(node);

/** What every change without an order says. No call could show it. */
export function unrankedChange(name: string, { from, to }: TextChange): Omit<Explanation, "identity"> {
  const verb = from === undefined ? "is new" : to === undefined ? "is gone" : "changed";
  return {
    sentence: { unranked: `${name} ${verb}` },
    from: from && JSON.parse(from),
    to: to && JSON.parse(to),
  };
}

/** The same, for a value that is known by its keys. `owner` ends its name, and `base` starts its path. */
export function opaqueChange(change: OpaqueChange, base: Path, owner = ""): Omit<Explanation, "identity"> {
  return {
    ...unrankedChange(show(dotted(change.keys)) + owner, change),
    hint: change.to === undefined ? PUT_BACK : undefined,
    path: [...base, ...change.keys],
  };
}

/** What every change to a condition's test or a gate's question says: where its first part is, and that part's values. */
export function changedQuestion(
  { node, parts, from, to }: { node: string; parts: string[]; from: Question; to: Question },
  { before, after }: Comparison,
): { path: Path; from: unknown; to: unknown } {
  const [part = ""] = parts;
  const capsule = (after.capsuleOf(node) ?? before.capsuleOf(node))?.key ?? "";
  const keys = part === "approval_prompt" ? ["metadata", part] : [part];
  return {
    path: part === "capsule" ? ["prompt_capsules", capsule] : pathIn({ node }, ...keys),
    from: JSON.parse(from[part] ?? "null"),
    to: JSON.parse(to[part] ?? "null"),
  };
}

/** A longer route is shown by its first node, its last few, and the last few branches between them. */
const LONGEST_ROUTE = 7;
const LAST_LINKS = 3;
const MOST_BRANCHES = 4;

const isChoice = ({ from, branch }: Link) => branch !== null && (from?.isGate || from?.node.isCondition);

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

/** What every new flow says, whether of work or of data. `can` words the ability from its two tools. */
export function newFlows(
  gain: NewFlows & { node: string },
  comparison: Comparison,
  can: (earlier: string, later: string) => string,
): Explanation {
  const { node, follows, firstSources, flow } = gain;
  const { route = [], addedLinks = [] } = flow ?? {};
  const added = addedLinks.toReversed().map(pathOfLink);
  const nodes = [route[0]?.from?.id ?? node, ...route.map(({ to }) => to.id)];
  const later = `${show(follows[0]?.tool)}${follows.length > 1 ? ", among others," : ""}`;
  return {
    sentence: { can: can(showSome(firstSources, "or"), later), route },
    identity: follows.map(({ tool, checksum }) => [tool, checksum]),
    witness: flow ? { flow: nodes, tools: asTwoTools(flow.tools) } : undefined,
    path: added[0] ?? pathIn(gain),
    suspects: [...added, ...suspectsOfOldRoute(nodes, comparison)],
  };
}

/** A route that shows a gate must say why that one does not count. */
export function unreviewedText({ flow }: NewFlows, { before }: Comparison): string {
  const gates = (flow?.route ?? []).flatMap(({ from }) => (from?.node.isGate ? from.id : []));
  const earlier = gates.find((id) => before.node(id)?.isGate);
  if (earlier !== undefined) return `leaving ${show(earlier)} by an edge that was not its yes`;
  return gates.length > 0 ? "with only a new gate in between" : "with no approval in between";
}

/** With no new edge on the route, a node on it is newly reachable, or a holder at either end has new tools. */
function suspectsOfOldRoute(nodes: string[], comparison: Comparison): Path[] {
  const reachedBy = nodes.map((node) => comparison.reachedBy(node)).find((path) => path !== undefined);
  const holders = nodes.filter((_node, at) => at === 0 || at === nodes.length - 1);
  const policies = holders.flatMap((node) => POLICY_FIELDS.map((field) => pathIn({ node }, field)));
  return reachedBy ? [reachedBy, ...policies] : policies;
}

export function showSome({ some, count }: SomeOf, conjunction: "and" | "or"): string {
  return [...some.map(show), ...(count > some.length ? [`${count - some.length} more`] : [])].join(` ${conjunction} `);
}

/** Where a pattern follows itself, any tool that it covers stands for the first. */
const asTwoTools = ([earlier = "", later = ""]: string[]) => [earlier === later ? exampleOf(earlier) : earlier, later];

export function limitedTo({ node }: Gainer, what: string, limit: unknown): string {
  const subject = node === undefined ? "The workflow" : show(node);
  const isEmpty = ["[]", "{}"].includes(show(limit));
  return isEmpty && what.startsWith("the ")
    ? `${subject} now has no ${what.slice(4)}.`
    : `${subject} is now limited to ${what} ${show(limit)}.`;
}
