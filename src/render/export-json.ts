import { EditableFields } from "../bundle/editable-fields.js";
import type { EditableField, ExportNode, GraphExport } from "../schema/bundle-reports.js";
import { escaped } from "./escape.js";

// Four fifths of a full report are the editable fields of ordinary nodes, which differ only in the node's id.
// Filling that id into a template gives the same text as JSON.stringify in a quarter of the time.

const HOLE = "?";
const NEEDS_NO_ESCAPE = /^[\w .:-]+$/;
/** Stands for a list of fields. It cannot occur inside a string, whose quotes are escaped. */
const LABEL = '"editable_fields":';
const STAND_IN = 0;

const sample = new EditableFields();
const own = sample.ofNode(HOLE);
const inOrder = sample.all().filter((field) => own.includes(field));
const first = own.indexOf(inOrder[0] as EditableField);
const last = own.indexOf(inOrder.at(-1) as EditableField);

const members = (fields: EditableField[]) => escaped(JSON.stringify(fields)).slice(1, -1);
const OWN = members(own).split(HOLE);
const IN_ORDER = members(inOrder).split(HOLE);

type Ordinary = ExportNode & { workflow_node_id: string };

const isOrdinary = (node: ExportNode): node is Ordinary =>
  node.editable_fields.length === own.length &&
  node.trigger_id === null &&
  NEEDS_NO_ESCAPE.test(node.workflow_node_id ?? "");

/** An export as JSON, a part at a time. It holds no number from the input, so it has no spellings to keep. */
export function* exportJsonParts(graph: GraphExport): Iterable<string> {
  const nodes = graph.nodes.map((node) => ({ ...node, editable_fields: STAND_IN }));
  const between = escaped(JSON.stringify({ ...graph, nodes, editable_fields: STAND_IN })).split(LABEL + STAND_IN);
  const ordinary = new Map<EditableField | undefined, Ordinary>();
  for (const [index, node] of graph.nodes.entries()) {
    if (isOrdinary(node)) ordinary.set(node.editable_fields[first], node);
    yield `${between[index]}${LABEL}[${isOrdinary(node) ? OWN.join(node.workflow_node_id) : members(node.editable_fields)}]`;
  }
  yield `${between.at(-2)}${LABEL}[`;
  const all = graph.editable_fields;
  for (let index = 0; index < all.length; ) {
    const node = ordinary.get(all[index]);
    const isWholeNode = node && all[index + own.length - 1] === node.editable_fields[last];
    if (index > 0) yield ",";
    yield isWholeNode ? IN_ORDER.join(node.workflow_node_id) : members(all.slice(index, index + 1));
    index += isWholeNode ? own.length : 1;
  }
  yield `]${between.at(-1)}`;
}
