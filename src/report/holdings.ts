import type { Comparison } from "../authority/comparison.js";
import { unheldGrants } from "../authority/notices/holders.js";
import { noticeFingerprint } from "../explain/fingerprint.js";
import { explainNotice } from "../explain/notices/explain.js";
import type { BundleModel } from "../model/bundle.js";

/** What a change does to the tools of the nodes that a run can reach. */
export interface Holdings {
  /** The tool of each `unheld_grant`, by the finding's fingerprint. */
  unheld: Map<string, string>;
  /** The tools that have a reachable holder which they lacked before. */
  newlyHeld: string[];
}

const reachableHolders = ({ graph }: BundleModel) =>
  new Map(graph.vertices.filter((vertex) => graph.runs(vertex)).map(({ id, node }) => [id, node.holds]));

export function holdingsOf(comparison: Comparison): Holdings {
  const earlier = reachableHolders(comparison.before);
  const unheld = unheldGrants(comparison).map((notice): [string, string] => [
    noticeFingerprint(comparison, notice.kind, explainNotice(notice, comparison)),
    notice.tool,
  ]);
  return {
    unheld: new Map(unheld),
    newlyHeld: [...reachableHolders(comparison.after)].flatMap(([id, holds]) =>
      holds.all.filter((tool) => !earlier.get(id)?.covers(tool)),
    ),
  };
}
