import type { BundleModel } from "../model/bundle.js";
import { withDefaults } from "../model/defaults.js";
import { byAllFields, fullEdge } from "../model/graph.js";
import type { Preview } from "../schema/bundle-reports.js";
import { SHAPES } from "../schema/shapes.js";
import { groupBy } from "../support/collections.js";
import { sorted } from "../support/order.js";
import { exportGraph } from "./export.js";
import { validate } from "./validate.js";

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
      outgoing: sorted((edgesByNode.get(id) ?? []).map(({ to }) => to)),
    })),
    edges,
  };
}
