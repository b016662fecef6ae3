// What a bundle may do, and who holds which tool.

import { listDataFlows } from "../../graph/data-flows.js";
import type { Graph, Vertex } from "../../graph/graph.js";
import { Guards } from "../../graph/guards.js";
import type { HolderChange, NodeAuthority } from "../../schema/reports.js";
import { byCodePoint, sortedUnique } from "../../util/collections.js";
import { spendOnText } from "../../util/limits.js";
import { pointerTo } from "../../util/values.js";
import type { Description, Outline, RunningStep } from "../format.js";
import { describeAsPolicy, orElse } from "../permissions.js";
import { causesOf } from "./causes.js";
import { type Comparison, newHoldersOf } from "./comparison.js";
import { FactWriter } from "./facts.js";
import type { BundleModel } from "./model/bundle.js";
import { describePolicy } from "./model/effective-policy.js";
import { nodeAt } from "./model/node.js";
import { dataFlowsOf } from "./rules/data-flows.js";
import { oldExcesses } from "./rules/permissions.js";

/** The search for the routes of data flows ends after this many edges. */
const MOST_SEARCHED = 2_000_000;

export function describeBundle(comparison: Comparison): Description {
  const writer = new FactWriter(comparison);
  const flows = dataFlowsOf(comparison, MOST_SEARCHED);
  return {
    requested: describeAsPolicy(comparison.after.requested),
    violations: causesOf(comparison, oldExcesses(comparison)).map((cause) => writer.ofGain(cause)),
    nodes: nodeAuthorities(comparison),
    ...(flows ? listDataFlows(flows) : { flows: [], flows_left_out: 0 }),
  };
}

function runningIn(graph: Graph): Map<string, RunningStep> {
  const nodes = graph.vertices.filter((vertex) => graph.runs(vertex)).map(nodeAt);
  return new Map(nodes.map(({ id, holds, acts, level }) => [id, { holds, acts, level: orElse(level, undefined) }]));
}

export function outlineOf({ graph, edges, entry, spec }: BundleModel, { protectedSteps }: Comparison): Outline {
  const triggers = (spec.triggers ?? []).map((definition, index) => {
    const { id = "", kind = "", node_id } = definition;
    return { id, kind, to: node_id ?? entry, pointer: pointerTo(["triggers", index]), definition };
  });
  return { graph, running: () => runningIn(graph), edges, triggers, protectedSteps };
}

/** An exemption stands for a gate and passes none, so a gate that one goes round is in neither list. */
export function gatesBefore(graph: Graph, vertex: Vertex): Pick<NodeAuthority, "gates" | "gates_any"> {
  const guards = Guards.of(graph);
  const ids = sortedUnique(guards.needsOf(vertex).flatMap((passes) => guards.gatesOf(passes)));
  const nearest = ids.map((id) => graph.byId.get(id) as Vertex);
  const always = new Set(nearest.filter((gate) => guards.needsGate(vertex, gate)));
  const others = nearest.filter((gate) => !always.has(gate));
  const needsOne = others.length > 1 && guards.needsOneOf(vertex, others);
  return { gates: [...always].map(({ id }) => id), gates_any: needsOne ? others.map(({ id }) => id) : [] };
}

function nodeAuthorities({ after: { graph }, protectedSteps }: Comparison): NodeAuthority[] {
  return graph.vertices.map((vertex) => {
    const { id, kind, holds, policy } = nodeAt(vertex);
    const authority = {
      id,
      kind,
      reachable: graph.runs(vertex),
      tools: sortedUnique(holds.all),
      limits: describePolicy(policy),
      ...gatesBefore(graph, vertex),
      protected: protectedSteps.has(id),
    };
    // Every node repeats what it inherits, so a small bundle can have a huge answer.
    spendOnText(authority);
    return authority;
  });
}

function changesIn(comparison: Comparison, change: HolderChange["change"]): HolderChange[] {
  return newHoldersOf(comparison).flatMap(({ node, tools }) =>
    sortedUnique(tools).map((tool) => ({ tool, node_id: node.id, change })),
  );
}

/** Who gained or lost which tool, by tool. A node that no run can reach any more has lost its tools. */
export function holderChanges(comparison: Comparison): HolderChange[] {
  if (comparison.before === comparison.after) return [];
  const changes = [...changesIn(comparison, "gained"), ...changesIn(comparison.reversed(), "lost")];
  spendOnText(changes);
  return changes.sort((one, other) => byCodePoint(one.tool, other.tool) || byCodePoint(one.node_id, other.node_id));
}

export function newlyHeldIn({ before, after }: Comparison): string[] {
  const earlier = runningIn(before.graph);
  return [...runningIn(after.graph)].flatMap(([id, { holds }]) =>
    holds.all.filter((tool) => !earlier.get(id)?.holds.covers(tool)),
  );
}
