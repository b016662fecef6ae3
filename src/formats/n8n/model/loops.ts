// Loop Over Items keeps the items that start it, and hands them out in batches. What the loop's body sends back to it
// only leaves by its "done" output. So editing the end of the body changes nothing that its start reads.

import { Dominators } from "../../../graph/dominators.js";
import { memoized } from "../../../util/limits.js";
import type { Node } from "./node.js";
import type { Connection, Workflow } from "./workflow.js";

/** The output that gives the batches. Undefined for any other node, and for a loop that can be told to start again. */
function batchOutputOf(node: Node): number | undefined {
  const isLoop =
    node.type === "splitInBatches" && node.generation && !node.isDisabled && !node.value("options", "reset");
  return isLoop ? (node.version < 3 ? 0 : 1) : undefined;
}

const dominatorsOf = memoized((workflow: Workflow) => {
  const outputOf = (id: string | undefined) => id !== undefined && String(batchOutputOf(workflow.node(id)));
  return new Dominators(workflow.graph(), { isPass: ({ from, branch }) => branch === outputOf(from?.id) });
});

const isInBody = (node: Node, loop: Node, workflow: Workflow) =>
  dominatorsOf(workflow).needsPassOf(workflow.vertexOf(loop), workflow.vertexOf(node));

export const givesBatches = (node: Node, output: number): boolean => batchOutputOf(node) === output;

/** The connections whose items a node hands on by this output. */
export function inputsBehind(node: Node, output: number, workflow: Workflow): Connection[] {
  const inputs = workflow.inputsOf(node);
  if (!givesBatches(node, output)) return inputs;
  return inputs.filter(({ from }) => from !== node.name && !isInBody(workflow.node(from), node, workflow));
}

/** The output whose items `$('Name')` gives to a reader. Outside a loop's body that may be any, so "done" is taken. */
export function outputReadBy(reader: Node | undefined, node: Node, workflow: Workflow): number {
  const batches = batchOutputOf(node);
  if (batches === undefined) return 0;
  const hasOneOutput = node.version < 2;
  return hasOneOutput || (reader && isInBody(reader, node, workflow)) ? batches : 1 - batches;
}
