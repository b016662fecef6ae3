import { canonical } from "../../json/canonical.js";
import type { BundleModel } from "../../model/bundle.js";
import type { NodeModel } from "../../model/node.js";
import type { Patterns } from "../../model/patterns.js";
import { ownAnnotations } from "../../model/tools.js";
import { spend } from "../../support/budget.js";
import { groupBy, remember } from "../../support/collections.js";
import { COST } from "../../support/costs.js";

/** Holders with the same terms for a tool, in sort order. */
export type Peers = [NodeModel, ...NodeModel[]];

/** The same for two nodes that set the same terms for a tool. */
export function termsKey({ spec, tools }: NodeModel, tool: string): string {
  const { tools: _list, ...limits } = spec.capability_policy ?? {};
  const annotated = tools.list.flatMap((each) => ownAnnotations(each).map((annotations) => [each.name, annotations]));
  const key = canonical([limits, spec.approval_policy ?? {}, tools.definitionsOf(tool), annotated]);
  spend(COST.match + key.length);
  return key;
}

/** Who held which tool, among the nodes that a run could reach. */
export class EarlierHolders {
  readonly #bundle: BundleModel;
  readonly #holders = new Map<string, readonly NodeModel[]>();
  readonly #groups = new Map<string, Map<string, NodeModel[]>>();

  constructor(bundle: BundleModel) {
    this.#bundle = bundle;
  }

  get tools(): Patterns {
    return this.#bundle.holders.tools;
  }

  of(tool: string): readonly NodeModel[] {
    return remember(this.#holders, tool, () => {
      const lists = this.#listsFor(tool);
      const holders = lists.length === 1 ? (lists[0] as Peers) : lists.flat();
      spend(holders.length);
      return holders;
    });
  }

  #listsFor(tool: string): Peers[] {
    return this.tools.covering(tool).map((name) => this.#bundle.holders.byTool.get(name) as Peers);
  }

  /** Every holder of a tool, likeliest to cover `node` first, so that most searches never pay for the rest. */
  *alike(tool: string, node: NodeModel): Generator<Peers> {
    for (const [first] of this.#listsFor(tool)) yield [first];
    const groups = remember(this.#groups, tool, () => groupBy(this.of(tool), (holder) => termsKey(holder, tool)));
    const twins = groups.get(termsKey(node, tool));
    if (twins) yield twins as Peers;
    for (const group of groups.values()) {
      spend(COST.match);
      if (group !== twins) yield group as Peers;
    }
  }
}
