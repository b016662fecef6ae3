import { canonical } from "../json/canonical.js";
import { SHAPES } from "../schema/shapes.js";
import { groupBy } from "../support/collections.js";
import { sorted } from "../support/order.js";
import type { Path } from "../support/pointer.js";
import { isObject, type JsonObject, omit } from "../support/values.js";
import { normalForm } from "./defaults.js";
import { Patterns } from "./patterns.js";
import { withoutParameterWording } from "./wording.js";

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
  sorted(objects.map(definitionText)).filter((text) => text !== "{}");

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
