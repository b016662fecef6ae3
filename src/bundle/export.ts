import type { BundleModel } from "../model/bundle.js";
import { byAllFields } from "../model/graph.js";
import type { NodeModel } from "../model/node.js";
import type { Connector, Trigger } from "../schema/bundle.js";
import type { EditableField, ExportNode, FullEdge, GraphExport, ValidationReport } from "../schema/bundle-reports.js";
import { spend } from "../support/budget.js";
import { byCodePoint } from "../support/order.js";
import { EditableFields } from "./editable-fields.js";
import { mermaidOf } from "./mermaid.js";

const CATCHUP = "policy/catchup";
const DLQ = "policy/dlq";
const COMPLETED = "terminal/completed";
const FAILED = "terminal/failed";

const byId = (left: { id: string }, right: { id: string }) => byCodePoint(left.id, right.id);

function edge(from: string, to: string, label: string | null, branch: string | null = null): FullEdge {
  // Every trigger repeats the entry's id, here and in the diagram.
  spend(2 * (from.length + to.length + (label?.length ?? 0)));
  return { from, to, label, branch };
}

function exportNode(
  id: string,
  type: string,
  label: string,
  metadata: ExportNode["metadata"],
  fields: EditableField[] = [],
): ExportNode {
  return {
    id,
    node_type: type,
    label,
    workflow_node_id: null,
    trigger_id: null,
    connector_id: null,
    editable_fields: fields,
    metadata,
  };
}

export const labelOf = ({ id, spec }: NodeModel): string => (spec.task_label ?? spec.prompt)?.trim() || id;

function workflowNode(node: NodeModel, capsule: string | undefined, editable: EditableFields): ExportNode {
  const { id, kind, type, spec } = node;
  const metadata = { kind, prompt_capsule: capsule ?? null, task_label: spec.task_label ?? null };
  const fields = editable.ofNode(id);
  if (capsule !== undefined) fields.push(...editable.ofCapsule(capsule));
  const exported = exportNode(`node/${id}`, type, labelOf(node), metadata, fields);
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
  const node = exportNode(
    `trigger/${id}`,
    "trigger",
    triggerLabel(trigger),
    { events, kind, provider },
    editable.ofTrigger(trigger, index),
  );
  return { ...node, workflow_node_id: node_id, trigger_id: id };
}

function connectorNode(
  { id = "", provider_id = "", scopes = [] }: Connector,
  index: number,
  editable: EditableFields,
): ExportNode {
  const label = provider_id && provider_id !== id ? `${id} (${provider_id})` : id;
  const node = exportNode(
    `connector/${id}`,
    "connector_call",
    label,
    { provider_id, scopes },
    editable.ofConnector(id, index),
  );
  return { ...node, connector_id: id };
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
    nodes,
    edges,
    diagnostics: [...validation.errors, ...validation.warnings].map((diagnostic) => ({
      ...diagnostic,
      graph_node_id: diagnostic.node_id === null ? null : `node/${diagnostic.node_id}`,
    })),
    editable_fields: editable.all(),
    mermaid: mermaidOf(nodes, edges),
  };
}
