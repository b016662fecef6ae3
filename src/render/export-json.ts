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
/** No part is so large that holding it matters. */
const LONGEST_RUN = 100;

const sample = new EditableFields();
const own = sample.ofNode(HOLE);
const inOrder = sample.all().filter((field) => own.includes(field));
const first = own.indexOf(inOrder[0] as EditableField);
const last = own.indexOf(inOrder.at(-1) as EditableField);

const members = (fields: EditableField[]) => (fields.length > 0 ? escaped(JSON.stringify(fields)).slice(1, -1) : "");
const OWN = members(own).split(HOLE);
const IN_ORDER = members(inOrder).split(HOLE);

type Ordinary = ExportNode & { workflow_node_id: string };

/** Its first fields are a workflow node's own, and its id can stand in a template as it is. */
const isOrdinary = (node: ExportNode): node is Ordinary =>
  node.trigger_id === null && NEEDS_NO_ESCAPE.test(node.workflow_node_id ?? "");

function fieldsOf(node: ExportNode): string {
  const fields = node.editable_fields;
  if (!isOrdinary(node)) return members(fields);
  const ofCapsule = fields.length > own.length ? `,${members(fields.slice(own.length))}` : "";
  return OWN.join(node.workflow_node_id) + ofCapsule;
}

/** The list of all fields, in runs: an ordinary node's, or those between two such. */
function* runsOf({ nodes, editable_fields: all }: GraphExport): Iterable<string> {
  const byFirstField = new Map(nodes.filter(isOrdinary).map((node) => [node.editable_fields[first], node]));
  let start = 0;
  for (let index = 0; index < all.length; index++) {
    const node = byFirstField.get(all[index]);
    const isWholeNode = node && all[index + own.length - 1] === node.editable_fields[last];
    if (start < index && (isWholeNode || index - start === LONGEST_RUN)) {
      yield members(all.slice(start, index));
      start = index;
    }
    if (!isWholeNode) continue;
    yield IN_ORDER.join(node.workflow_node_id);
    index += own.length - 1;
    start = index + 1;
  }
  if (start < all.length) yield members(all.slice(start));
}

/** An export as JSON, a part at a time. It holds no number from the input, so it has no spellings to keep. */
export function* exportJsonParts(graph: GraphExport): Iterable<string> {
  const nodes = graph.nodes.map((node) => ({ ...node, editable_fields: STAND_IN }));
  const between = escaped(JSON.stringify({ ...graph, nodes, editable_fields: STAND_IN })).split(LABEL + STAND_IN);
  for (const [index, node] of graph.nodes.entries()) yield `${between[index]}${LABEL}[${fieldsOf(node)}]`;
  let opening = `${between.at(-2)}${LABEL}[`;
  for (const run of runsOf(graph)) {
    yield opening + run;
    opening = ",";
  }
  yield `]${between.at(-1)}`;
}
