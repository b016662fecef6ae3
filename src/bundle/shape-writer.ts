import { writeCanonical } from "../json/canonical.js";
import { Writer, type WriteValue } from "../json/writer.js";
import type { Shape, Type } from "../schema/shapes.js";
import { sortTexts } from "../support/order.js";
import type { JsonObject } from "../support/values.js";
import { floatText, writeSerde } from "./serde.js";

/** The given fields of an object are bits of one signed 32-bit number. */
const MOST_FIELDS = 31;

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
      const absent = label + Writer.text((out) => write(out, fallback, undefined, name));
      return { name, label, absent, write: special[name] ?? write };
    });
  if (fields.length > MOST_FIELDS) {
    throw new RangeError(`A shape has ${fields.length} fields, and the digest's mask holds ${MOST_FIELDS}. Widen it.`);
  }
  const bits = new Map(fields.map(({ name }, index) => [name, 1 << index]));

  // Nine tenths of a digest are defaults, so all that lies between two given fields is encoded once.
  const gaps: Buffer[][] = [...fields, "end"].map(() => []);
  const gap = (from: number, to: number): Buffer => {
    const known = gaps[from] as Buffer[];
    known[to] ??= Buffer.from(
      [...fields.slice(from, to).map(({ absent }) => absent), fields[to]?.label ?? "}"].join(""),
    );
    return known[to];
  };

  return (out, value) => {
    if (value === null) return out.ascii("null");
    const object = value as JsonObject;
    let given = 0;
    let next = 0;
    for (const key in object) if (object[key] !== undefined) given |= bits.get(key) ?? 0;
    for (let index = 0; given >> index > 0; index++) {
      const field = (given >> index) & 1 && fields[index];
      if (!field) continue;
      out.bytes(gap(next, index));
      field.write(out, object[field.name], object, field.name);
      next = index + 1;
    }
    out.bytes(gap(next, fields.length));
  };
}
