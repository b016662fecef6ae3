import { Patterns } from "../../../graph/patterns.js";
import { groupBy, sortedUnique } from "../../../util/collections.js";
import { canonical } from "../../../util/json/canonical.js";
import {
  isContainer,
  isObject,
  type JsonObject,
  member,
  omit,
  type Path,
  pick,
  setMember,
} from "../../../util/values.js";
import { normalForm, SHAPES } from "./shapes.js";

/** One entry of a node's `tools`. A plain string has an empty object. */
export interface Tool {
  name: string;
  object: JsonObject;
  /** From the node. */
  path: Path;
}

export const ANNOTATION_KEYS = ["policy", "annotations"] as const;

/** A node's `tools`: a list, one object or a registry, which the format leaves as free JSON. */
export class Tools {
  static readonly NONE = new Tools(null);

  readonly list: Tool[] = [];
  /** The parts that name no tool, as canonical JSON. A host might still make something of them. */
  readonly unreadable: string[] = [];
  #byName?: { names: Patterns; tools: Map<string, Tool[]> };

  constructor(value: unknown) {
    this.#read(value, ["tools"]);
  }

  #read(value: unknown, path: Path): void {
    if (Array.isArray(value)) {
      for (const [index, item] of value.entries()) this.#read(item, [...path, index]);
    } else if (typeof value === "string" && value !== "") {
      this.list.push({ name: value, object: {}, path });
    } else if (!isObject(value)) {
      if (value != null) this.unreadable.push(canonical(value));
    } else if (value._type === "tool_registry") {
      this.#read(value.tools, [...path, "tools"]);
      this.#read(omit(value, "_type", "tools"), path);
    } else if (typeof value.name === "string" && value.name !== "") {
      this.list.push({ name: value.name, object: value, path });
    } else if (Object.keys(value).length > 0) {
      this.unreadable.push(canonical(value));
    }
  }

  /** The entries that speak for this tool. */
  covering(tool: string): Tool[] {
    if (this.list.length === 0) return [];
    if (!this.#byName) {
      const tools = groupBy(this.list, ({ name }) => name);
      this.#byName = { names: new Patterns([...tools.keys()]), tools };
    }
    const { names, tools } = this.#byName;
    return names.covering(tool).flatMap((name) => tools.get(name) ?? []);
  }

  /** What the entries for a tool say beside its name and wording. */
  definitionsOf(tool: string): string[] {
    return definitionTexts(this.covering(tool).map(({ object }) => withoutParameterWording(object)));
  }
}

/** What each of these objects says beside its name and description. */
export const definitionTexts = (objects: JsonObject[]): string[] =>
  sortedUnique(objects.map(definitionText)).filter((text) => text !== "{}");

function definitionText(object: JsonObject): string {
  const definition = omit(object, "name", "description");
  for (const key of ANNOTATION_KEYS) {
    if (isObject(definition[key])) definition[key] = [normalForm(definition[key], SHAPES.annotations)];
  }
  return canonical(definition);
}

/** The annotations inside a tool's own object. */
export const ownAnnotations = ({ object }: Tool): JsonObject[] =>
  ANNOTATION_KEYS.map((key) => object[key]).filter(isObject);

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
