import { Writer, type WriteValue } from "../json/writer.js";
import type { BundleModel } from "../model/bundle.js";
import { byAllFields, fullEdge } from "../model/graph.js";
import { canonicalNode, type NodeModel } from "../model/node.js";
import { SHAPES } from "../schema/shapes.js";
import { remember } from "../support/collections.js";
import { omit } from "../support/values.js";
import { shapeWriter } from "./shape-writer.js";

/** Newest first. Each time Harn added a field, the digest of every graph changed. */
const LAYOUTS = [5, 4, 3, 2, 1] as const;

function workflowWriter(layout: number): WriteValue {
  const writeNode = shapeWriter(SHAPES.node, layout);
  const nodes: WriteValue = (out, models) => {
    out.ascii("{");
    for (const [index, { id, spec }] of (models as NodeModel[]).entries()) {
      if (index > 0) out.ascii(",");
      out.quoted(id);
      out.ascii(":");
      writeNode(out, canonicalNode(id, spec), undefined, id);
    }
    out.ascii("}");
  };
  return shapeWriter(SHAPES.workflow, layout, { nodes });
}

const writers = new Map<number, WriteValue>();

function digestIn(layout: number, { workflow, nodes, edges, entry }: BundleModel): string {
  const write = remember(writers, layout, () => workflowWriter(layout));
  const normalized = {
    _type: workflow._type || "workflow_graph",
    version: workflow.version || 1,
    entry,
    nodes,
    edges: edges.map(fullEdge).sort(byAllFields),
    audit_log: [],
    ...omit(workflow, "_type", "version", "entry", "nodes", "edges", "audit_log"),
  };
  return Writer.hash((out) => write(out, normalized, undefined, ""));
}

/** The digest in the newest layout, unless the bundle pins one of an older layout that still holds. */
export function graphDigest(model: BundleModel): string {
  const pin = model.spec.receipts?.graph_digest;
  const newest = digestIn(LAYOUTS[0], model);
  if (pin == null || pin === newest) return newest;
  return LAYOUTS.slice(1).some((layout) => digestIn(layout, model) === pin) ? pin : newest;
}
