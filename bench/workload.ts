import type { Edge, Node } from "../src/schema/bundle.js";
import type { Operation } from "../src/schema/patch.js";
import type { PatchRequest } from "../src/schema/requests.js";

const GATE_EVERY = 25;

export const step = (index: number): string => `step_${index}`;

export function requestOf(nodes: Node[], edges: Edge[], operations: Operation[]): PatchRequest {
  return {
    bundle: {
      schema_version: 1,
      id: `workload-${nodes.length}`,
      version: "1.0.0",
      triggers: [{ id: "start", kind: "manual", node_id: step(0) }],
      workflow: {
        id: "workload",
        entry: step(0),
        nodes: Object.fromEntries(nodes.map((node, index) => [step(index), node])),
        edges,
      },
      policy: { autonomy_tier: "act_with_approval" },
    },
    patch: { schema_version: 1, id: "add-verifier", operations },
  };
}

export const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));

function node(index: number): Node {
  const id = step(index);
  if (index % GATE_EVERY === GATE_EVERY - 1) return { id, kind: "approval", task_label: `Sign off ${index}` };
  return {
    id,
    kind: index % 3 === 0 ? "agent" : "action",
    task_label: `Carry out step ${index}`,
    capability_policy: {
      tools: ["read_file", `tool_${index % 40}`],
      capabilities: { workspace: ["read_text", "list"] },
      side_effect_level: index % 4 === 0 ? "workspace_write" : "read_only",
    },
  };
}

/** A chain with a gate every 25 nodes and a retry loop every 5, and a harmless patch of seven operations. */
export function workload(size: number): PatchRequest {
  const edges = times(size, (index): Edge[] => [
    ...(index > 0 ? [{ from: step(index - 1), to: step(index) }] : []),
    ...(index % 5 === 3 ? [{ from: step(index), to: step(index - 2), branch: "failed" }] : []),
  ]).flat();
  const last = step(size - 2);
  const readOnly = { tools: ["read_file"], capabilities: { workspace: ["read_text"] }, side_effect_level: "read_only" };
  return requestOf(times(size, node), edges, [
    { op: "insert_node", node_id: "verify", node: { kind: "agent", capability_policy: readOnly } },
    { op: "insert_node", node_id: "report", node: { kind: "notification" } },
    { op: "add_edge", from: last, to: "verify" },
    { op: "add_edge", from: "verify", to: "report", branch: "success" },
    { op: "add_edge", from: "verify", to: last, branch: "failed" },
    { op: "upsert_prompt_capsule", capsule_id: "verify", capsule: { node_id: "verify", prompt: "Check the result." } },
    { op: "update_node_policy", node_id: step(1), policy: { capability_policy: readOnly } },
  ]);
}
