import type { BundleModel } from "../model/bundle.js";
import type { NodeModel } from "../model/node.js";
import { exampleOf } from "../model/patterns.js";
import { orElse } from "../model/scope.js";
import type { Witness } from "../schema/findings.js";
import { DECISIONS, rank } from "../schema/orders.js";
import type { Call } from "../schema/requests.js";
import { spend } from "../support/budget.js";
import { COST } from "../support/costs.js";
import type { Change } from "./change.js";
import { decide } from "./decide.js";
import type { Gain } from "./gain.js";

const TOOLS_TO_TRY = 4;

/** A gain of the whole bundle is shown on a node that holds the tool, or else on any. */
function someCaller({ nodes }: BundleModel, tool = ""): NodeModel | undefined {
  spend(nodes.length * COST.match);
  return nodes.find(({ holds }) => holds.covers(tool)) ?? nodes.find(({ listed }) => listed.isEmpty) ?? nodes[0];
}

function toolsToTry({ holds, terms }: NodeModel): string[] {
  const admitted = orElse(terms.tools, undefined)?.all ?? ["*"];
  return [...holds.all.slice(0, TOOLS_TO_TRY), ...admitted.slice(0, TOOLS_TO_TRY)];
}

/** A call built from the gain that gets a more permissive decision than it did, if there is one. */
export function callWitness({ before, after }: Change, { probes = [], node, tools }: Gain): Witness | undefined {
  for (const probe of probes) {
    const id = probe.node_id ?? node;
    const caller = id === undefined ? someCaller(after, probe.tool) : after.node(id);
    if (!caller) continue;
    for (const pattern of probe.tool === undefined
      ? (tools?.slice(0, TOOLS_TO_TRY) ?? toolsToTry(caller))
      : [probe.tool]) {
      const tool = exampleOf(pattern);
      const call: Call = { node_id: caller.id, ...probe, tool, ...(!caller.holds.matches(tool) && { injected: true }) };
      const was = decide(before, call).decision;
      const is = decide(after, call).decision;
      if (rank(DECISIONS, is) > rank(DECISIONS, was)) return { call, before: was, after: is };
    }
  }
  return undefined;
}
