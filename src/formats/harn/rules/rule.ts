// What a rule is made of, and then the wording that several rules share.

import type { NewFlows, SomeOf } from "../../../graph/flows.js";
import type { Link } from "../../../graph/graph.js";
import { exampleOf } from "../../../graph/patterns.js";
import type { WideningKind } from "../../../schema/kinds.js";
import type { Witness } from "../../../schema/reports.js";
import type { Call } from "../../../schema/requests.js";
import { COST, spend } from "../../../util/limits.js";
import { show } from "../../../util/text.js";
import { dotted, type Path } from "../../../util/values.js";
import { type Permission, permissionValue } from "../../permissions.js";
import type { Comparison } from "../comparison.js";
import { wholeDefinitionAsWritten } from "../fingerprints.js";
import { type BundleModel, pathOfLink } from "../model/bundle.js";
import { type NodeModel, POLICY_FIELDS } from "../model/node.js";
import type { OpaqueChange, TextChange } from "../model/shapes.js";
import type { Question } from "../model/text.js";

/** All that is known of one rule, beside the function that finds its gains. */
interface Rule<Gain> {
  /** The kind under which a report lists it. */
  kind: FixedOrByGain<WideningKind, Gain>;
  /** What a ceiling must name to allow it. Without this, no ceiling can. */
  permission?: (gain: Gain) => Permission | undefined;
  /** For a rule about policies: the policy and the field that it reads. */
  field?: FixedOrByGain<string[], Gain>;
  /** Something was left out, as happens when an update replaces a whole policy. */
  isOmission?: FixedOrByGain<boolean, Gain>;
  explain: (gain: Gain, comparison: Comparison) => Explanation;
}

type FixedOrByGain<Value, Gain> = Value | ((gain: Gain) => Value);

/** One rule for each case of a union of gains. A new case does not compile until it has one. */
export type Rules<Gain extends { rule: string }> = {
  [Name in Gain["rule"]]: Rule<Extract<Gain, { rule: Name }> & Gainer>;
};

/** The questions that can be asked about any gain of these rules. */
export function questionsAbout<Gain extends { rule: string }>(rules: Rules<Gain>) {
  const ruleOf = (gain: Gain) => rules[gain.rule as Gain["rule"]] as unknown as Rule<Gain>;
  const read = <Value>(entry: FixedOrByGain<Value, Gain>, gain: Gain) =>
    entry instanceof Function ? entry(gain) : entry;
  const fieldOf = (gain: Gain): string[] => read(ruleOf(gain).field ?? [], gain);
  return {
    kindOf: (gain: Gain): WideningKind => read(ruleOf(gain).kind, gain),
    permissionOf: (gain: Gain): Permission | undefined => ruleOf(gain).permission?.(gain),
    fieldOf,
    isOmission: (gain: Gain): boolean => read(ruleOf(gain).isOmission ?? false, gain),
    explain: (gain: Gain & Gainer, comparison: Comparison): Explanation & { path: Path } => ({
      path: pathIn(gain, ...fieldOf(gain)),
      ...ruleOf(gain).explain(gain, comparison),
    }),
  };
}

export const permissionToUse = ({ tool }: { tool: string }): Permission => ({ kind: "tool", value: tool });

/** Whose gain it is. */
export interface Gainer {
  /** Without one, it is the bundle's, or that of the workflow's own policies. */
  node?: string;
  /** For a gain of the workflow's policies: the first node that inherits it, on which a call can prove it. */
  inheritedBy?: string;
  /** For a new holder: the tool that it takes, and the earlier holder that it falls short of. */
  holding?: { tool: string; like?: string };
  /** For a node that nothing could reach before: the new edge or start that leads to it. */
  reachedBy?: Path;
}

/** Says whose gains these are. They are paid for here, where a few shared policies can become many gains. */
export function gainedBy<Gain extends object>(gainer: Gainer, gains: readonly Gain[]): (Gain & Gainer)[] {
  spend(gains.length * COST.gain);
  return gains.map((gain) => Object.assign({}, gain, gainer));
}

/** All that a report says of one gain. */
export interface Explanation {
  sentence: Sentence;
  /** The default is the kind's remedy, or to copy the setting of the earlier holder. */
  hint?: Hint;
  /** What is gained. It makes the fingerprint, so it must grow when the gain does, and never change once released. */
  identity: unknown;
  /** Left out where no call or route could show the gain. */
  witness?: Evidence;
  /** Its place in the result. The default is the rule's `field`. */
  path?: Path;
  from?: unknown;
  to?: unknown;
  /** Places whose author is to blame, likeliest first, if not that of `path`. */
  suspects?: Path[];
}

export type Sentence = {
  /** The whole sentence for the reverse change, where "can no longer" would not make one. */
  loss?: string;
} & (
  | {
      /** Completes "… can now …" and "… can no longer …". */
      can: string;
      /** The route by which it can. */
      route?: readonly Link[];
      /** What follows from that, as the end of the sentence. It takes a search, which a loss does not need. */
      consequence?: () => string;
    }
  | { says: string }
  // What changed in a way that has no order.
  | { unranked: string }
);

/** As a hint: a setting that was left out of a policy is to be put back. */
export const PUT_BACK = Symbol("put back");

type Hint = string | typeof PUT_BACK;

/** A route that shows the gain, or calls that may. Each call is completed with a node and a tool. */
type Evidence = Exclude<Witness, { call: unknown }> | { calls: Partial<Call>[] };

/** A place in the gainer's node, or else in the workflow. */
export const pathIn = ({ node }: Gainer, ...keys: Path): Path =>
  node === undefined ? ["workflow", ...keys] : ["workflow", "nodes", node, ...keys];

// The wording that several rules share.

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
  const loss = `${show(tool)} lost its earlier definition.`;
  return { sentence: { can: `use ${show(tool)} under another definition`, loss }, identity: [tool, definition] };
}

/** The gainer's node in one of the two bundles. */
export const nodeIn = (bundle: BundleModel, { node }: Gainer): NodeModel | undefined =>
  node === undefined ? undefined : bundle.node(node);

/** What every change without an order says. No call could show it. */
export function unrankedChange(name: string, { from, to }: TextChange): Omit<Explanation, "identity"> {
  const verb = from === undefined ? "is new" : to === undefined ? "is gone" : "changed";
  return { sentence: { unranked: `${name} ${verb}` }, from: from && JSON.parse(from), to: to && JSON.parse(to) };
}

/** The same, for a value that is known by its keys. `owner` ends its name, and `base` starts its path. */
export function opaqueChange(change: OpaqueChange, base: Path, owner = ""): Omit<Explanation, "identity"> {
  const hint = change.to === undefined ? PUT_BACK : undefined;
  return { ...unrankedChange(show(dotted(change.keys)) + owner, change), hint, path: [...base, ...change.keys] };
}

/** For a change to a condition's test or a gate's question: where its first part is, and that part's values. */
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
  const telling = [...edges.filter(isChoice).slice(-MOST_BRANCHES), ...edges.slice(-LAST_LINKS)];
  const shown = new Set(edges.length < LONGEST_ROUTE ? edges : telling);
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
