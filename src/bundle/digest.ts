import { Writer, type WriteValue } from "../json/writer.js";
import type { BundleModel } from "../model/bundle.js";
import { byAllFields, fullEdge } from "../model/graph.js";
import { canonicalNode, type NodeModel } from "../model/node.js";
import { SHAPES } from "../schema/shapes.js";
import { remember } from "../support/collections.js";
import { omit } from "../support/values.js";
import { shapeWriter } from "./shape-writer.js";

// Each time Harn added a field, the digest of every graph changed.
const USUAL_LAYOUT = 5;
const OTHER_LAYOUTS = [6, 4, 3, 2, 1];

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

/** The digest in the usual layout, unless the bundle pins one of another layout that still holds. */
export function graphDigest(model: BundleModel): string {
  const pin = model.spec.receipts?.graph_digest;
  const usual = digestIn(USUAL_LAYOUT, model);
  if (pin == null || pin === usual) return usual;
  return OTHER_LAYOUTS.some((layout) => digestIn(layout, model) === pin) ? pin : usual;
}
