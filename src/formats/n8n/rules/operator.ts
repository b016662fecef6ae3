// What the operator's config adds: a ceiling, protected nodes, and tools whose data may not leave.

import { type DataFlows, findDataFlows, findNewDataFlows, type Sinks } from "../../../graph/data-flows.js";
import { type GraphEdge, idsAlong, leadingTo } from "../../../graph/graph.js";
import { Guards } from "../../../graph/guards.js";
import { Routes } from "../../../graph/routes.js";
import { groupBy } from "../../../util/collections.js";
import { show, showAll } from "../../../util/text.js";
import { omit } from "../../../util/values.js";
import type { Permission } from "../../permissions.js";
import type { Comparison } from "../comparison.js";
import { approvalTraits, NO_PASS } from "../model/approvals.js";
import type { Node } from "../model/node.js";
import { isMain, type Workflow } from "../model/workflow.js";
import { about, type Found, type Rule } from "./finding.js";
import { protectedIn } from "./gates.js";

/** Every tool of n8n's may use the network. */
export const levelOf = ({ isAction }: Node): string => (isAction ? "network" : "network_read");

const permissionsOf = (node: Node): Permission[] =>
  node.effect
    ? [
        ...node.tools.map((value) => ({ kind: "tool", value }) as const),
        { kind: "side_effect_level", value: levelOf(node) },
      ]
    : [];

export const beyondTheCeiling: Rule = (comparison) => {
  const { before, after, policy } = comparison;
  if (policy.ceiling.isAbsent) return [];
  const earlier = new Set(before.live.flatMap(permissionsOf).map(({ value }) => value));
  const excesses = after.live.flatMap((node) =>
    permissionsOf(node)
      .filter((each) => policy.ceiling.isExceededBy(each))
      .map((permission) => ({ node, permission })),
  );
  return [...groupBy(excesses, ({ permission }) => permission.value).values()].map((own): Found => {
    const { node, permission } = own.toSorted((one, other) =>
      one.node.name < other.node.name ? -1 : 1,
    )[0] as (typeof own)[number];
    const { kind, value } = permission;
    const preexisting = earlier.has(value);
    return {
      kind,
      ...about(node, comparison),
      ...(preexisting && { cause: { text: `keeping ${show(node.name)}`, path: ["nodes", node.index] } }),
      says: `${show(node.name)} ${kind === "tool" ? "uses" : "needs the level"} ${show(value)}, which is beyond the ceiling.`,
      to: value,
      hint: "Remove the node, or ask the operator for a wider ceiling.",
      waivable: false,
      preexisting,
      identity: ["ceiling", value],
    };
  });
};

export const changedProtectedNodes: Rule = (comparison) =>
  protectedIn(comparison.before, comparison).flatMap((was): Found[] => {
    const { before, after } = comparison;
    const is = after.byName.get(was.name);
    const isStopped = before.isLive(was) && !after.isLive(is);
    const isRenamed = was.name !== was.spec.name;
    const isSame = is && !comparison.isEdited(is) && comparison.rewordingOf(is).length === 0;
    if (isSame && !isStopped && !isRenamed) return [];
    const fate = !is
      ? "is gone"
      : isStopped
        ? "no longer runs"
        : isRenamed
          ? `is renamed ${show(is.name)}`
          : "has changed";
    const says = `${show(was.spec.name)} is a protected node, and it ${fate}.`;
    const identity = [after.isLive(is), is ? omit(is.spec, "id", "position") : null];
    return [{ kind: "protected", node: was.name, cause: comparison.editAt(was.name), says, identity }];
  });

/** Data also goes back from a tool to its agent, and from any node to one that reads it by name. */
function flowGraphOf(workflow: Workflow) {
  const returns = workflow.connections.filter(
    (each) => !isMain(each) && (each.kind !== "ai_languageModel" || workflow.node(each.to).effect),
  );
  const byName = workflow.live.flatMap((node) => {
    const reads = node.parameters.flatMap((parameter) => parameter.reads);
    const named = reads.flatMap((read) => (read.source === "node" ? read.node : []));
    const sources = reads.some(({ source }) => source === "anywhere") ? workflow.live.map(({ name }) => name) : named;
    const ahead =
      sources.length > 0 ? new Set([...leadingTo([workflow.vertexOf(node)])].map(({ id }) => id)) : undefined;
    return [...new Set(sources)].filter((name) => !ahead?.has(name)).map((from) => ({ from, to: node.name }));
  });
  const edges = [...returns.map(({ from, to }) => ({ from: to, to: from })), ...byName];
  return workflow.graphWith((node) => approvalTraits(node, workflow, false), {
    edges: edges.map((edge): GraphEdge => ({ ...edge, branch: NO_PASS })),
  });
}

/** Only a node ahead of a tool can hold its calls, and the routes show those. */
const SINKS: Sinks = {
  usableBy: ({ node }) => [...node.holds.all],
  keyOf: () => "",
  at: (vertex, tool) => ({ vertex, tool, stops: [] }),
};

/** Undefined unless the operator labels both sorts of tool. */
export function dataFlowsOf(
  { before, after, policy: { labels } }: Comparison,
  allowance?: number,
): DataFlows | undefined {
  if (labels.private.isEmpty || labels.outward.isEmpty) return undefined;
  const routes = new Routes(flowGraphOf(before), flowGraphOf(after), { guardsOf: Guards.withNoExemptions });
  return findDataFlows(routes, labels, SINKS, allowance);
}

export const newDataFlows: Rule = (comparison) => {
  const flows = dataFlowsOf(comparison);
  if (!flows || flows.sinks.length === 0) return [];
  return findNewDataFlows(flows, SINKS).map(({ node: name, follows, firstSources, flow, isThroughGate }): Found => {
    const route = flow && flow.route.length > 0 ? idsAlong(flow.route) : [name];
    const source = flow ? `${show(route[0])} (${show(flow.tools[0])})` : showAll(firstSources.some);
    const how = isThroughGate ? "behind an approval that may ask about something else" : "with no approval in between";
    return {
      kind: "data_flow",
      ...about(comparison.after.node(name), comparison),
      says: `${show(name)} can now send out private data from ${source}, ${how}.`,
      identity: [isThroughGate, follows],
      ...(flow && { witness: { flow: route, tools: flow.tools } }),
    };
  });
};
