import { canonical } from "../json/canonical.js";
import type { BundleModel } from "../model/bundle.js";
import type { NodeModel } from "../model/node.js";
import { Patterns } from "../model/patterns.js";
import { spend } from "../support/budget.js";
import { groupBy, remember } from "../support/collections.js";
import { COST } from "../support/costs.js";

/** Holders with the same terms for a tool, in sort order. */
export type Peers = [NodeModel, ...NodeModel[]];

/** The same for two nodes that set the same terms for a tool. */
export function termsKey({ spec, tools }: NodeModel, tool: string): string {
  const { tools: _list, ...limits } = spec.capability_policy ?? {};
  const key = canonical([limits, spec.approval_policy ?? {}, tools.definitionsOf(tool)]);
  spend(COST.match + key.length);
  return key;
}

/** A node whose list only may admit a tool is no precedent for one that surely holds it. */
const surelyHeld = ({ holds, listed }: NodeModel) =>
  holds === listed || listed.isEmpty ? holds.all : holds.all.filter((tool) => listed.covers(tool));

/** Who held which tool, among the nodes that a run could reach. */
export class EarlierHolders {
  readonly tools: Patterns;
  readonly #holders = new Map<string, NodeModel[]>();
  readonly #groups = new Map<string, Map<string, NodeModel[]>>();

  constructor({ graph }: BundleModel) {
    for (const vertex of graph.vertices) {
      if (!graph.runs(vertex)) continue;
      for (const tool of surelyHeld(vertex.node)) remember(this.#holders, tool, () => []).push(vertex.node);
    }
    this.tools = new Patterns([...this.#holders.keys()]);
  }

  /** The holders of a tool, likeliest to cover `node` first, so that most searches never read the rest. */
  *alike(tool: string, node: NodeModel): Generator<Peers> {
    const lists = this.tools.covering(tool).map((name) => this.#holders.get(name) as Peers);
    for (const [first] of lists) yield [first];
    const groups = remember(this.#groups, tool, () => groupBy(lists.flat(), (holder) => termsKey(holder, tool)));
    const twins = groups.get(termsKey(node, tool));
    if (twins) yield twins as Peers;
    for (const group of groups.values()) if (group !== twins) yield group as Peers;
  }
}
