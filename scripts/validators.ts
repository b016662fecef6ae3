import { Ajv } from "ajv";
import standalone from "ajv/dist/standalone/index.js";
import { type JsonSchema, nameOfRef } from "../src/schema/json-schema.js";
import { MAX_FAULTS } from "../src/support/limits.js";
import { definitionsOf, INPUT_NAMES, rewrite } from "./schemas.js";

const definitions = definitionsOf(INPUT_NAMES);

/** Says the same without `anyOf` and `oneOf`, for which ajv would report the faults of every branch. */
function withoutBranches(schema: JsonSchema): object {
  const { anyOf, oneOf, ...rest } = schema;
  if (oneOf) {
    const opOf = (branch: JsonSchema) => definitions[nameOfRef(branch.$ref ?? "")]?.properties?.op?.const;
    const op = { enum: oneOf.map(opOf) };
    return { ...schema, type: "object", required: ["op"], properties: { op }, discriminator: { propertyName: "op" } };
  }
  if (!anyOf) return schema;
  return { ...rest, if: anyOf.find((branch) => !branch.$ref), else: anyOf.find((branch) => branch.$ref) };
}

/** ajv has no such option, and one request could hold millions of faults. */
function stopAfterMaxFaults(source: string): string {
  return source
    .split(/(?=function validate\d+\()/)
    .map((part) => {
      const name = /^function (validate\d+)\(/.exec(part)?.[1];
      const stop = `if(errors>${2 * MAX_FAULTS}){${name}.errors=vErrors;return false;}`;
      return name ? part.replace(/errors\+\+;|errors = vErrors\.length;/g, `$&${stop}`) : part;
    })
    .join("");
}

const NEW_ERROR =
  /const (err\d+) = \{instancePath(?::(.+?))?,schemaPath:"[^"]*",keyword:("\w+"),params:(\{.*?\}),schema:.+?,parentSchema:([^,]+),data(?::(\w+))?\};if\(vErrors === null\)\{vErrors = \[\1\];\}else \{vErrors\.push\(\1\);\}/g;

const WITH_ERROR = `function withError(errors, instancePath, keyword, params, parentSchema, data) {
  (errors ??= []).push({ instancePath, keyword, params, parentSchema, data });
  return errors;
}`;

/** ajv spells out the making of each error, 700 times. One call in its place halves the code that a command loads. */
function withShortErrors(source: string): string {
  const shortened = source.replace(
    NEW_ERROR,
    (_all, _name, path = "instancePath", keyword, params, schema, data = "data") =>
      `vErrors = withError(vErrors,${path},${keyword},${params},${schema},${data});`,
  );
  return `${shortened}\n${WITH_ERROR}`;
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
    keywords: ["x-digest-layout"],
    code: { source: true, esm: true },
  });
  ajv.addSchema({ $defs: rewrite(definitions, withoutBranches) }, "formats");
  const exported = Object.fromEntries(INPUT_NAMES.map((name) => [name, `formats#/$defs/${name}`]));
  const source = withShortErrors(stopAfterMaxFaults(standalone.default(ajv, exported))).replaceAll(
    "export const ",
    "const ",
  );
  return `${source}\nexport const VALIDATORS = { ${INPUT_NAMES.join(", ")} };\n`;
}
