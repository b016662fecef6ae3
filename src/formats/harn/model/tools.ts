import { Patterns } from "../../../graph/patterns.js";
import { groupBy, sortedUnique } from "../../../util/collections.js";
import { canonical } from "../../../util/json/print.js";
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
  const inList = (item: unknown) => withoutWording(item);
  if (Array.isArray(value)) return Object.assign([], value, value.map(inList));
  const copy = (keysAreNames ? { ...value } : withoutDescription(value)) as JsonObject;
  for (const [key, inner] of Object.entries(copy)) {
    if (keysAreNames) setMember(copy, key, withoutWording(inner));
    else if (!VALUE_KEYS.includes(key)) setMember(copy, key, withoutWording(inner, key === "properties"));
  }
  return copy;
}

/** The keys that set terms for a tool without granting it. */
export const TERM_KEYS = ["auth_level", "composes", "effect"];

interface ToolPolicyEntry {
  /** An unreadable entry, such as `"denied"` or `{"max_calls": 3}`, may mean a grant or a denial. */
  stance: "denial" | "terms" | "grant" | "unreadable";
  /** What makes a grant not plain, or an entry unreadable, as canonical JSON. */
  extras?: string;
  value: unknown;
}

export const toolPolicyPath = (tool: string): Path => ["policy", "tool_policy", tool];

function entryOf(value: unknown): ToolPolicyEntry {
  if (value === false || value === "deny") return { stance: "denial", value };
  if (value === true || value === "allow") return { stance: "grant", value };
  if (!isObject(value)) return { stance: "unreadable", extras: canonical(value), value };
  if (value.allowed === false || value.enabled === false) return { stance: "denial", value };
  const keys = Object.keys(value);
  if (keys.length > 0 && keys.every((key) => TERM_KEYS.includes(key))) return { stance: "terms", value };
  const granting = ["allowed", "enabled"].filter((key) => value[key] === true);
  const extras = canonical(omit(value, ...TERM_KEYS, ...granting));
  return { stance: granting.length > 0 ? "grant" : "unreadable", extras: extras === "{}" ? undefined : extras, value };
}

/** The bundle's `policy.tool_policy`. Its keys are patterns, like tool names anywhere. */
export class ToolPolicy {
  static readonly NONE = new ToolPolicy({});

  static of(policy: JsonObject | undefined): ToolPolicy {
    return policy ? new ToolPolicy(policy) : ToolPolicy.NONE;
  }

  readonly entries: ReadonlyMap<string, ToolPolicyEntry>;
  readonly denials: Patterns;
  readonly grants: Patterns;
  readonly unreadable: Patterns;
  /** Every key that is not a denial. */
  readonly named: Patterns;

  private constructor(policy: JsonObject) {
    const entries = Object.entries(policy).map(([tool, value]) => [tool, entryOf(value)] as const);
    const keysOf = (...stances: string[]) =>
      new Patterns(entries.filter(([, { stance }]) => stances.includes(stance)).map(([tool]) => tool));
    this.entries = new Map(entries);
    this.denials = keysOf("denial");
    this.grants = keysOf("grant");
    this.unreadable = keysOf("unreadable");
    this.named = keysOf("grant", "terms", "unreadable");
  }

  isGranted(tool: string): boolean {
    return this.grants.covers(tool) && !this.denials.covers(tool) && !this.unreadable.covers(tool);
  }

  /** What the entries under these keys give for one term. */
  termValues(keys: readonly string[], term: string): unknown[] {
    const values = keys.map((key) => this.entries.get(key)?.value);
    return values.flatMap((value) => (isObject(value) && value[term] != null ? [value[term]] : []));
  }
}
