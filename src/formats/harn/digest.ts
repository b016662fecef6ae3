// Harn's hash of a workflow's graph. It is taken over JSON as Rust's serde writes it, with every default spelt out.

import { createHash } from "node:crypto";
import { byAllFields, fullEdge } from "../../graph/graph.js";
import { remember, sortTexts } from "../../util/collections.js";
import { canonical, containerText, sha256, type Writer } from "../../util/json/print.js";
import { isIntegerText, numberText } from "../../util/json/spelling.js";
import { isContainer, isObject } from "../../util/values.js";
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

const writers = new Map<number, Writer[]>();

function digestIn(layout: number, { workflow, nodes, edges, entry }: BundleModel): string {
  const make = () => [shapeWriter(SHAPES.workflow, layout), shapeWriter(SHAPES.node, layout)];
  const [writeWorkflow, writeNode] = remember(writers, layout, make) as [Writer, Writer];
  const text = writeWorkflow({
    ...workflow,
    _type: workflow._type || "workflow_graph",
    version: workflow.version || 1,
    entry,
    nodes: {},
    edges: edges.map(fullEdge).sort(byAllFields),
    audit_log: [],
  });
  // With its defaults a node is kilobytes of text, so each goes into the hash by itself. Only strings come before them.
  const at = text.indexOf('"nodes":{') + '"nodes":{'.length;
  const hash = createHash("sha256").update(text.slice(0, at));
  for (const [index, { id, spec }] of nodes.entries()) {
    hash.update(`${index > 0 ? "," : ""}${JSON.stringify(id)}:${writeNode(canonicalNode(id, spec))}`);
  }
  return `sha256:${hash.update(text.slice(at)).digest("hex")}`;
}

function writerOf(type: Type, layout: number): Writer {
  if (type.is === "shape") return shapeWriter(type, layout);
  if (type.is === "float") return (value) => (value === null ? "null" : floatText(value as number));
  if (!("of" in type)) return type.is === "json" ? serdeText : canonical;
  const write = writerOf(type.of, layout);
  return (value) => (isContainer(value) ? containerText(value, write, sortTexts) : "null");
}

/** Writes every field of a shape in order, with the defaults of those that are left out. */
function shapeWriter(shape: Shape, layout: number): Writer {
  const fields = [...shape.fields.values()]
    .filter((field) => field.layout <= layout)
    .map(({ name, type, fallback }, index) => {
      const label = `${index > 0 ? "," : "{"}"${name}":`;
      const write = writerOf(type, layout);
      // Nine tenths of a digest are defaults. `join` makes each one flat string, which is quick to copy.
      return { name, label, write, absent: [label, write(fallback)].join("") };
    });
  return (value) => {
    if (!isObject(value)) return "null";
    let text = "";
    for (const { name, label, write, absent } of fields)
      text += value[name] === undefined ? absent : label + write(value[name], value, name);
    return `${text}}`;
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
const serdeText: Writer = (value, container, key = "") => {
  if (isContainer(value)) return containerText(value, serdeText, sortTexts);
  if (typeof value !== "number") return JSON.stringify(value ?? null);
  const written = numberText(container, key, value);
  return isInteger64(written) ? written : floatText(value);
};

/** salvor hashes its definitions in the same way. */
export const serdeHash = (value: unknown): string => `sha256:${sha256(serdeText(value))}`;
