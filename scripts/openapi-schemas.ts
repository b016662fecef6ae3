import { isDeepStrictEqual } from "node:util";
import { type JsonSchema, nameOfRef } from "../src/schema/json-schema.js";
import { LEVELS, TIERS } from "../src/schema/orders.js";
import { schema } from "./openapi-parts.js";
import { definitionsOf, rewrite } from "./schemas.js";

// The formats, said in the way that makes the best types in a generated client.

/** A generator takes a field with a default to be required. */
function withDefaultInWords({ default: fallback, ...rest }: JsonSchema): JsonSchema {
  if (fallback === undefined) return rest;
  return { ...rest, description: `${rest.description ?? ""} By default ${JSON.stringify(fallback)}.`.trim() };
}

/** A generator ignores examples. Only these two are closed: a valid bundle has no other level or tier. */
function withClosedOrders(original: JsonSchema): JsonSchema {
  const { examples, ...rest } = original;
  const order = [LEVELS, TIERS].find((values) => isDeepStrictEqual(values, examples));
  if (!order) return original;
  return { ...rest, enum: rest.type?.includes("null") ? [...order, null] : [...order] };
}

function withComponents(original: JsonSchema): JsonSchema {
  if (original.$ref) return { ...original, ...schema(nameOfRef(original.$ref)) };
  const isAnyReport = original.anyOf?.some(({ $ref = "" }) => nameOfRef($ref) === "VerdictReport");
  return isAnyReport ? schema("AnyReport") : original;
}

/** `components.schemas`, for the named formats and for errors. */
export function componentSchemas(names: string[]): Record<string, JsonSchema> {
  const all = definitionsOf([...names, "AnyReport", "AnyDryRunReport", "Problem", "ProposalProblem"]);
  const { ProposalProblem, VerdictReport: _partOfAnyReport, DryRunReport: _partOfAny, ...others } = all;
  // With one type for every error, a client reads `error.proposal` whatever the status.
  const Problem = { ...others.Problem, ...ProposalProblem };
  // A client can read only those fields of a union that each member names. So every document names a bundle's too, and
  // the files have no room for one beside their own two. (openapi-fetch drops a field whose schema is `false`.)
  const withBundleFields = (document?: JsonSchema) => ({
    ...document,
    properties: { ...document?.properties, ...others.Bundle?.properties },
  });
  const RuntimeFiles = { ...withBundleFields(others.RuntimeFiles), maxProperties: 2 };
  const definitions = { ...others, Problem, RuntimeFiles, N8nWorkflow: withBundleFields(others.N8nWorkflow) };
  return rewrite(definitions, (each) => withComponents(withClosedOrders(withDefaultInWords(each))));
}
