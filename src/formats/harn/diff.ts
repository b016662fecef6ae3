// What differs between two bundles, for a report to show. No rule reads it.

import { byEnds, edgeKey, fullEdge } from "../../graph/graph.js";
import type { Bundle } from "../../schema/bundle.js";
import { LEVELS, rank, TIERS } from "../../schema/orders.js";
import type { GraphDiff } from "../../schema/reports.js";
import { byCodePoint, difference, groupBy, keysOfBoth, sortedUnique } from "../../util/collections.js";
import { keysInOrder, memberAsWritten, sameMember, stringifyAsWritten } from "../../util/json/spelling.js";
import { member, setMember } from "../../util/values.js";
import type { Additions, EditedPart } from "../format.js";
import { orElse, type Permission, permissionsOf, spellsOut } from "../permissions.js";
import type { BundleModel } from "./model/bundle.js";
import { canonicalNode, type NodeModel } from "./model/node.js";
import { tierOf } from "./model/permissions.js";
import { changedKeys, SHAPES } from "./model/shapes.js";

/** The earlier id of each renamed node, by its new one. */
type EarlierIds = ReadonlyMap<string, string>;

/** The fields of a node whose meaning changed. */
export function changedFields(before: NodeModel, after: NodeModel, matters?: (field: string) => boolean): string[] {
  if (before.spec === after.spec) return [];
  return changedKeys(canonicalNode(before.id, before.spec), canonicalNode(after.id, after.spec), SHAPES.node, matters);
}

/** What changed, whatever the operations named. As in Harn, a renamed node is also a removed and an added one. */
export function graphDiff(before: BundleModel, after: BundleModel, earlierIds: EarlierIds): GraphDiff {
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

const textAt = (container: object, key: string) =>
  Object.hasOwn(container, key) ? (indent: string) => memberAsWritten(container, key, indent, "\n") : undefined;

function editedMembers(what: EditedPart["what"], before: object = {}, after: object = {}): EditedPart[] {
  return [...new Set([...keysInOrder(after), ...keysInOrder(before)])]
    .filter((name) => !sameMember(before, after, name))
    .map((name) => ({ what, name, was: textAt(before, name), is: textAt(after, name) }));
}

function editedNodes(before: object = {}, after: object = {}, earlierIds: EarlierIds): EditedPart[] {
  const oldNames = new Set(earlierIds.values());
  return editedMembers("node", before, after).flatMap((part) => {
    const earlierName = earlierIds.get(part.name);
    if (earlierName !== undefined) return { ...part, earlierName, was: textAt(before, earlierName) };
    if (!oldNames.has(part.name)) return part;
    return member(after, part.name) === undefined ? [] : { ...part, was: undefined };
  });
}

/** Only the edges that came or went, one to a line. If there are none, the order changed. */
function editedEdges(before: readonly object[] = [], after: readonly object[] = []): EditedPart {
  const { added, removed } = difference(before, after, (edge) => stringifyAsWritten(edge));
  const oneToALine = (edges: object[]) => () => edges.map((edge) => stringifyAsWritten(edge)).join("\n");
  return { what: "edges", name: "edges", was: oneToALine(removed), is: oneToALine(added) };
}

/** Every difference between two bundles is in exactly one of the parts. */
export function editedParts(before: Partial<Bundle>, after: Bundle, earlierIds: EarlierIds): EditedPart[] {
  const was = before.workflow ?? {};
  const is = after.workflow ?? {};
  const except = (parts: EditedPart[], ...names: string[]) => parts.filter(({ name }) => !names.includes(name));
  const ofWorkflow = except(editedMembers("field", was, is), "nodes", "edges");
  return [
    ...editedNodes(was.nodes, is.nodes, earlierIds),
    ...(sameMember(was, is, "edges") ? [] : [editedEdges(was.edges, is.edges)]),
    ...editedMembers("capsule", before.prompt_capsules, after.prompt_capsules),
    ...except(editedMembers("field", before, after), "workflow", "prompt_capsules"),
    ...ofWorkflow.map((part) => ({ ...part, name: `workflow.${part.name}` })),
  ];
}

const levelOf = ({ requested }: BundleModel) => orElse(requested.level, "none");

const raised = (order: readonly string[], from: string, to: string) =>
  rank(order, to) > rank(order, from) ? { from, to } : null;

/** Harn's summary of what the bundle newly asks for. It describes; the findings judge. */
export function additions(before: BundleModel, after: BundleModel): Additions {
  const added = (kind: Permission["kind"]) =>
    permissionsOf(after.requested, kind).filter((permission) => !spellsOut(before.requested, permission));
  const addedNames = (kind: Permission["kind"]) => sortedUnique(added(kind).map(({ value }) => String(value)));

  const added_capabilities: Record<string, string[]> = {};
  const capabilities = groupBy(added("capability"), ({ value }) => String(value));
  for (const name of sortedUnique(capabilities.keys())) {
    const operations = capabilities
      .get(name)
      ?.flatMap((permission) => ("operation" in permission ? (permission.operation ?? []) : []));
    setMember(added_capabilities, name, sortedUnique(operations ?? []));
  }

  const added_connector_scopes: Record<string, string[]> = {};
  const earlierScopes = new Map(before.spec.connectors?.map(({ id, scopes }) => [id, new Set(scopes)]));
  for (const { id, scopes = [] } of after.spec.connectors ?? []) {
    const fresh = scopes.filter((scope) => !earlierScopes.get(id)?.has(scope));
    if (fresh.length > 0) setMember(added_connector_scopes, id ?? "", sortedUnique(fresh));
  }

  const earlierCommands = new Set(before.spec.environment?.command_gates);
  return {
    added_tools: addedNames("tool"),
    added_capabilities,
    raised_side_effect_level: raised(LEVELS, levelOf(before), levelOf(after)),
    added_workspace_roots: addedNames("workspace_root"),
    added_read_only_roots: addedNames("read_only_root"),
    added_connector_scopes,
    added_command_gates: sortedUnique(
      after.spec.environment?.command_gates?.filter((command) => !earlierCommands.has(command)) ?? [],
    ),
    raised_autonomy_tier: raised(TIERS, tierOf(before.spec), tierOf(after.spec)),
  };
}
