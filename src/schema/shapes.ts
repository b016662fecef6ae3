import published from "../../schemas/bundle.json" with { type: "json" };
import { type JsonSchema, nameOfRef } from "./json-schema.js";

// The bundle format as a table, for code that needs its fields, order and defaults.
// It is read from the generated schema because loading zod would double the command's start-up time.

export type Type = { is: "scalar" | "float" | "json" } | { is: "list" | "map"; of: Type } | Shape;

export interface Shape {
  is: "shape";
  fields: Map<string, Field>;
}

export interface Field {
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

export const ANY_JSON: Type = { is: "json" };
