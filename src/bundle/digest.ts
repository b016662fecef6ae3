import { createHash } from "node:crypto";
import { quote } from "../input/canonical.js";
import { canonicalNumber } from "../input/spelling.js";
import { type JsonObject, remember, sortTexts } from "../input/values.js";
import type { BundleModel } from "../model/bundle.js";
import { byAllFields, fullEdge } from "../model/graph.js";
import { canonicalNode } from "../model/node.js";
import { SHAPES, type Shape, type Type } from "../schema/shapes.js";
import { floatText, serdeText } from "./serde.js";

/** Newest first. Each time Harn added a field, the digest of every graph changed. */
const LAYOUTS = [5, 4, 3, 2, 1] as const;
const CHUNK = 1 << 16;

type Writer = (value: unknown, container: object, key: string | number) => string;

const writeScalar: Writer = (value, container, key) => {
  if (typeof value === "string") return quote(value);
  return typeof value === "number" ? canonicalNumber(container, key, value) : String(value);
};

function writerOf(type: Type, layout: number): Writer {
  if (type.is === "shape") return shapeWriter(type, layout);
  if (!("of" in type)) {
    if (type.is === "float") return (value) => (value === null ? "null" : floatText(value as number));
    return type.is === "json" ? serdeText : writeScalar;
  }
  const write = writerOf(type.of, layout);
  if (type.is === "list") {
    return (list) =>
      Array.isArray(list) ? `[${list.map((item, index) => write(item, list, index)).join(",")}]` : "null";
  }
  return (value) => {
    const map = value as JsonObject;
    return `{${sortTexts(Object.keys(map))
      .map((key) => `${quote(key)}:${write(map[key], map, key)}`)
      .join(",")}}`;
  };
}

/** Writes every field of a shape in order, with the defaults of those that are left out. */
function shapeWriter(shape: Shape, layout: number, written: Record<string, Writer> = {}): Writer {
  const fields = [...shape.fields.values()]
    .filter((field) => field.layout <= layout)
    .map(({ name, type, fallback }, index) => {
      const label = `${index > 0 ? "," : "{"}"${name}":`;
      const write = writerOf(type, layout);
      return { name, label, write: written[name] ?? write, absent: label + write(fallback, {}, name) };
    });
  return (value) => {
    if (value === null) return "null";
    const object = value as JsonObject;
    let text = "";
    for (const { name, label, write, absent } of fields) {
      const inner = object[name];
      text += inner === undefined ? absent : label + write(inner, object, name);
    }
    return `${text}}`;
  };
}

/** Stands for the nodes, which are hashed a few at a time. Written JSON holds no raw control character. */
const NODES = "\0";
const writers = new Map<number, { workflow: Writer; node: Writer }>();

function digestIn(layout: number, { workflow, nodes, edges, entry }: BundleModel): string {
  const write = remember(writers, layout, () => ({
    workflow: shapeWriter(SHAPES.workflow, layout, { nodes: () => `{${NODES}}` }),
    node: shapeWriter(SHAPES.node, layout),
  }));
  const normalized = {
    ...workflow,
    _type: workflow._type || "workflow_graph",
    version: workflow.version || 1,
    entry,
    nodes: {},
    edges: edges.map(fullEdge).sort(byAllFields),
    audit_log: [],
  };
  const [head = "", tail = ""] = write.workflow(normalized, {}, "").split(NODES);
  const hash = createHash("sha256");
  let text = head;
  for (const [index, { id, spec }] of nodes.entries()) {
    text += `${index > 0 ? "," : ""}${quote(id)}:${write.node(canonicalNode(id, spec), {}, "")}`;
    if (text.length < CHUNK) continue;
    hash.update(text);
    text = "";
  }
  return `sha256:${hash.update(text).update(tail).digest("hex")}`;
}

/** The digest in the newest layout, unless the bundle pins one of an older layout that still holds. */
export function graphDigest(model: BundleModel): string {
  const pin = model.spec.receipts?.graph_digest;
  const newest = digestIn(LAYOUTS[0], model);
  if (pin == null || pin === newest) return newest;
  return LAYOUTS.slice(1).some((layout) => digestIn(layout, model) === pin) ? pin : newest;
}
