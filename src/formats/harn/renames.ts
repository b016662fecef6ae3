// Undoes renames before any rule runs, so that a rename changes nothing and hides nothing.

import type { Vertex } from "../../graph/graph.js";
import { NodePairs, pairAlike, tiesOf } from "../../graph/renames.js";
import type { Bundle } from "../../schema/bundle.js";
import { byCodePoint, groupBy, sortedUnique } from "../../util/collections.js";
import { canonical } from "../../util/json/print.js";
import { COST, memoized, spend } from "../../util/limits.js";
import { isObject, type JsonObject, omit } from "../../util/values.js";
import type { BundleModel } from "./model/bundle.js";
import { canonicalNode, mainSpellingOf, type NodeModel, nodeAt } from "./model/node.js";
import { runtimeSettings } from "./model/runtime-settings.js";
import { fieldsSetIn, normalForm, SHAPES, type Shape } from "./model/shapes.js";
import { withoutDescription } from "./model/tools.js";

/** The new id of each thing that was renamed, by its earlier id. */
export type NewIds = ReadonlyMap<string, string>;

const WORDING = new Set(["id", "task_label", "prompt", "system"]);

/**
 * Pairs removed nodes with added ones, from the two bundles alone. Two may pair when they are equal but for their id
 * and wording; or when neither holds a tool, and they have the same `node_type` and the same edges. Where several
 * could, the same label comes first.
 */
export function renamedNodes(before: BundleModel, after: BundleModel): NewIds {
  const added = after.graph.vertices.filter(({ id }) => !before.node(id));
  if (added.length === 0 || before.nodes.length + added.length === after.nodes.length) return new Map();
  const removed = before.graph.vertices.filter(({ id }) => !after.node(id));
  const pairs = new NodePairs(after.graph, removed, added);
  const details = memoized((vertex: Vertex) => detailsOf(vertex, pairs.isAdded(vertex) ? after : before));

  function pairBy(keyOf: (vertex: Vertex) => string | undefined): void {
    const keys = new Map(pairs.unpaired.map((vertex) => [vertex, keyOf(vertex)]));
    const labelOf = (vertex: Vertex) => canonical(nodeAt(vertex).spec.task_label ?? nodeAt(vertex).spec.prompt);
    pairAlike(pairs, (vertex) => keys.get(vertex)?.concat(labelOf(vertex)), details);
    pairAlike(pairs, (vertex) => keys.get(vertex), details);
  }

  pairBy((vertex) => substanceOf(nodeAt(vertex)));
  pairBy((vertex) => placeOfBareNode(vertex, pairs));
  return pairs.newIds;
}

function substanceOf({ id, spec, kind }: NodeModel): string {
  const node = { ...withoutDescription(canonicalNode(id, spec)), kind: mainSpellingOf(kind) };
  const substance = JSON.stringify([...fieldsSetIn(node, SHAPES.node, WORDING)].sort());
  spend(COST.gain + substance.length);
  return substance;
}

/** What still tells apart two nodes that have one label and stand in one place. */
function detailsOf(vertex: Vertex, bundle: BundleModel): string {
  const { id, spec } = nodeAt(vertex);
  const triggers = vertex.incoming.flatMap(({ trigger }) => trigger ?? []);
  const { prompt, system } = bundle.capsuleOf(id)?.spec ?? {};
  return JSON.stringify([bundle.approvalRequired.has(id), spec.prompt, spec.system, prompt, system, triggers.sort()]);
}

/** Its type and edges, if it has some and no tool. An unpaired neighbour is on one side only, so it matches nothing. */
function placeOfBareNode(vertex: Vertex, pairs: NodePairs): string | undefined {
  const ties = tiesOf(vertex).filter(({ neighbour }) => neighbour !== undefined);
  if (!vertex.node.holds.isEmpty || ties.length === 0) return undefined;
  const edges = ties.map(({ way, neighbour }) => way + canonical(neighbour === vertex ? null : pairs.idOf(neighbour)));
  return canonical([nodeAt(vertex).type, sortedUnique(edges)]);
}

/** Pairs the triggers, or the connectors, that are equal but for `id`. */
function renamedItems<Item extends { id?: string }>(before: Item[] = [], after: Item[] = [], shape: Shape): NewIds {
  const newIds = new Map<string, string>();
  if (before === after) return newIds;
  const onlyIn = (these: readonly Item[], others: readonly Item[]) => {
    const ids = new Set(others.map(({ id }) => id));
    return these.filter(({ id }) => !ids.has(id)).sort((one, other) => byCodePoint(one.id ?? "", other.id ?? ""));
  };
  const substance = (item: Item) => normalForm(omit(item, "id"), shape);
  const added = groupBy(onlyIn(after, before).reverse(), substance);
  for (const item of onlyIn(before, after)) {
    const partner = added.get(substance(item))?.pop();
    if (item.id !== undefined && partner?.id !== undefined) newIds.set(item.id, partner.id);
  }
  return newIds;
}

/** The earlier bundle under the result's names, so that a rename changes nothing and hides nothing. */
export function alignedWith(after: BundleModel, before: BundleModel, newIds: NewIds): BundleModel {
  const withNodes = newIds.size > 0 ? withNodesRenamed(before, newIds, after) : before.spec;
  const spec = withConnectorsRenamed(withTriggersRenamed(withNodes, after.spec), after.spec);
  // Made from the result, it shares each node that is now equal, so the rules can skip it.
  return spec === before.spec ? before : after.revised(spec);
}

function withNodesRenamed({ spec, workflow, entry, nodes }: BundleModel, newIds: NewIds, after: BundleModel): Bundle {
  // In an invalid bundle, a new id may be one that was named and missing. Swapping the two leaves it missing.
  const swaps = new Map([...newIds].flatMap(([id, newId]) => [[id, newId] as const, [newId, id] as const]));
  const swap = (id: string) => swaps.get(id) ?? id;
  const aimed = <Item extends { node_id?: string | null }>(item: Item) =>
    item.node_id == null ? item : { ...item, node_id: swap(item.node_id) };
  const entriesFor = (listed: string) => {
    const newId = newIds.get(listed);
    if (newId === undefined) return [listed];
    return after.namesTool(listed) ? [listed, newId] : [newId];
  };
  const renamed = ({ id, spec: node }: NodeModel) =>
    [swap(id), newIds.has(id) && node.id != null ? { ...node, id: swap(id) } : node] as const;
  const capsules = Object.entries(spec.prompt_capsules ?? {}).map(([key, capsule]) => [key, aimed(capsule)]);
  return {
    ...spec,
    workflow: {
      ...workflow,
      entry: swap(entry),
      nodes: Object.fromEntries(nodes.map(renamed)),
      edges: workflow.edges?.map((edge) => ({ ...edge, from: swap(edge.from ?? ""), to: swap(edge.to ?? "") })),
    },
    triggers: spec.triggers?.map(aimed),
    prompt_capsules: Object.fromEntries(capsules),
    policy: { ...spec.policy, approval_required: spec.policy?.approval_required?.flatMap(entriesFor) },
    metadata: withOpaqueRenamed(spec, newIds, after.spec),
  };
}

/** What an importer keeps for a node moves with it, unless the result left it under the earlier id. */
function withOpaqueRenamed(before: Bundle, newIds: NewIds, after: Bundle): Bundle["metadata"] {
  const { opaque } = runtimeSettings(before);
  const kept = runtimeSettings(after).opaque.nodes;
  if (!isObject(opaque.nodes)) return before.metadata;
  const keyOf = (id: string) => (isObject(kept) && Object.hasOwn(kept, id) ? id : (newIds.get(id) ?? id));
  const nodes = Object.fromEntries(Object.entries(opaque.nodes).map(([id, settings]) => [keyOf(id), settings]));
  const patchgate = { ...(before.metadata?.patchgate as JsonObject), opaque: { ...opaque, nodes } };
  return { ...before.metadata, patchgate };
}

const withNewId =
  (newIds: NewIds) =>
  <Item extends { id?: string }>(item: Item) =>
    item.id !== undefined && newIds.has(item.id) ? { ...item, id: newIds.get(item.id) } : item;

function withTriggersRenamed(before: Bundle, after: Bundle): Bundle {
  const newIds = renamedItems(before.triggers, after.triggers, SHAPES.trigger);
  if (newIds.size === 0) return before;
  const capsules = Object.entries(before.prompt_capsules ?? {}).map(([key, capsule]) => {
    const trigger_id = newIds.get(capsule.trigger_id ?? "");
    return [key, trigger_id === undefined ? capsule : { ...capsule, trigger_id }];
  });
  const triggers = before.triggers?.map(withNewId(newIds));
  return { ...before, triggers, prompt_capsules: Object.fromEntries(capsules) };
}

function withConnectorsRenamed(before: Bundle, after: Bundle): Bundle {
  const newIds = renamedItems(before.connectors, after.connectors, SHAPES.connector);
  return newIds.size === 0 ? before : { ...before, connectors: before.connectors?.map(withNewId(newIds)) };
}
