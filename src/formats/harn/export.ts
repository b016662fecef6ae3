// The bundle as Harn exports it for editors: nodes, edges, editable fields and a Mermaid diagram.

import { byAllFields, fullEdge } from "../../graph/graph.js";
import type { Connector, Trigger } from "../../schema/bundle.js";
import { CATCHUP_MODES, TRIGGER_KINDS } from "../../schema/orders.js";
import type {
  EditableField,
  ExportNode,
  FullEdge,
  GraphExport,
  Preview,
  ValidationReport,
} from "../../schema/reports.js";
import { byCodePoint, groupBy, sortedUnique } from "../../util/collections.js";
import { COST, spend } from "../../util/limits.js";
import { type JsonObject, pointerStep } from "../../util/values.js";
import { diagnosticsInGraph, mermaidOf } from "../graph-export.js";
import type { BundleModel } from "./model/bundle.js";
import type { NodeModel } from "./model/node.js";
import { SHAPES, withDefaults } from "./model/shapes.js";
import { validate } from "./validate/bundle.js";

interface Editable {
  name: string;
  label: string;

  type: string;
  required: boolean;
  values: readonly string[];
}

/** `prompt!` is required, and `events:list` is not a string. */
function editables(specs: string[], values: readonly string[] = []): Editable[] {
  return specs.map((spec) => {
    const [name = "", type = "string"] = spec.replace("!", "").split(":");
    const label = name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
    const required = spec.endsWith("!");

    return { name, label, type, required, values: type === "enum" ? values : [] };
  });
}

function triggerWith(...more: string[]): Editable[] {
  const settings = ["events:list", "schedule", "delay", "webhook_path", "mcp_tool", "resume_key", "metadata:object"];
  return editables(["kind:enum!", "node_id", ...settings, ...more], TRIGGER_KINDS);
}

const POLICIES = ["model_policy:object", "capability_policy:object", "approval_policy:object", "retry_policy:object"];
const NODE = editables(["task_label", "prompt", "system", "tools:any", ...POLICIES]);
const CAPSULE = editables(["prompt!", "system", "context:object", "trigger_id"]);
const TRIGGER = triggerWith();
const PROVIDED_TRIGGER = triggerWith("provider");
const GITHUB_TRIGGER = triggerWith("provider!");
const CONNECTOR = editables(["id!", "provider_id!", "scopes:list", "setup_required:bool", "status_required:bool"]);
const RETRY_FIELDS = editables(["max_attempts:integer!", "backoff!"]);
const CATCHUP_FIELDS = editables(["mode:enum!", "max_events:integer"], CATCHUP_MODES);

/** Makes the editable fields of one export, and then lists them all. */
class EditableFields {
  readonly #all: EditableField[] = [];
  // These two are listed even where the export has no node for them.
  readonly retry = this.#make(RETRY_FIELDS, "policy.retry.", "/policy/retry");
  readonly catchup = this.#make(CATCHUP_FIELDS, "policy.catchup.", "/policy/catchup");

  #make(editables: Editable[], prefix: string, pointer: string): EditableField[] {
    spend(editables.length * (COST.editableField + prefix.length + pointer.length));
    const fields = editables.map(({ name, label, type, required, values }) => ({
      id: prefix + name,
      label,
      json_pointer: `${pointer}/${name}`,
      value_type: type,
      required,
      enum_values: [...values],
    }));
    this.#all.push(...fields);
    return fields;
  }

  ofNode(id: string): EditableField[] {
    return this.#make(NODE, `workflow.${id}.`, `/workflow/nodes${pointerStep(id)}`);
  }

  ofCapsule(id: string): EditableField[] {
    return this.#make(CAPSULE, `prompt_capsule.${id}.`, `/prompt_capsules${pointerStep(id)}`);
  }

  ofConnector(id: string, index: number): EditableField[] {
    return this.#make(CONNECTOR, `connector.${id}.`, `/connectors/${index}`);
  }

  ofTrigger({ id = "", kind, provider }: Trigger, index: number): EditableField[] {
    const editables = kind === "github" ? GITHUB_TRIGGER : provider == null ? TRIGGER : PROVIDED_TRIGGER;
    return this.#make(editables, `trigger.${id}.`, `/triggers/${index}`);
  }

  /** Sorted by id. */
  all(): EditableField[] {
    return this.#all.sort((left, right) => byCodePoint(left.id, right.id));
  }
}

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
  node_type: string,
  label: string,
  metadata: JsonObject,
  fields: EditableField[] = [],
): ExportNode {
  const owners = { workflow_node_id: null, trigger_id: null, connector_id: null };
  return { id, node_type, label, ...owners, editable_fields: fields, metadata };
}

function workflowNode(node: NodeModel, capsule: string | undefined, editable: EditableFields): ExportNode {
  const { id, kind, type, spec } = node;
  const metadata = { kind, prompt_capsule: capsule ?? null, task_label: spec.task_label ?? null };
  const fields = editable.ofNode(id);
  if (capsule !== undefined) fields.push(...editable.ofCapsule(capsule));
  const exported = exportNode(`node/${id}`, type, node.label, metadata, fields);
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
    nodes,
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
