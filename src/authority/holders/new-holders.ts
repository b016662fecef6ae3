import type { NodeModel } from "../../model/node.js";
import { covers, isExact, Patterns } from "../../model/patterns.js";
import { oncePerComparison } from "../comparison.js";
import type { EarlierHolders } from "./earlier.js";

/** A node, and the tools that it holds newly. */
export interface NewHolder {
  node: NodeModel;
  tools: string[];
  /** It is new, or nothing could reach it before. Then it holds all of its tools newly, and may hold none. */
  isArrival: boolean;
}

/** Every node that holds a tool which it did not, and every arrival. */
export const newHoldersOf = oncePerComparison(({ added, kept, routes, earlierHolders: earlier }): NewHolder[] => {
  const { woken } = routes();
  const arrivals = [...added, ...woken].map((node) => ({
    node,
    tools: newToolsOf(node, Patterns.NONE, earlier),
    isArrival: true,
  }));
  const others = kept
    .filter(({ is }) => !woken.has(is))
    .map(({ was, is }) => ({ node: is, tools: newToolsOf(is, was.holds, earlier), isArrival: false }));
  return [...arrivals, ...others.filter(({ tools }) => tools.length > 0)];
});

/** What it holds and `held` does not cover. Holding a pattern is holding each earlier tool that it takes in. */
function newToolsOf(node: NodeModel, held: Patterns, holders: EarlierHolders): string[] {
  const isNew = (tool: string) => !held.covers(tool);
  return node.holds.all.filter(isNew).flatMap((named) => {
    const takenIn = isExact(named) ? [] : holders.tools.overlapping(named);
    return [named, ...takenIn.filter((tool) => !covers(tool, named) && isNew(tool))];
  });
}
