import { writeCanonical } from "../json/canonical.js";
import { Writer, type WriteValue } from "../json/writer.js";
import type { Shape, Type } from "../schema/shapes.js";
import { sortTexts } from "../support/order.js";
import type { JsonObject } from "../support/values.js";
import { floatText, writeSerde } from "./serde.js";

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
export function shapeWriter(shape: Shape, layout: number, special: Record<string, WriteValue> = {}): WriteValue {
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
