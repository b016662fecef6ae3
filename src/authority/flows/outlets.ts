import type { BundleModel } from "../../model/bundle.js";
import type { Vertex } from "../../model/graph.js";
import type { NodeModel } from "../../model/node.js";
import { covers, isExact, Patterns, partAmong } from "../../model/patterns.js";
import { orElse } from "../../model/scope.js";
import { spend } from "../../support/budget.js";
import { remember } from "../../support/collections.js";
import { COST } from "../../support/costs.js";
import { sorted } from "../../support/order.js";

/** A reachable holder of a tool whose calls go through without a person. */
export interface Outlet {
  vertex: Vertex;
  tool: string;
  /** If the tool is a pattern, some of what it covers may still be stopped: by these patterns. */
  stops: string[];
}

/** The calls that one bundle denies or holds for approval, and those that it lets through. */
export class Outlets {
  readonly #bundle: BundleModel;
  /** An entry of `approval_required` is a name, never a pattern. */
  readonly #listed: Patterns;
  readonly #bundleStops = new Map<string, string[]>();

  constructor(bundle: BundleModel) {
    this.#bundle = bundle;
    this.#listed = Patterns.of([...bundle.approvalRequired].filter(isExact));
  }

  /** What a node holds, less what the workflow's own list keeps from it. */
  usableBy({ holds }: NodeModel): string[] {
    const admitted = orElse(this.#bundle.sharedTerms.tools, undefined);
    return holds.all.flatMap((tool) => partAmong(tool, admitted));
  }

  /** The same for two nodes at which the same calls are stopped. */
  keyOf({ id, node: { terms } }: Vertex): string {
    const key = JSON.stringify([this.#bundle.approvalRequired.has(id), terms.autoDeny.all, terms.requireApproval.all]);
    spend(COST.match + key.length);
    return key;
  }

  /** Undefined exactly when every call of the tool on this node is denied, or held for approval. */
  at(vertex: Vertex, tool: string): Outlet | undefined {
    const { approvalRequired, toolPolicy } = this.#bundle;
    if (approvalRequired.has(vertex.id)) return undefined;
    const { autoDeny, requireApproval } = vertex.node.terms;
    const stops = sorted([
      ...remember(this.#bundleStops, tool, () => [toolPolicy.denials, this.#listed].flatMap(overlapping(tool))),
      ...[autoDeny, requireApproval].flatMap(overlapping(tool)),
    ]);
    spend(COST.gain + stops.length * COST.match);
    return stops.some((stop) => covers(stop, tool)) ? undefined : { vertex, tool, stops };
  }
}

const overlapping = (tool: string) => (patterns: Patterns) => patterns.overlapping(tool);
