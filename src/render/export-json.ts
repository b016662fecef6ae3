import { EditableFields } from "../bundle/editable-fields.js";
import type { EditableField, ExportNode, GraphExport } from "../schema/bundle-reports.js";

// Four fifths of a full report are the editable fields of ordinary nodes, which differ only in the node's id.
// Filling that id into a template gives the same text as JSON.stringify in a quarter of the time.

const HOLE = "?";
const NEEDS_NO_ESCAPE = /^[\w .:-]+$/;
/** Stands for a list of fields. It cannot occur inside a string, whose quotes are escaped. */
const [LABEL, STAND_IN] = ['"editable_fields":', 0];

const sample = new EditableFields();
const own = sample.ofNode(HOLE);
const inOrder = sample.all().filter((field) => own.includes(field));
const [first, last] = [inOrder[0], inOrder.at(-1)].map((field) => own.indexOf(field as EditableField)) as [
  number,
  number,
];

const members = (fields: EditableField[]) => JSON.stringify(fields).slice(1, -1);
const [OWN, IN_ORDER] = [members(own).split(HOLE), members(inOrder).split(HOLE)];

type Ordinary = ExportNode & { workflow_node_id: string };

const isOrdinary = (node: ExportNode): node is Ordinary =>
  node.editable_fields.length === own.length &&
  node.trigger_id === null &&
  NEEDS_NO_ESCAPE.test(node.workflow_node_id ?? "");

/** The text of `JSON.stringify(graph)`, in parts for the caller to join once. */
export function exportJsonParts(graph: GraphExport): string[] {
  const ordinary = new Map<EditableField | undefined, Ordinary>();
  const nodes = graph.nodes.map((node) => {
    if (!isOrdinary(node)) return node;
    ordinary.set(node.editable_fields[first], node);
    return { ...node, editable_fields: STAND_IN };
  });
  const between = JSON.stringify({ ...graph, nodes, editable_fields: STAND_IN }).split(LABEL + STAND_IN);
  const parts: string[] = [];
  let next = 0;
  for (const { workflow_node_id } of ordinary.values()) {
    parts.push(between[next++] as string, `${LABEL}[`, OWN.join(workflow_node_id), "]");
  }
  parts.push(between[next++] as string, `${LABEL}[`);
  for (let index = 0; index < graph.editable_fields.length; ) {
    const field = graph.editable_fields[index];
    const node = ordinary.get(field);
    const isWholeNode = node && graph.editable_fields[index + own.length - 1] === node.editable_fields[last];
    parts.push(index > 0 ? "," : "", isWholeNode ? IN_ORDER.join(node.workflow_node_id) : JSON.stringify(field));
    index += isWholeNode ? own.length : 1;
  }
  parts.push("]", between[next] as string);
  return parts;
}
