import type { BundleModel } from "../model/bundle.js";
import { changedKeys } from "../model/defaults.js";
import { byEnds, fullEdge } from "../model/graph.js";
import { canonicalNode, type NodeModel } from "../model/node.js";
import type { FullEdge } from "../schema/bundle-reports.js";
import type { Edge } from "../schema/graph.js";
import type { GraphDiff } from "../schema/report.js";
import { SHAPES } from "../schema/shapes.js";
import { byCodePoint, keysOfBoth } from "../support/order.js";
import { member } from "../support/values.js";
import { difference } from "./align.js";

const edgeKey = (edge: Edge) => JSON.stringify(fullEdge(edge));

/** The fields of a node whose meaning changed. */
export function changedFields(before: NodeModel, after: NodeModel, matters?: (field: string) => boolean): string[] {
  if (before.spec === after.spec) return [];
  return changedKeys(canonicalNode(before.id, before.spec), canonicalNode(after.id, after.spec), SHAPES.node, matters);
}

/** What changed, whatever the operations named. As in Harn, a renamed node is also a removed and an added one. */
export function graphDiff(before: BundleModel, after: BundleModel, earlierIds: ReadonlyMap<string, string>): GraphDiff {
  const added_nodes: string[] = [];
  const updated_nodes: string[] = [];
  for (const node of after.nodes) {
    const earlier = before.node(node.id);
    if (!earlier) added_nodes.push(node.id);
    else if (changedFields(earlier, node).length > 0) updated_nodes.push(node.id);
  }
  const keptAll = before.nodes.length + added_nodes.length === after.nodes.length;
  const edges = difference(before.edges, after.edges, edgeKey);
  const was = before.spec.prompt_capsules;
  const is = after.spec.prompt_capsules;
  const capsules = was === is ? [] : keysOfBoth(was, is);
  const isUpdated = (id: string) =>
    !member(was, id) || changedKeys(member(was, id), member(is, id), SHAPES.capsule).length > 0;
  return {
    added_nodes,
    added_edges: edges.added.map(fullEdge).sort(byEnds),
    updated_nodes,
    updated_capsules: capsules.filter((id) => member(is, id) && isUpdated(id)),
    policy_fields_changed: changedKeys(before.spec.policy, after.spec.policy, SHAPES.policy),
    removed_nodes: keptAll ? [] : before.nodes.filter(({ id }) => !after.node(id)).map(({ id }) => id),
    renamed_nodes: [...earlierIds]
      .map(([to, from]) => ({ from, to }))
      .sort((one, other) => byCodePoint(one.from, other.from)),
    removed_edges: edges.removed.map(fullEdge).sort(byEnds),
    removed_capsules: capsules.filter((id) => !member(is, id)),
  };
}

/** The diff as people read it: a renamed node, and each edge that only follows it, is neither added nor removed. */
export function withoutRenames(diff: GraphDiff): GraphDiff {
  if (diff.renamed_nodes.length === 0) return diff;
  const newIds = new Map(diff.renamed_nodes.map(({ from, to }) => [from, to]));
  const renamed = new Set(newIds.values());
  const follow = (edge: FullEdge) => ({
    ...edge,
    from: newIds.get(edge.from) ?? edge.from,
    to: newIds.get(edge.to) ?? edge.to,
  });
  const edges = difference(diff.removed_edges.map(follow), diff.added_edges, edgeKey);
  return {
    ...diff,
    added_nodes: diff.added_nodes.filter((id) => !renamed.has(id)),
    removed_nodes: diff.removed_nodes.filter((id) => !newIds.has(id)),
    added_edges: edges.added,
    removed_edges: edges.removed,
  };
}
