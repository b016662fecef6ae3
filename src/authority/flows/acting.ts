import type { NodeModel } from "../../model/node.js";
import { remember } from "../../support/collections.js";
import { oncePerComparison } from "../comparison.js";

const READING_LEVELS: unknown[] = ["none", "read_only", "network_read"];

/** A holder acts unless its level says that it only reads. */
export const acts = ({ level, holds }: NodeModel): boolean => !holds.isEmpty && !READING_LEVELS.includes(level);

/**
 * Tells whether a node of the result acts with a tool. A lower level proves nothing about a tool, so it does if all the
 * tool's earlier holders did. What is done with a routine tool needs no review, so it never counts.
 */
export const actingInResult = oncePerComparison(({ earlierHolders, marks }) => {
  const alwaysActed = new Map<string, boolean>();
  const didAllAct = (tool: string) => {
    const holders = earlierHolders.of(tool);
    return holders.length > 0 && holders.every(acts);
  };
  return (node: NodeModel, tool: string): boolean =>
    !marks.isRoutine(tool) && (acts(node) || remember(alwaysActed, tool, () => didAllAct(tool)));
});
