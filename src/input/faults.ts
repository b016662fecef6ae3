import type { JsonSchema } from "../schema/json-schema.js";
import type { Fault } from "../schema/report.js";
import type { SchemaError, Validator } from "../schema/validators.js";
import { MAX_FAULTS } from "../support/limits.js";
import { pathOf } from "../support/pointer.js";
import { fault } from "../support/problem.js";
import { isObject } from "../support/values.js";
import { chooseFrom, didYouMean, nearestName, show } from "../support/words.js";

const TYPE_NAMES: Record<string, string> = {
  string: "a string",
  integer: "a whole number",
  number: "a number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
  null: "null",
};

const typeOf = (value: unknown) => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
const describe = (value: unknown) =>
  typeof value === "number" || typeof value === "boolean" ? String(value) : TYPE_NAMES[typeOf(value)];
const expected = ({ type = "object" }: JsonSchema) =>
  [type]
    .flat()
    .map((name) => TYPE_NAMES[name])
    .join(" or ");
const choices = (schema: JsonSchema) => (schema.enum ?? []).filter((choice) => typeof choice === "string");

function explain({ keyword, instancePath, params, parentSchema: schema, data }: SchemaError): Fault | undefined {
  const path = pathOf(instancePath);
  const last = path.at(-1);
  const name = last === undefined ? "The input" : /^\d+$/.test(last) ? `Item ${last}` : show(last);
  const keys = (schema.knownKeys ?? Object.keys(schema.properties ?? {})).filter((key) => key !== "$schema");
  switch (keyword) {
    case "type":
      return fault(path, `${name} is ${describe(data)}.`, `Make it ${expected(schema)}.`);
    case "enum":
      return fault(path, `${name} cannot be ${show(data)}.`, chooseFrom(data, choices(schema)));
    case "minimum":
      return fault(path, `${name} is negative.`, "Make it 0 or more.");
    case "pattern":
      return fault(path, `${name} cannot be ${show(data)}.`, schema.description ?? "See the schema.");
    case "knownKeys":
      return fault(
        path,
        `Unknown key ${show(last)}.`,
        didYouMean(last, keys) ?? `Remove it. The keys here are: ${keys.join(", ")}.`,
      );
    case "required": {
      const key = params.missingProperty ?? "";
      // A misspelt key is one fault, and the unknown key reports it.
      const strangers = isObject(data) ? Object.keys(data).filter((given) => !keys.includes(given)) : [];
      const isMisspelt = strangers.slice(0, MAX_FAULTS).some((given) => nearestName(given, keys) === key);
      if (isMisspelt && isObject(schema.additionalProperties)) return undefined;
      const wanted = schema.properties?.[key] ?? {};
      const hint = wanted.enum ? chooseFrom(null, choices(wanted)) : `Add "${key}", as ${expected(wanted)}.`;
      return fault([...path, key], `${key} is missing.`, hint);
    }
    default:
      // "if" and "discriminator" only repeat a fault that is reported at its own place.
      return undefined;
  }
}

/** Every way in which `value` misses its schema, up to the most that one error lists. */
export function schemaFaults(validator: Validator, value: unknown): Fault[] {
  if (validator(value)) return [];
  const faults = (validator.errors ?? []).flatMap((error) => explain(error) ?? []).slice(0, MAX_FAULTS);
  // The validator would otherwise keep the input alive.
  validator.errors = null;
  return faults.length > 0 ? faults : [fault([], "The input does not fit its schema.", "Check it against schemas/.")];
}
