import type { NodeModel } from "../../model/node.js";
import { remember } from "../../support/collections.js";
import { oncePerComparison } from "../comparison.js";

/**
 * Tells whether a node of the result acts with a tool. A lower level proves nothing about a tool, so it does if all the
 * tool's earlier holders did. What is done with a routine tool needs no review, so it never counts.
 */
export const actingInResult = oncePerComparison(({ earlierHolders, marks }) => {
  const alwaysActed = new Map<string, boolean>();
  const didAllAct = (tool: string) => {
    const holders = earlierHolders.of(tool);
    return holders.length > 0 && holders.every(({ acts }) => acts);
  };
  return (node: NodeModel, tool: string): boolean =>
    !marks.isRoutine(tool) && (node.acts || remember(alwaysActed, tool, () => didAllAct(tool)));
});
