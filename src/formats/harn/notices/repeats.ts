// A step can do its work more often, with nobody asked again. In review → pay → check, an edge from `check` back to
// `pay` turns one approval into any number of payments.

import type { Link, Vertex } from "../../../graph/graph.js";
import { isDecision } from "../../../graph/passes.js";
import type { Reach } from "../../../graph/reach.js";
import type { Routes } from "../../../graph/routes.js";
import { type Component, Components } from "../../../graph/upstream.js";
import { lazy, remember, sortedUnique } from "../../../util/collections.js";
import { show, showAll } from "../../../util/text.js";
import { type Comparison, EarlierHolders, newHoldersOf } from "../comparison.js";
import { pathOfLink } from "../model/bundle.js";
import { type NodeModel, nodeAt } from "../model/node.js";
import { ANY_LOST_EDGE } from "../patch/draft.js";
import { actingInResult, highImpactSteps, mayHaveHighImpact } from "../rules/impact.js";
import { pathIn } from "../rules/rule.js";
import { GUARD_WORDS, type Guard, type NoticeRules, underEachGuard } from "./notice.js";

export type RepeatNotice =
  | { rule: "work_repeated"; kind: "repeat"; node: string; tools: string[]; link: Link | undefined; guard?: Guard }
  | { rule: "attempts_added"; kind: "repeat"; node: string; tools: { tool: string; from: number; to: number }[] };

/** A step can do its work more often, with nobody asked again. */
export function repeats(comparison: Comparison): RepeatNotice[] {
  const behindPasses = underEachGuard(comparison, loopsBehindPasses);
  if (!mayHaveHighImpact(comparison)) return behindPasses;
  const told = new Set(behindPasses.map(({ node }) => node));
  const others = highImpactLoops(comparison).filter(({ node }) => !told.has(node));
  return [...behindPasses, ...others, ...addedAttempts(comparison)];
}

/** A step that acts behind a gate is newly on a loop that does not go back through one. */
function loopsBehindPasses(comparison: Comparison, routes: Routes, guard: Guard): RepeatNotice[] {
  if (!routes.hadGates()) return [];
  const isActing = actingInResult(comparison);
  const actingToolsOf = (node: NodeModel) => sortedUnique(node.holds.all.filter((tool) => isActing(node, tool)));
  const didAct = (old: Vertex | undefined): old is Vertex =>
    old !== undefined && nodeAt(old).acts && !comparison.labels.holdsOnlyRoutine(old.node);
  const newlyActing = comparison.withOtherPolicies
    .flatMap(({ id }) => routes.after.byId.get(id) ?? [])
    .filter((vertex) => !didAct(routes.earlier(vertex)) && actingToolsOf(nodeAt(vertex)).length > 0);
  if (routes.isUnchanged && newlyActing.length === 0) return [];
  const earlierCycles = cyclesWithoutPass(routes.guards().reach);
  const didRepeat = (old: Vertex | undefined) => didAct(old) && earlierCycles.isOnCycle(old);
  const toolsOf = (vertex: Vertex) =>
    routes.needsNoPass(vertex.id) || didRepeat(routes.earlier(vertex)) ? [] : actingToolsOf(nodeAt(vertex));
  return newLoops(routes, cyclesWithoutPass(routes.reach()), newlyActing, toolsOf).map((loop) => ({ ...loop, guard }));
}

const cyclesWithoutPass = (reach: Reach) =>
  new Components(({ index, from }) => from !== undefined && reach.runs(from) && !isDecision(reach.linkPasses[index]));

const SILENCES = ["timeout", "expired"];

/** A high-impact step is now on a cycle that asks nobody, and was not. It need not be behind any gate. */
function highImpactLoops(comparison: Comparison): RepeatNotice[] {
  const routes = comparison.approvalRoutes();
  const { before, after } = routes;
  const holders = newHoldersOf(comparison).flatMap(({ node }) => after.byId.get(node.id) ?? []);
  const asks = ({ from, branch }: Link) => from?.isGate && !SILENCES.includes(branch?.toLowerCase() ?? "");
  const earlierCycles = new Components((link) => before.runs(link.from as Vertex) && !asks(link));
  const cycles = new Components((link) => {
    const source = link.from as Vertex;
    return after.runs(source) && !(asks(link) && routes.earlier(source)?.isGate);
  });
  return newLoops(routes, cycles, holders, (vertex) => {
    const tools = highImpactSteps(comparison).toolsOf(vertex);
    const old = routes.earlier(vertex);
    const heldAll = old && tools.length > 0 && tools.every((tool) => old.node.holds.covers(tool));
    return heldAll && earlierCycles.isOnCycle(old) ? [] : tools;
  });
}

/** A new cycle has a new link on it, so no other need be found, but for those of some `changed` nodes. */
function newLoops(routes: Routes, cycles: Components, changed: Vertex[], newToolsOf: (vertex: Vertex) => string[]) {
  return [...new Set([...routes.enteredAnew(), ...changed].map((vertex) => cycles.of(vertex)))].flatMap((component) => {
    const closing = lazy(() => closingLinkOf(component, routes));
    return component.members
      .filter((vertex) => cycles.isOnCycle(vertex))
      .flatMap((vertex) => {
        const tools = newToolsOf(vertex);
        if (tools.length === 0) return [];
        return { rule: "work_repeated", kind: "repeat", node: vertex.id, tools, link: closing() } as const;
      });
  });
}

/** An added link on the cycle, or else one into it, which may have let a join there run. */
function closingLinkOf({ members }: Component, routes: Routes): Link | undefined {
  const inside = new Set<Vertex | undefined>(members);
  const added = members.flatMap(({ incoming }) => incoming).filter((link) => routes.isAdded(link));
  return added.findLast(({ from }) => inside.has(from)) ?? added.at(-1);
}

/** The attempts of a tool's high-impact holders add up to more. A second refund step is a second refund. */
function addedAttempts(comparison: Comparison): RepeatNotice[] {
  const { after, kept, earlierHolders } = comparison;
  const highImpact = highImpactSteps(comparison);
  const toolsOf = ({ id }: NodeModel) => highImpact.toolsOf(after.graph.byId.get(id) as Vertex);
  const sum = (nodes: readonly NodeModel[]) => [...new Set(nodes)].reduce((total, { attempts }) => total + attempts, 0);
  const holders = new EarlierHolders(after);
  const totals = new Map<string, { tool: string; from: number; to: number }>();
  const totalOf = (tool: string) =>
    remember(totals, tool, () => {
      const to = sum(holders.of(tool).filter((node) => toolsOf(node).includes(tool)));
      return { tool, from: sum(earlierHolders.of(tool).filter(highImpact.had)), to };
    });
  const adders = new Map([
    ...newHoldersOf(comparison).map(
      ({ node, tools }) => [node, toolsOf(node).filter((tool) => tools.includes(tool))] as const,
    ),
    ...kept.filter(({ was, is }) => is.attempts > was.attempts).map(({ is }) => [is, toolsOf(is)] as const),
  ]);
  return [...adders].flatMap(([{ id }, added]): RepeatNotice[] => {
    // A tool that had no such holder is not repeated.
    const tools = added.map(totalOf).filter(({ from, to }) => from > 0 && to > from);
    return tools.length > 0 ? [{ rule: "attempts_added", kind: "repeat", node: id, tools }] : [];
  });
}

export const REPEAT_NOTICES: NoticeRules<RepeatNotice> = {
  work_repeated: ({ node, tools, link, guard }) => ({
    sentence: `${show(node)} is now on a loop that ${guard ? GUARD_WORDS[guard].loop : "asks nobody, so one run"} lets it use ${showAll(tools)} any number of times.`,
    identity: tools,
    path: link ? pathOfLink(link) : pathIn({ node }),
    suspects: [link ? pathOfLink(link) : pathIn({ node }), ANY_LOST_EDGE],
  }),
  attempts_added: ({ node, tools }, { before }) => ({
    sentence: `With ${show(node)}, one run can now use ${tools
      .slice(0, 3)
      .map(({ tool, from, to }) => `${show(tool)} ${to} times in place of ${from}`)
      .join(", and ")}${tools.length > 3 ? ", among others" : ""}.`,
    hint: "Keep to the earlier steps and their attempts, unless the step is safe to repeat.",
    from: tools[0]?.from,
    to: tools[0]?.to,
    identity: ["attempts", tools.map(({ tool, to }) => [tool, to])],
    path: before.node(node) ? pathIn({ node }, "retry_policy") : pathIn({ node }),
  }),
};
