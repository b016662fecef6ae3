// Private data gets no new way out. `graph/data-flows.ts` traces it, and this says which calls a bundle stops.

import { type DataFlows, findDataFlows, findNewDataFlows, type Sink, type Sinks } from "../../../graph/data-flows.js";
import type { NewFlows } from "../../../graph/flows.js";
import type { Vertex } from "../../../graph/graph.js";
import { covers, isExact, Patterns, partAmong } from "../../../graph/patterns.js";
import { remember, sortedUnique } from "../../../util/collections.js";
import { COST, spend } from "../../../util/limits.js";
import { orElse } from "../../permissions.js";
import type { Comparison } from "../comparison.js";
import { FROZEN } from "../fingerprints.js";
import type { BundleModel } from "../model/bundle.js";
import { nodeAt } from "../model/node.js";
import { type Explanation, newFlows, type Rules, unreviewedText } from "./rule.js";

export type DataFlowGain =
  ({ rule: "data_let_out"; node: string } & NewFlows) | ({ rule: "data_let_through_gate"; node: string } & NewFlows);

/** Undefined unless the operator labels both sorts of tool. */
export function dataFlowsOf({ after, labels, approvalRoutes }: Comparison, allowance?: number): DataFlows | undefined {
  if (labels.private.isEmpty || labels.outward.isEmpty) return undefined;
  return findDataFlows(approvalRoutes(), labels, new BundleSinks(after), allowance);
}

export function newDataFlows(comparison: Comparison): DataFlowGain[] {
  const flows = dataFlowsOf(comparison);
  if (!flows || flows.sinks.length === 0) return [];
  return findNewDataFlows(flows, new BundleSinks(comparison.before)).map(({ isThroughGate, ...flow }) => ({
    rule: isThroughGate ? "data_let_through_gate" : "data_let_out",
    ...flow,
  }));
}

/** The calls that one bundle denies or holds for approval, and those that it lets through. */
class BundleSinks implements Sinks {
  readonly #bundle: BundleModel;
  /** An entry of `approval_required` is a name, never a pattern. */
  readonly #listed: Patterns;
  readonly #bundleStops = new Map<string, string[]>();

  constructor(bundle: BundleModel) {
    this.#bundle = bundle;
    this.#listed = Patterns.of([...bundle.approvalRequired].filter(isExact));
  }

  /** What a node holds, less what the workflow's own list keeps from it. */
  usableBy({ node: { holds } }: Vertex): string[] {
    const admitted = orElse(this.#bundle.sharedPolicy.tools, undefined);
    return holds.all.flatMap((tool) => partAmong(tool, admitted));
  }

  keyOf(vertex: Vertex): string {
    const { id, policy } = nodeAt(vertex);
    const needsApproval = this.#bundle.approvalRequired.has(id);
    const key = JSON.stringify([needsApproval, policy.autoDeny.all, policy.requireApproval.all]);
    spend(COST.match + key.length);
    return key;
  }

  at(vertex: Vertex, tool: string): Sink | undefined {
    const { approvalRequired, toolPolicy } = this.#bundle;
    if (approvalRequired.has(vertex.id)) return undefined;
    const { autoDeny, requireApproval } = nodeAt(vertex).policy;
    const stops = sortedUnique([
      ...remember(this.#bundleStops, tool, () => [toolPolicy.denials, this.#listed].flatMap(overlapping(tool))),
      ...[autoDeny, requireApproval].flatMap(overlapping(tool)),
    ]);
    spend(COST.gain + stops.length * COST.match);
    return stops.some((stop) => covers(stop, tool)) ? undefined : { vertex, tool, stops };
  }
}

const overlapping = (tool: string) => (patterns: Patterns) => patterns.overlapping(tool);

/** Where the bundle may have held or denied an outward tool. */
const STOPS = [
  ["policy", "approval_required"],
  ["policy", "tool_policy"],
];

function dataFlow(gain: NewFlows & { node: string }, comparison: Comparison, how: string): Explanation {
  const can = (earlier: string, later: string) => `use ${later} to send out what ${earlier} reads, ${how}`;
  const explanation = newFlows(gain, comparison, can);
  return { ...explanation, suspects: [...(explanation.suspects ?? []), ...STOPS] };
}

export const DATA_FLOW_RULES: Rules<DataFlowGain> = {
  data_let_out: {
    kind: "data_flow",
    explain: (gain, comparison) => dataFlow(gain, comparison, unreviewedText(gain, comparison)),
  },
  data_let_through_gate: {
    kind: "data_flow",
    explain: (gain, comparison) => {
      const explanation = dataFlow(gain, comparison, "behind a gate that may ask about something else");
      return { ...explanation, identity: [FROZEN.throughAGate, explanation.identity] };
    },
  },
};
