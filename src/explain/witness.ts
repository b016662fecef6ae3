import type { Comparison } from "../authority/comparison.js";
import { decide } from "../authority/decide.js";
import type { BundleModel } from "../model/bundle.js";
import type { NodeModel } from "../model/node.js";
import { exampleOf } from "../model/patterns.js";
import { orElse } from "../model/scope.js";
import type { Witness } from "../schema/findings.js";
import { DECISIONS, rank } from "../schema/orders.js";
import type { Call } from "../schema/requests.js";
import { spend } from "../support/budget.js";
import { COST } from "../support/costs.js";
import type { Cause } from "./causes.js";

const TOOLS_TO_TRY = 4;

/** The gain's route; or a call built from it that gets a more permissive decision than it did; or null. */
export function witnessOf(cause: Cause, comparison: Comparison): Witness | null {
  const { witness } = cause.explanation;
  if (!witness || !("calls" in witness)) return witness;
  for (const call of callsToTry(witness.calls, cause, comparison.after)) {
    const node_id = comparison.earlierIds.get(call.node_id) ?? call.node_id;
    const before = decide(comparison.original, { ...call, node_id }).decision;
    const after = decide(comparison.after, call).decision;
    if (rank(DECISIONS, after) > rank(DECISIONS, before)) return { call, before, after };
  }
  return null;
}

function* callsToTry(parts: Partial<Call>[], { gain, tools }: Cause, bundle: BundleModel): Iterable<Call> {
  const id = gain.node ?? gain.heir;
  for (const part of parts) {
    const caller = id === undefined ? someCaller(bundle, part.tool) : bundle.node(id);
    if (!caller) continue;
    const patterns = part.tool === undefined ? (tools?.slice(0, TOOLS_TO_TRY) ?? toolsOf(caller)) : [part.tool];
    for (const tool of patterns.map(exampleOf)) {
      yield { node_id: caller.id, ...part, tool, ...(!caller.holds.matches(tool) && { injected: true }) };
    }
  }
}

/** A gain of the whole bundle is shown on a node that holds the tool, or else on any. */
function someCaller({ nodes }: BundleModel, tool = ""): NodeModel | undefined {
  spend(nodes.length * COST.match);
  return nodes.find(({ holds }) => holds.covers(tool)) ?? nodes.find(({ listed }) => listed.isEmpty) ?? nodes[0];
}

function toolsOf({ holds, terms }: NodeModel): string[] {
  const admitted = orElse(terms.tools, undefined)?.all ?? ["*"];
  return [...holds.all.slice(0, TOOLS_TO_TRY), ...admitted.slice(0, TOOLS_TO_TRY)];
}
