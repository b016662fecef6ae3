import type { Comparison } from "../authority/comparison.js";
import { newHoldersOf } from "../authority/holders/new-holders.js";
import type { HolderChange } from "../schema/report.js";
import { spendOnText } from "../support/budget.js";
import { byCodePoint, sorted } from "../support/order.js";

function changesIn(comparison: Comparison, change: HolderChange["change"]): HolderChange[] {
  return newHoldersOf(comparison).flatMap(({ node, tools }) =>
    sorted(tools).map((tool) => ({ tool, node_id: node.id, change })),
  );
}

/** Who gained or lost which tool, by tool. A node that no run can reach any more has lost its tools. */
export function holderChanges(comparison: Comparison): HolderChange[] {
  if (comparison.before === comparison.after) return [];
  const changes = [...changesIn(comparison, "gained"), ...changesIn(comparison.reversed(), "lost")];
  spendOnText(changes);
  return changes.sort((one, other) => byCodePoint(one.tool, other.tool) || byCodePoint(one.node_id, other.node_id));
}
