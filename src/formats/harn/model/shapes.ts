// The bundle's fields and their defaults as a table, and comparing by it: writing out a default changes nothing, and
// nor does reordering a list. It is read from the generated schema, since loading zod would double a command's start.

import published from "../../../../schemas/bundle.json" with { type: "json" };
import { type JsonSchema, nameOfRef } from "../../../schema/json-schema.js";
import { keysOfEither, sortedUnique, sortTexts } from "../../../util/collections.js";
import { canonical } from "../../../util/json/print.js";
import { isObject, type JsonObject, member, type Path, setMember, shareMember } from "../../../util/values.js";

export type Type = { is: "scalar" | "float" | "json" } | { is: "list" | "map"; of: Type } | Shape;

export interface Shape {
  is: "shape";
  fields: Map<string, Field>;
}

interface Field {
  name: string;
  type: Type;
  /** The value when the field is left out. */
  fallback: unknown;
  /** The first layout of the graph digest that holds it. */
  layout: number;
}

const EMPTY: Record<string, unknown> = { string: "", integer: 0, number: 0, boolean: false, array: [], object: {} };
const definitions: Record<string, JsonSchema> = { ...published.$defs, Bundle: published };
const shapes = new Map<JsonSchema, Shape>();

function resolve(schema: JsonSchema): JsonSchema {
  const inner = schema.anyOf?.[0] ?? schema;
  return inner.$ref ? (definitions[nameOfRef(inner.$ref)] ?? {}) : inner;
}

function typeOf(declared: JsonSchema): Type {
  const schema = resolve(declared);
  if (schema.properties) return shapeOf(schema);
  if (schema.items) return { is: "list", of: typeOf(schema.items) };
  if (typeof schema.additionalProperties === "object") return { is: "map", of: typeOf(schema.additionalProperties) };
  if (!schema.type) return { is: "json" };
  return { is: [schema.type].flat().includes("number") ? "float" : "scalar" };
}

function fieldOf(name: string, schema: JsonSchema): Field {
  const { type } = resolve(schema);
  const empty = typeof type === "string" && !schema.anyOf ? EMPTY[type] : null;
  const { "x-digest-layout": layout = 1, default: fallback = empty } = schema;
  return { name, type: typeOf(schema), fallback, layout: layout ?? Infinity };
}

function shapeOf(schema: JsonSchema): Shape {
  const known = shapes.get(schema);
  if (known) return known;
  const fields = Object.entries(schema.properties ?? {}).map(([name, field]) => fieldOf(name, field));
  const shape: Shape = { is: "shape", fields: new Map(fields.map((field) => [field.name, field])) };
  shapes.set(schema, shape);
  return shape;
}

const named = (name: keyof typeof published.$defs | "Bundle") => shapeOf(definitions[name] ?? {});

export const SHAPES = {
  annotations: named("Annotations"),
  approval: named("Approval"),
  bundle: named("Bundle"),
  capability: named("Capability"),
  capsule: named("Capsule"),
  connector: named("Connector"),
  edge: named("Edge"),
  environment: named("Environment"),
  model: named("Model"),
  node: named("Node"),
  policy: named("Policy"),
  processSandbox: named("ProcessSandbox"),
  toolEntry: named("ToolEntry"),
  trigger: named("Trigger"),
  workflow: named("Workflow"),
};

const ANY_JSON: Type = { is: "json" };

// Writing out a default changes nothing, and nor does reordering one of the format's lists.

const entriesText = (entries: [key: string, text: string][]) =>
  `{${sortedUnique(entries.map(([key, text]) => `${JSON.stringify(key)}:${text}`)).join(",")}}`;

/** JSON text that two values share exactly when they mean the same. */
export function normalForm(value: unknown, type: Type, container?: object, key?: string | number): string {
  if (type.is === "list" && Array.isArray(value)) {
    return `[${sortedUnique(value.map((item, index) => normalForm(item, type.of, value, index))).join(",")}]`;
  }
  if (type.is === "map" && isObject(value)) {
    return entriesText(Object.entries(value).map(([name, inner]) => [name, normalForm(inner, type.of, value, name)]));
  }
  if (type.is === "shape" && isObject(value)) return entriesText([...fieldsSetIn(value, type)]);
  return canonical(value, container, key);
}

const defaultForms = new Map<Field, string>();

/** The normal form of one field of a shape, or undefined if it is left out or is its default. */
export function fieldForm(object: object | undefined, shape: Shape, key: string): string | undefined {
  const value = member(object, key);
  if (value === undefined) return undefined;
  const field = shape.fields.get(key);
  const text = normalForm(value, field?.type ?? ANY_JSON, object, key);
  if (field && !defaultForms.has(field)) defaultForms.set(field, normalForm(field.fallback, field.type));
  return field && text === defaultForms.get(field) ? undefined : text;
}

/** The fields that an object really sets, each in its normal form. */
export function fieldsSetIn(object: object | undefined, shape: Shape, except?: Set<string>): Map<string, string> {
  const settings = new Map<string, string>();
  for (const key of Object.keys(object ?? {})) {
    const text = except?.has(key) ? undefined : fieldForm(object, shape, key);
    if (text !== undefined) settings.set(key, text);
  }
  return settings;
}

/** The keys, known or not, whose meaning differs. */
export function changedKeys(
  before: object | undefined,
  after: object | undefined,
  shape: Shape,
  matters: (key: string) => boolean = () => true,
): string[] {
  if (before === after) return [];
  const isChanged = (key: string) =>
    matters(key) && !shareMember(before, after, key) && fieldDiffers(before, after, shape, key);
  return sortTexts(keysOfEither(before, after).filter(isChanged));
}

/** Two shapes are compared a field at a time, since the first difference settles it. */
function fieldDiffers(before: object | undefined, after: object | undefined, shape: Shape, key: string): boolean {
  const type = shape.fields.get(key)?.type;
  const was = member(before, key);
  const is = member(after, key);
  if (type?.is === "shape" && isObject(was) && isObject(is)) {
    return keysOfEither(was, is).some((inner) => fieldDiffers(was, is, type, inner));
  }
  return fieldForm(before, shape, key) !== fieldForm(after, shape, key);
}

/** An object with its left-out fields written, one level deep. */
export function withDefaults<T extends object>(object: T | undefined, shape: Shape): T {
  const full: JsonObject = {};
  for (const { name, fallback } of shape.fields.values()) {
    setMember(full, name, member(object, name) ?? structuredClone(fallback));
  }
  return full as T;
}

interface UnknownKey {
  path: Path;
  /** The value, as canonical JSON. */
  text: string;
  /** The shape that does not know it. */
  shape: Shape;
}

/** Every key at any depth that the format does not define. */
export function unknownKeys(value: unknown, type: Type, path: Path = [], found: UnknownKey[] = []): UnknownKey[] {
  if (type.is === "list" && Array.isArray(value) && isStructured(type.of)) {
    for (const [index, item] of value.entries()) unknownKeys(item, type.of, [...path, index], found);
  } else if (type.is === "map" && isObject(value) && isStructured(type.of)) {
    for (const [key, inner] of Object.entries(value)) unknownKeys(inner, type.of, [...path, key], found);
  } else if (type.is === "shape" && isObject(value)) {
    for (const key in value) {
      const field = type.fields.get(key);
      if (!field) found.push({ path: [...path, key], text: canonical(value[key], value, key), shape: type });
      else if (isStructured(field.type)) unknownKeys(value[key], field.type, [...path, key], found);
    }
  }
  return found;
}

const isStructured = (type: Type): boolean => type.is === "shape" || ("of" in type && isStructured(type.of));

/** A value that differs between two bundles, as JSON text. It is undefined on a side that does not set it. */
export interface TextChange {
  from: string | undefined;
  to: string | undefined;
}

/** Values that have no order, as JSON text, each by a name for its place. */
export type OpaqueValues = Map<string, { keys: Path; text: string }>;

/** Every key at any depth that the format does not define. */
export function unknownValues(value: unknown, type: Type): OpaqueValues {
  const values: OpaqueValues = new Map();
  for (const { path, text } of unknownKeys(value, type)) values.set(canonical(path), { keys: path, text });
  return values;
}

/** A value without an order that differs, and the keys that lead to it from its owner. */
export interface OpaqueChange extends TextChange {
  keys: Path;
}

export function opaqueChanges(before: OpaqueValues, after: OpaqueValues): OpaqueChange[] {
  if (before.size === 0 && after.size === 0) return [];
  return sortedUnique([...before.keys(), ...after.keys()]).flatMap((place) => {
    const was = before.get(place);
    const is = after.get(place);
    return was?.text === is?.text ? [] : { keys: (is ?? was)?.keys ?? [], from: was?.text, to: is?.text };
  });
}
