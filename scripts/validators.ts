import { _, Ajv, type CodeKeywordDefinition } from "ajv";
import standalone from "ajv/dist/standalone/index.js";
import { type JsonSchema, nameOfRef } from "../src/schema/json-schema.js";
import { BUNDLE_KEYS, N8N_KEYS, RUNTIME_FILES_KEYS } from "../src/schema/runtime-of.js";
import { MAX_FAULTS } from "../src/util/limits.js";
import { isObject } from "../src/util/values.js";
import { definitionsOf, INPUT_NAMES, rewrite } from "./schemas.js";

const definitions = definitionsOf(INPUT_NAMES);

/** A key of this name would make an object look like a promise to the linter. */
const THEN = "then";

const hasOneOf = (keys: string[]) => ({ anyOf: keys.map((key) => ({ required: [key] })) });
const isNoBundleAndHas = (keys: string[]) => ({ type: "object", not: hasOneOf(BUNDLE_KEYS), ...hasOneOf(keys) });

/** Says the same without `anyOf` and `oneOf`, for which ajv would report the faults of every branch. */
function withoutBranches(schema: JsonSchema): object {
  const { anyOf, oneOf, ...rest } = schema;
  if (oneOf) {
    const opOf = (branch: JsonSchema) => definitions[nameOfRef(branch.$ref ?? "")]?.properties?.op?.const;
    const op = { enum: oneOf.map(opOf) };
    return { ...schema, type: "object", required: ["op"], properties: { op }, discriminator: { propertyName: "op" } };
  }
  if (!anyOf) return schema;
  const [bundle, files, n8n] = anyOf.filter((branch) => branch.$ref);
  if (n8n) {
    const otherwise = { if: isNoBundleAndHas(N8N_KEYS), [THEN]: n8n, else: bundle };
    return { ...rest, if: isNoBundleAndHas(RUNTIME_FILES_KEYS), [THEN]: files, else: otherwise };
  }
  const list = anyOf.find((branch) => branch.type === "array");
  if (list) return { ...rest, if: { type: "array" }, [THEN]: list, else: anyOf.find((branch) => branch.$ref) };
  return { ...rest, if: anyOf.find((branch) => !branch.$ref), else: anyOf.find((branch) => branch.$ref) };
}

/** Ends a validator that has found enough. One request could hold millions of faults, and ajv has no option for that. */
const STOP: CodeKeywordDefinition = {
  keyword: "stopIfEnough",
  code({ gen, it }) {
    gen.if(_`errors > ${2 * MAX_FAULTS}`, () => gen.assign(_`${it.validateName}.errors`, _`vErrors`).return(false));
  },
};

/** Fails on any value. It stands for `additionalProperties: false`, in whose loop nothing else could stop. */
const UNKNOWN_KEY: CodeKeywordDefinition = { keyword: "knownKeys", code: (context) => context.fail() };

/** Puts a stop in each loop over the input. */
function withStops(schema: JsonSchema): object {
  const { items, additionalProperties: others, properties = {} } = schema;
  const stopping = (inner: object) => (Object.keys(inner).length > 0 ? { ...inner, stopIfEnough: true } : inner);
  if (items) return { ...schema, items: stopping(items) };
  if (!isObject(others) && others !== false) return schema;
  return { ...schema, additionalProperties: stopping(others || { knownKeys: Object.keys(properties) }) };
}

/** The source of a module with one compiled validator for each input format. */
export function validatorsSource(): string {
  // The formats use no keyword of a later draft, for which ajv would track more on every call. It refuses one if they do.
  const ajv = new Ajv({
    allErrors: true,
    verbose: true,
    messages: false,
    inlineRefs: false,
    discriminator: true,
    allowUnionTypes: true,
    keywords: ["x-digest-layout", STOP, UNKNOWN_KEY],
    code: { source: true, esm: true },
  });
  ajv.addSchema({ $defs: rewrite(definitions, (schema) => withoutBranches(withStops(schema))) }, "formats");
  const exported = Object.fromEntries(INPUT_NAMES.map((name) => [name, `formats#/$defs/${name}`]));
  const source = standalone.default(ajv, exported);
  return `${source}\nexport const VALIDATORS = { ${INPUT_NAMES.join(", ")} };\n`;
}
