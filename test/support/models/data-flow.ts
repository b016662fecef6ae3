import { leads } from "./flow.js";
import { gatePass, isGate, reached } from "./route.js";

// The rule for private data, written the slow and obvious way. It shares no code with the product.

/** Every tool that there is. Wherever the tests' patterns meet, there are two that no test names. */
const ALL_TOOLS = ["read", "web", "kb"].flatMap((start) =>
  ["a", "b", "x", "y", "x_a", "y_a"].map((end) => `${start}_${end}`),
);

export const toolsOf = (patterns = []) =>
  ALL_TOOLS.filter((tool) => patterns.some((pattern) => new RegExp(`^${pattern.replace("*", ".*")}$`).test(tool)));

function isStopped({ workflow, policy = {} }, id, tool) {
  const { auto_deny = [], require_approval = [] } = workflow.nodes[id].approval_policy ?? {};
  const denied = Object.keys(policy.tool_policy ?? {});
  const listed = policy.approval_required ?? [];
  return (
    toolsOf([...auto_deny, ...require_approval, ...denied]).includes(tool) ||
    listed.includes(id) ||
    listed.includes(tool)
  );
}

/** Every flow of a bundle, as `{from, to, node}`, where only the gates of `earlier` review, if any do. */
export function flowsIn(bundle, earlier, labels, { throughGates = false } = {}) {
  const { nodes } = bundle.workflow;
  const isOpen = (edge) => throughGates || !(isGate(nodes[edge.from]) && gatePass(earlier, edge));
  const holders = (tool) => [...reached(bundle)].filter((id) => toolsOf(nodes[id].tools).includes(tool));
  const isFed = (node, from) => holders(from).some((id) => id === node || leads(bundle, id, node, isOpen));
  return toolsOf(labels.outward).flatMap((to) =>
    holders(to)
      .filter((node) => !isStopped(bundle, node, to))
      .flatMap((node) =>
        toolsOf(labels.private)
          .filter((from) => from !== to && isFed(node, from))
          .map((from) => ({ from, to, node })),
      ),
  );
}

export const newFlowsIn = (before, after, labels) =>
  [{ throughGates: false }, { throughGates: true }].flatMap((options) => {
    const earlier = flowsIn(before, before, labels, options);
    return flowsIn(after, before, labels, options).filter(
      ({ from, to }) => !earlier.some((flow) => flow.from === from && flow.to === to),
    );
  });
