// The bundle as Harn exports it for editors: nodes, edges, editable fields and a Mermaid diagram.

import { byAllFields, fullEdge } from "../../graph/graph.js";
import type { Connector, Trigger } from "../../schema/bundle.js";
import type {
  EditableField,
  ExportNode,
  FullEdge,
  GraphExport,
  Preview,
  ValidationReport,
} from "../../schema/reports.js";
import { groupBy, sortedUnique } from "../../util/collections.js";
import { spend } from "../../util/limits.js";
import type { JsonObject } from "../../util/values.js";
import { diagnosticsInGraph, mermaidOf } from "../graph-export.js";
import { byId, EditableFields } from "./editable-fields.js";
import type { BundleModel } from "./model/bundle.js";
import type { NodeModel } from "./model/node.js";
import { SHAPES, withDefaults } from "./model/shapes.js";
import { validate } from "./validate/bundle.js";

const CATCHUP = "policy/catchup";
const DLQ = "policy/dlq";
const COMPLETED = "terminal/completed";
const FAILED = "terminal/failed";

function edge(from: string, to: string, label: string | null, branch: string | null = null): FullEdge {
  // Every trigger repeats the entry's id, here and in the diagram.
  spend(2 * (from.length + to.length + (label?.length ?? 0)));
  return { from, to, label, branch };
}

function exportNode(
  id: string,
  node_type: string,
  label: string,
  metadata: JsonObject,
  fields: EditableField[] = [],
): ExportNode {
  return {
    id,
    node_type,
    label,
    workflow_node_id: null,
    trigger_id: null,
    connector_id: null,
    editable_fields: fields,
    metadata,
  };
}

function workflowNode(node: NodeModel, capsule: string | undefined, editable: EditableFields): ExportNode {
  const { id, kind, type, spec } = node;
  const metadata = { kind, prompt_capsule: capsule ?? null, task_label: spec.task_label ?? null };
  const exported = exportNode(`node/${id}`, type, node.label, metadata, editable.ofNode(id, capsule));
  exported.workflow_node_id = id;
  return exported;
}

function triggerLabel({ id = "", kind = "", events = [], schedule, delay }: Trigger): string {
  if (events.length > 0) return `${kind}: ${events.join(", ")}`;
  if (schedule != null) return `cron: ${schedule}`;
  return delay == null ? id : `delay: ${delay}`;
}

function triggerNode(trigger: Trigger, index: number, editable: EditableFields): ExportNode {
  const { id = "", kind = "", provider = null, events = [], node_id = null } = trigger;
  const fields = editable.ofTrigger(trigger, index);
  const node = exportNode(`trigger/${id}`, "trigger", triggerLabel(trigger), { events, kind, provider }, fields);
  return { ...node, workflow_node_id: node_id, trigger_id: id };
}

function connectorNode(connector: Connector, index: number, editable: EditableFields): ExportNode {
  const { id = "", provider_id = "", scopes = [] } = connector;
  const label = provider_id && provider_id !== id ? `${id} (${provider_id})` : id;
  const fields = editable.ofConnector(id, index);
  return {
    ...exportNode(`connector/${id}`, "connector_call", label, { provider_id, scopes }, fields),
    connector_id: id,
  };
}

function runPolicy({ spec }: BundleModel) {
  const mode = spec.policy?.catchup?.mode ?? "latest";
  const max_attempts = spec.policy?.retry?.max_attempts ?? 1;
  return { mode, max_attempts, catchesUp: mode !== "none", retries: max_attempts > 1 };
}

function nodesOf(model: BundleModel, editable: EditableFields): ExportNode[] {
  const { triggers = [], connectors = [] } = model.spec;
  const { mode, max_attempts, catchesUp, retries } = runPolicy(model);
  return [
    ...connectors.map((connector, index) => connectorNode(connector, index, editable)),
    ...model.nodes.map((node) => workflowNode(node, model.capsuleOf(node.id)?.key, editable)),
    ...(catchesUp ? [exportNode(CATCHUP, "catchup", "Catch up", { mode }, editable.catchup)] : []),
    ...(retries ? [exportNode(DLQ, "dlq", "Dead letter queue", { max_attempts }, editable.retry)] : []),
    exportNode(COMPLETED, "terminal", "Completed", { status: "completed" }),
    exportNode(FAILED, "terminal", "Failed", { status: "failed" }),
    ...triggers.map((trigger, index) => triggerNode(trigger, index, editable)),
  ].sort(byId);
}

function edgesOf(model: BundleModel): FullEdge[] {
  const { triggers = [], connectors = [] } = model.spec;
  const { mode, catchesUp, retries } = runPolicy(model);
  const edges = model.edges.map(({ from = "", to = "", label = null, branch }) =>
    edge(`node/${from}`, `node/${to}`, label, branch),
  );
  const binders = new Map(
    connectors.toReversed().flatMap(({ id = "", provider_id = "" }) => [[id, id] as const, [provider_id, id] as const]),
  );
  for (const { id = "", provider, node_id } of triggers) {
    const trigger = `trigger/${id}`;
    const target = `node/${node_id ?? model.entry}`;
    const connector = provider == null ? undefined : binders.get(provider);
    if (connector !== undefined) edges.push(edge(`connector/${connector}`, trigger, "binds"));
    if (catchesUp) edges.push(edge(trigger, CATCHUP, mode, "catchup"));
    edges.push(edge(catchesUp ? CATCHUP : trigger, target, "dispatch"));
  }
  const sources = new Set(model.edges.map(({ from = "" }) => from));
  for (const { id } of model.nodes) {
    if (!sources.has(id)) edges.push(edge(`node/${id}`, COMPLETED, "completed", "completed"));
    if (retries) edges.push(edge(`node/${id}`, DLQ, "retry exhausted", "failed"));
  }
  if (retries) edges.push(edge(DLQ, FAILED, "failed", "failed"));
  return edges.sort(byAllFields);
}

/** The graph as Harn exports it for editors: the workflow with its triggers, connectors and run policy. */
export function exportGraph(model: BundleModel, validation: ValidationReport): GraphExport {
  const editable = new EditableFields();
  const nodes = nodesOf(model, editable);
  const edges = edgesOf(model);
  return {
    schema_version: model.spec.schema_version,
    graph_id: validation.workflow_id,
    graph_digest: validation.graph_digest,
    nodes: editable.printable(nodes),
    edges,
    diagnostics: diagnosticsInGraph([...validation.errors, ...validation.warnings]),
    editable_fields: editable.all(),
    mermaid: mermaidOf(nodes, edges),
  };
}

export function preview(model: BundleModel): Preview {
  const { schema_version, version = "", triggers = [], connectors = [], environment } = model.spec;
  const validation = validate(model).report();
  const graph = exportGraph(model, validation);
  const triggersByNode = groupBy(triggers, ({ node_id }) => node_id);
  const edges = model.edges.map(fullEdge).sort(byAllFields);
  const edgesByNode = groupBy(edges, ({ from }) => from);
  return {
    schema_version,
    bundle_id: validation.bundle_id,
    bundle_version: version,
    workflow_id: validation.workflow_id,
    workflow_version: model.workflow.version || 1,
    graph_digest: validation.graph_digest,
    validation,
    graph,
    mermaid: graph.mermaid,
    triggers: triggers.map((trigger) => withDefaults(trigger, SHAPES.trigger)),
    connectors: connectors.map((connector) => withDefaults(connector, SHAPES.connector)),
    environment: withDefaults(environment, SHAPES.environment),
    nodes: model.nodes.map(({ id, kind, spec }) => ({
      id,
      kind,
      label: spec.task_label ?? null,
      prompt_capsule: model.capsuleOf(id)?.key ?? null,
      trigger_ids: (triggersByNode.get(id) ?? []).map((trigger) => trigger.id ?? ""),
      outgoing: sortedUnique((edgesByNode.get(id) ?? []).map(({ to }) => to)),
    })),
    edges,
  };
}
