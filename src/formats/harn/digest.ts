// Harn's hash of a workflow's graph. It is taken over JSON as Rust's serde writes it, with every default spelt out.

import { byAllFields, fullEdge } from "../../graph/graph.js";
import { remember, sortTexts } from "../../util/collections.js";
import { writeCanonical } from "../../util/json/print.js";
import { isIntegerText, numberText } from "../../util/json/spelling.js";
import { Writer, type WriteValue } from "../../util/json/writer.js";
import { isContainer, isObject, type JsonObject, shallowCopy } from "../../util/values.js";
import type { BundleModel } from "./model/bundle.js";
import { canonicalNode } from "./model/node.js";
import { SHAPES, type Shape, type Type } from "./model/shapes.js";

// Each time Harn added a field, the digest of every graph changed.
const USUAL_LAYOUT = 5;
const OTHER_LAYOUTS = [6, 4, 3, 2, 1];

/** The digest in the usual layout, unless the bundle pins one of another layout that still holds. */
export function graphDigest(model: BundleModel): string {
  const pin = model.spec.receipts?.graph_digest;
  const usual = digestIn(USUAL_LAYOUT, model);
  if (pin == null || pin === usual) return usual;
  return OTHER_LAYOUTS.some((layout) => digestIn(layout, model) === pin) ? pin : usual;
}

const writers = new Map<number, WriteValue>();

function digestIn(layout: number, { workflow, nodes, edges, entry }: BundleModel): string {
  const write = remember(writers, layout, () => shapeWriter(SHAPES.workflow, layout));
  // With no prototype, it starts as the hash table that thousands of keys would make of it.
  const specs: JsonObject = Object.create(null);
  for (const { id, spec } of nodes) specs[id] = canonicalNode(id, spec);
  const normalized = Object.assign(shallowCopy(workflow), {
    _type: workflow._type || "workflow_graph",
    version: workflow.version || 1,
    entry,
    nodes: specs,
    edges: edges.map(fullEdge).sort(byAllFields),
    audit_log: [],
  });
  return Writer.hash((out) => write(out, normalized));
}

function writerOf(type: Type, layout: number): WriteValue {
  if (type.is === "shape") return shapeWriter(type, layout);
  if (type.is === "float") return (out, value) => out.ascii(value === null ? "null" : floatText(value as number));
  if (!("of" in type)) return type.is === "json" ? writeSerde : writeCanonical;
  const write = writerOf(type.of, layout);
  return (out, value) => (isContainer(value) ? out.container(value, write, sortTexts) : out.ascii("null"));
}

/** Writes every field of a shape in order, with the defaults of those that are left out. */
function shapeWriter(shape: Shape, layout: number): WriteValue {
  const fields = [...shape.fields.values()]
    .filter((field) => field.layout <= layout)
    .map(({ name, type, fallback }) => ({ name, fallback, write: writerOf(type, layout), start: 0, end: 0 }));
  // Nine tenths of a digest are defaults. So the shape is written once with all of them, and only what is set is put in.
  const defaults = Writer.bytes((out) => {
    for (const [index, field] of fields.entries()) {
      out.ascii(`${index > 0 ? "," : "{"}"${field.name}":`);
      field.start = out.position;
      field.write(out, field.fallback);
      field.end = out.position;
    }
    out.ascii("}");
  });
  const places = new Map(fields.map(({ name }, index) => [name, index]));
  return (out, value) => {
    if (!isObject(value)) return out.ascii("null");
    const given = new Array<unknown>(fields.length);
    for (const name in value) {
      const index = places.get(name);
      if (index !== undefined) given[index] = value[name];
    }
    let copied = 0;
    for (let index = 0; index < fields.length; index++) {
      const field = given[index] !== undefined && fields[index];
      if (!field) continue;
      out.bytes(defaults, copied, field.start);
      field.write(out, given[index], value, field.name);
      copied = field.end;
    }
    out.bytes(defaults, copied);
  };
}

/** Shortest digits, `.0` when whole, and exponent form outside 1e-5 to 1e16. */
export function floatText(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e16 || (size > 0 && size < 1e-5)) return value.toExponential();
  if (Object.is(value, -0)) return "-0.0";
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

function isInteger64(written: string): boolean {
  if (!isIntegerText(written) || written === "-0") return false;
  return written.length < 19 || (written.length < 22 && BigInt(written) >= -(2n ** 63n) && BigInt(written) < 2n ** 64n);
}

/** Free JSON: keys in sort order, and a number that was spelt as a float stays one. */
const writeSerde: WriteValue = (out, value, container, key = "") => {
  if (isContainer(value)) return out.container(value, writeSerde, sortTexts);
  if (typeof value !== "number") return writeCanonical(out, value);
  const written = numberText(container, key, value);
  out.ascii(isInteger64(written) ? written : floatText(value));
};

/** salvor hashes its definitions in the same way. */
export const serdeHash = (value: unknown): string => Writer.hash((out) => writeSerde(out, value));
