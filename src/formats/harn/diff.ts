// What differs between two bundles, for a report to show. No rule reads it.

import jsonPatch from "fast-json-patch";
import { byEnds, edgeKey, fullEdge } from "../../graph/graph.js";
import type { Bundle } from "../../schema/bundle.js";
import { LEVELS, rank, TIERS } from "../../schema/orders.js";
import type { GraphDiff, JsonPatchStep } from "../../schema/reports.js";
import { byCodePoint, difference, groupBy, keysOfBoth, matchItems, sortedUnique } from "../../util/collections.js";
import { canonical } from "../../util/json/print.js";
import {
  isSpeltWithin,
  keysInOrder,
  memberAsWritten,
  recordNumber,
  sameMember,
  stringifyAsWritten,
  writtenAt,
} from "../../util/json/spelling.js";
import type { Limits } from "../../util/limits.js";
import { isObject, type JsonObject, member, pointerStep, setMember } from "../../util/values.js";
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

// fast-json-patch compares the members that changed. It is not handed more than that, because it pairs list items by
// position (removing the first edge would rewrite all the others) and rounds the large integers that it copies.

/** Below the bundle, the workflow and its map of nodes, members are small enough to compare whole. */
const OUTER_LEVELS = 3;

function write(op: "add" | "replace", path: string, container: object, key: string | number): JsonPatchStep {
  const { value, digits } = writtenAt(container, key);
  const change = { op, path, value };
  if (digits) recordNumber(change, "value", digits);
  return change;
}

function diffLists(before: unknown[], after: unknown[], path: string, changes: JsonPatchStep[]): void {
  let lastKept = -1;
  const kept = new Set<number>();
  const added: number[] = [];
  for (const [index, match] of matchItems(before, after, (item) => canonical(item)).entries()) {
    if (match <= lastKept) added.push(index);
    else kept.add(match);
    lastKept = Math.max(lastKept, match);
  }
  for (let index = before.length - 1; index >= 0; index--) {
    if (!kept.has(index)) changes.push({ op: "remove", path: `${path}/${index}` });
  }
  for (const index of added) changes.push(write("add", `${path}/${index}`, after, index));
}

function diffObjects(before: JsonObject, after: JsonObject, path: string, level: number, changes: JsonPatchStep[]) {
  for (const key of Object.keys(before)) {
    if (!Object.hasOwn(after, key)) changes.push({ op: "remove", path: path + pointerStep(key) });
  }
  for (const key of Object.keys(after)) {
    if (sameMember(before, after, key)) continue;
    const was = member(before, key);
    const is = after[key];
    const inner = path + pointerStep(key);
    if (was === undefined) changes.push(write("add", inner, after, key));
    else if (isObject(was) && isObject(is) && level < OUTER_LEVELS) diffObjects(was, is, inner, level + 1, changes);
    else if (inner === "/workflow/edges" && Array.isArray(was) && Array.isArray(is)) diffLists(was, is, inner, changes);
    else if (isSpeltWithin(was) || isSpeltWithin(is) || typeof is === "number")
      changes.push(write("replace", inner, after, key));
    else {
      for (const change of jsonPatch.compare([was], [is])) {
        changes.push({ ...change, path: inner + change.path.slice("/0".length) } as JsonPatchStep);
      }
    }
  }
}

/** An RFC 6902 patch that turns one document into the other. It has no more operations than a patch may. */
export function changesBetween(before: JsonObject, after: JsonObject, limits: Limits): JsonPatchStep[] {
  const changes: JsonPatchStep[] = [];
  diffObjects(before, after, "", 1, changes);
  return changes.length > limits.maxOperations ? [{ op: "replace", path: "", value: after }] : changes;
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
