import { type Graph, ledToFrom } from "../../model/graph.js";
import type { Operation } from "../../schema/patch.js";

/**
 * The positions of the removals that made room for edges which a repair drops. Kept alone, they would turn "a failed
 * check rolls back, in place of paging someone" into "it pages nobody".
 */
export function orphanedRemovals(earlier: Graph, patch: readonly Operation[], dropped: readonly number[]): number[] {
  const operations = underEarlierIds(patch);
  const edges = operations.filter((operation) => operation.op === "add_edge");
  const sources = new Set(edges.filter((edge) => dropped.includes(operations.indexOf(edge))).map(({ from }) => from));
  // A way through new nodes begins at the existing node that leads into them.
  for (const id of sources) {
    if (!earlier.byId.has(id)) for (const { from, to } of edges) if (to === id) sources.add(from);
  }
  const removed = new Set(operations.flatMap((operation) => (operation.op === "remove_node" ? operation.node_id : [])));
  const vertices = [...sources].flatMap((id) => earlier.byId.get(id) ?? []);
  const next = vertices.flatMap(({ outgoing }) => outgoing.map(({ to }) => to).filter(({ id }) => removed.has(id)));
  const ledTo = new Set([...ledToFrom(next, ({ to }) => removed.has(to.id))].map(({ id }) => id));
  return operations.flatMap((operation, position) => {
    if (operation.op === "remove_edge") return sources.has(operation.from) ? position : [];
    return operation.op === "remove_node" && ledTo.has(operation.node_id) ? position : [];
  });
}

/** The operations, with each renamed node under the id that it had at the start. */
function underEarlierIds(operations: readonly Operation[]): Operation[] {
  const earlierIds = new Map<string, string>();
  const earlier = (id: string) => earlierIds.get(id) ?? id;
  return operations.map((operation) => {
    if (operation.op === "rename_node") earlierIds.set(operation.new_id, earlier(operation.node_id));
    if ("from" in operation) return { ...operation, from: earlier(operation.from), to: earlier(operation.to) };
    return operation.op === "remove_node" ? { ...operation, node_id: earlier(operation.node_id) } : operation;
  });
}
