// The workflow does nothing that it did not, and no agent can call a tool that it could not.

import { Patterns } from "../../../graph/patterns.js";
import { addTo } from "../../../util/collections.js";
import { memoized } from "../../../util/limits.js";
import { joined, show, showAll } from "../../../util/text.js";
import { listOr } from "../../../util/values.js";
import type { Comparison } from "../comparison.js";
import { NOT_KNOWN, type Node } from "../model/node.js";
import { differencesOf } from "../model/parameters.js";
import { about, aboutValues, type Found, identityOf, ifRoutine, type Rule } from "./finding.js";
import { canText, doingOf } from "./wording.js";

const heldBefore = memoized(({ before }: Comparison) => new Set(before.live.flatMap(({ tools }) => tools)));

/** The tools that no node had. That one node computes its host is no leave for another to call a new one. */
export function newToolsOf(node: Node, comparison: Comparison): string[] {
  const own = Patterns.of(comparison.earlier(node)?.tools);
  return node.tools.filter((tool) => !heldBefore(comparison).has(tool) && !own.covers(tool));
}

/** For each tool, the agents and MCP triggers that can call it, and could call neither it nor a twin before. */
function newCallers(comparison: Comparison): Map<Node, Node[]> {
  const { before, after } = comparison;
  // A request's host is a target, and is judged as one.
  const holdsMore = (tool: Node) => {
    const own = Patterns.of(comparison.selves(tool)[0]?.tools);
    return !tool.request && !tool.tools.every((name) => own.covers(name));
  };
  const callers = new Map<Node, Node[]>();
  for (const [agent, tools] of after.agents()) {
    const was = comparison.earlier(agent);
    const wasReached = comparison.wasAmong((was && before.agents().get(was)) ?? []);
    for (const tool of tools) if (!wasReached(tool) || holdsMore(tool)) addTo(callers, tool, agent);
  }
  return callers;
}

const callerText = ({ kind, name }: Node) => (kind === "trigger" ? `Whoever calls ${show(name)}` : show(name));

export const newTools: Rule = (comparison) => {
  const callersOf = newCallers(comparison);
  return comparison.after.live.flatMap((node): Found | [] => {
    const gained = newToolsOf(node, comparison);
    const callers = (callersOf.get(node) ?? []).map(callerText).sort();
    if (gained.length + callers.length === 0) return [];
    const tools = gained.length > 0 ? gained : node.tools;
    const does = node.request || !node.generation ? doingOf(node) : `${doingOf(node)} (${showAll(tools)})`;
    const subject =
      callers.length > 0 ? `${joined(callers)} can now call ${show(node.name)}, which can` : canText(node, comparison);
    const isAllowed = tools.every((value) => comparison.policy.ceiling.allows({ kind: "tool", value }));
    return {
      kind: "tool",
      ...about(node, comparison),
      says: `${subject} ${does}.`,
      to: tools.length === 1 ? tools[0] : tools,
      identity: [tools, (callersOf.get(node) ?? []).map(({ name }) => name).sort()],
      ...(isAllowed && { allowed_by: "ceiling" }),
      ...ifRoutine(node, comparison),
    };
  });
};

/** The tools of an MCP server that a client lets through: only those named, or all but them. */
function admittedBy(node: Node): { only: boolean; names: string[] } | undefined {
  const include = node.value("include");
  const isComputed = include === NOT_KNOWN || node.withRole("admits").some(({ literal }) => literal === undefined);
  if (isComputed) return undefined;
  const list = include === "selected" ? "includeTools" : include === "except" && "excludeTools";
  const names = list ? listOr(node.value(list)).map(String) : [];
  // With none selected, n8n lets all through.
  return { only: include === "selected" && names.length > 0, names };
}

/** What a client admits that it did not, in words. */
function moreAdmitted(was: Node, is: Node): string | undefined {
  const [old, now] = [admittedBy(was), admittedBy(is)];
  if (old && !old.only && old.names.length === 0) return undefined;
  if (!old || !now) return "another list of tools, which is or was computed as it runs";
  if (old.only && !now.only) return `all the server's tools${now.names.length > 0 ? ` but ${showAll(now.names)}` : ""}`;
  const [earlier, later] = [new Set(old.names), new Set(now.names)];
  const more = now.only
    ? now.names.filter((name) => earlier.has(name) !== old.only)
    : old.names.filter((name) => !later.has(name));
  return more.length > 0 ? `the server's ${more.length > 1 ? "tools" : "tool"} ${showAll(more, 8)}` : undefined;
}

export const moreMcpTools: Rule = (comparison) =>
  comparison.after.live.flatMap((node): Found | [] => {
    const was = node.entry?.admits && comparison.self(node);
    const differences = was ? differencesOf(was.withRole("admits"), node.withRole("admits")) : [];
    const more = was && differences.length > 0 && moreAdmitted(was, node);
    if (!more) return [];
    return {
      kind: "tool",
      ...aboutValues(node, comparison, differences),
      says: `${show(node.name)} now lets its agent call ${more}.`,
      identity: identityOf(node.withRole("admits").map((is) => ({ is }))),
      ...ifRoutine(node, comparison),
    };
  });
