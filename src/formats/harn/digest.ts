// Harn's hash of a workflow's graph. It is taken over JSON as Rust's serde writes it, with every default spelt out.

import { byAllFields, fullEdge } from "../../graph/graph.js";
import { remember, sortTexts } from "../../util/collections.js";
import { Writer, type WriteValue, writeCanonical } from "../../util/json/canonical.js";
import { isIntegerText, numberText } from "../../util/json/spelling.js";
import { isContainer, type JsonObject, omit } from "../../util/values.js";
import type { BundleModel } from "./model/bundle.js";
import { canonicalNode, type NodeModel } from "./model/node.js";
import { SHAPES, type Shape, type Type } from "./model/shapes.js";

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

function writerOf(type: Type, layout: number): WriteValue {
  if (type.is === "shape") return shapeWriter(type, layout);
  if (!("of" in type)) {
    if (type.is === "float") return (out, value) => out.ascii(value === null ? "null" : floatText(value as number));
    return type.is === "json" ? writeSerde : writeCanonical;
  }
  const write = writerOf(type.of, layout);
  if (type.is === "list") return (out, list) => (Array.isArray(list) ? out.list(list, write) : out.ascii("null"));
  return (out, map) => out.object(map as object, sortTexts(Object.keys(map as object)), write);
}

/** Writes every field of a shape in order, with the defaults of those that are left out. */
function shapeWriter(shape: Shape, layout: number, special: Record<string, WriteValue> = {}): WriteValue {
  const fields = [...shape.fields.values()]
    .filter((field) => field.layout <= layout)
    .map(({ name, type, fallback }, index) => {
      const label = `${index > 0 ? "," : "{"}"${name}":`;
      const write = writerOf(type, layout);
      // Nine tenths of a digest are defaults, so each is encoded once.
      const absent = Buffer.from(label + Writer.text((out) => write(out, fallback, undefined, name)));
      return { name, label, absent, write: special[name] ?? write };
    });
  return (out, value) => {
    if (value === null) return out.ascii("null");
    const object = value as JsonObject;
    for (const { name, label, absent, write } of fields) {
      if (object[name] === undefined) out.bytes(absent);
      else {
        out.ascii(label);
        write(out, object[name], object, name);
      }
    }
    out.ascii("}");
  };
}

// JSON as Rust's serde_json writes it, which is what Harn's and salvor's hashes are taken over.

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
const writeSerde: WriteValue = (out, value, container, key) => {
  if (typeof value === "string") out.quoted(value);
  else if (typeof value === "number") {
    const written = numberText(container, key, value);
    out.ascii(isInteger64(written) ? written : floatText(value));
  } else if (!isContainer(value)) out.ascii(String(value ?? null));
  else if (Array.isArray(value)) out.list(value, writeSerde);
  else out.object(value, sortTexts(Object.keys(value)), writeSerde);
};

export const serdeHash = (value: unknown): string => Writer.hash((out) => writeSerde(out, value, undefined, ""));
