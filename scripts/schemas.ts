import { z } from "zod";
import { RUNTIMES } from "../src/formats/runtimes.js";
import { Bundle } from "../src/schema/bundle.js";
import { Config } from "../src/schema/config.js";
import { WorkflowDocument } from "../src/schema/document.js";
import { type JsonSchema, nameOfRef } from "../src/schema/json-schema.js";
import { Patch, PatchOrList } from "../src/schema/patch.js";
import { Ceiling } from "../src/schema/policies.js";
import * as stored from "../src/schema/proposals.js";
import { Receipt, ReceiptStatement } from "../src/schema/receipt.js";
import {
  AnyReport,
  Applied,
  CeilingReport,
  CheckReport,
  Decision,
  Imported,
  Preview,
  ProblemSchema,
  Report,
  ValidationReport,
  VerdictReport,
} from "../src/schema/reports.js";
import * as requests from "../src/schema/requests.js";
import { TrialRequest } from "../src/schema/requests.js";

const { Call: _call, ...REQUESTS } = requests;
const FILES = { Bundle, WorkflowDocument, Patch, PatchOrList, Ceiling, Config, Receipt, ReceiptStatement };
const ANSWERS = {
  Report,
  VerdictReport,
  Applied,
  ValidationReport,
  Preview,
  CeilingReport,
  Imported,
  Decision,
  Problem: ProblemSchema,
  CheckReport,
};

/** Checked like any input, but no part of the API. */
const PAGE_REQUESTS = { TrialRequest };

/** What has no file under schemas/. */
const UNPUBLISHED = { ...PAGE_REQUESTS, AnyReport, AnyDryRunReport: stored.AnyDryRunReport };

/** The formats that ajv checks. */
export const INPUT_NAMES = Object.keys({ ...FILES, ...REQUESTS, ...PAGE_REQUESTS });

/** Rewrites every object in a schema, innermost first. */
export function rewrite<T>(schema: T, edit: (schema: JsonSchema) => object): T {
  const isSchema = (value: unknown) => typeof value === "object" && value !== null && !Array.isArray(value);
  return JSON.parse(JSON.stringify(schema), (key, value) =>
    isSchema(value) && key !== "properties" && key !== "default" ? edit(value) : value,
  );
}

function simplify(schema: JsonSchema & { maximum?: number; minimum?: number; propertyNames?: unknown }): JsonSchema {
  const { propertyNames: _alwaysStrings, ...rest } = schema;
  // Harn's integers are 64 bits wide, so zod's bounds for safe integers would refuse good files.
  if (rest.maximum === Number.MAX_SAFE_INTEGER) delete rest.maximum;
  if (rest.minimum === Number.MIN_SAFE_INTEGER) delete rest.minimum;
  if (rest.enum?.length === 0) rest.enum = RUNTIMES;
  const [value, nothing] = rest.anyOf ?? [];
  if (nothing?.type !== "null" || typeof value?.type !== "string") return rest;
  const { anyOf: _merged, ...outer } = rest;
  return { ...value, ...outer, type: [value.type, "null"], ...(value.enum && { enum: [...value.enum, null] }) };
}

function toJsonSchema(format: z.ZodType): JsonSchema {
  const { $schema, $ref = "", $defs = {} } = rewrite(z.toJSONSchema(format, { io: "input" }) as JsonSchema, simplify);
  const { [nameOfRef($ref)]: root, ...others } = $defs;
  return { $schema, ...root, $defs: others };
}

/** Every format as a JSON Schema that stands alone. */
const SCHEMAS = new Map(
  Object.entries({ ...FILES, ...REQUESTS, ...ANSWERS, ...stored, ...UNPUBLISHED }).map(([name, format]) => [
    name,
    toJsonSchema(format),
  ]),
);

/** The named formats and all that they refer to, each once. */
export function definitionsOf(names: string[]): Record<string, JsonSchema> {
  const entries = names.flatMap((name) => {
    const { $schema: _dialect, $defs, ...root } = SCHEMAS.get(name) ?? {};
    return Object.entries({ [name]: root, ...$defs });
  });
  return Object.fromEntries(entries);
}

/** The files under schemas/, by path. */
export function schemaFiles(): Map<string, string> {
  const fileName = (name: string) => name.replace(/\B[A-Z]/g, "-$&").toLowerCase();
  return new Map(
    [...SCHEMAS]
      .filter(([name]) => !(name in UNPUBLISHED))
      .map(([name, schema]) => [`schemas/${fileName(name)}.json`, `${JSON.stringify(schema, null, 2)}\n`]),
  );
}
