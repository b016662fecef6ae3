import { isContainer, type JsonObject, member, pick, setMember } from "../support/values.js";

// A `description` that is a string is wording, and carries no authority.

/** Where a tool's object describes its parameters. */
export const PARAMETER_KEYS = ["parameters", "input_schema", "inputSchema"];

/** Under these keys of a JSON Schema stand values, where `description` is data like any other. */
const VALUE_KEYS = ["default", "const", "enum"];

export const isWording = (object: object, key: string): boolean =>
  key === "description" && typeof member(object, key) === "string";

export const withoutDescription = <T extends object>(object: T): T => pick(object, (key) => !isWording(object, key));

export function withoutParameterWording(tool: JsonObject): JsonObject {
  if (!PARAMETER_KEYS.some((key) => key in tool)) return tool;
  const copy = { ...tool };
  for (const key of PARAMETER_KEYS) if (key in tool) copy[key] = withoutWording(tool[key]);
  return copy;
}

/** The keys of `properties` are names, so a parameter that is called `description` or `default` is an ordinary one. */
function withoutWording(value: unknown, keysAreNames = false): unknown {
  if (!isContainer(value)) return value;
  // Each copy keeps how its numbers were spelt.
  if (Array.isArray(value))
    return Object.assign(
      [],
      value,
      value.map((item) => withoutWording(item)),
    );
  const copy = (keysAreNames ? { ...value } : withoutDescription(value)) as JsonObject;
  for (const [key, inner] of Object.entries(copy)) {
    if (keysAreNames) setMember(copy, key, withoutWording(inner));
    else if (!VALUE_KEYS.includes(key)) setMember(copy, key, withoutWording(inner, key === "properties"));
  }
  return copy;
}
