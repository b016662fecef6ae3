import type { BundleModel } from "../../model/bundle.js";
import type { NodeModel } from "../../model/node.js";
import { runtimeSettings } from "../../model/runtime-settings.js";
import type { Bundle } from "../../schema/bundle.js";
import { SHAPES } from "../../schema/shapes.js";
import { isObject, type JsonObject } from "../../support/values.js";
import { type NewIds, renamedItems } from "./renames.js";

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
  return {
    ...before,
    triggers: before.triggers?.map(withNewId(newIds)),
    prompt_capsules: Object.fromEntries(capsules),
  };
}

function withConnectorsRenamed(before: Bundle, after: Bundle): Bundle {
  const newIds = renamedItems(before.connectors, after.connectors, SHAPES.connector);
  return newIds.size === 0 ? before : { ...before, connectors: before.connectors?.map(withNewId(newIds)) };
}
