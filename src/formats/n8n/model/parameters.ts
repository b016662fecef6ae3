// A node's parameters as a flat list of values, each in one spelling, with the expressions in them parsed.

import { remember } from "../../../util/collections.js";
import { canonical } from "../../../util/json/print.js";
import { COST, spend } from "../../../util/limits.js";
import { isContainer, isObject, type JsonObject, type Path } from "../../../util/values.js";
import { type Read, readScript, type Script, unparsed } from "../javascript/script.js";
import type { Language, Role } from "../table/table.js";

/** One value, as it is written in a node. */
export interface Leaf {
  /** From the node's `parameters`. A resource locator stands for its value. */
  path: Path;
  /** The same without the indexes of lists. */
  keys: string[];
  written: unknown;
  /** The same for two numbers only if all their digits are. */
  json: string;
}

export interface Value {
  /** The same for two values that a run cannot tell apart. */
  key: string;
  /** As `key`, without the names of nodes. */
  shape: string;
  /** What it always is. Undefined if it has an expression. */
  literal?: unknown;
  /** The literal text that it surely starts with. */
  start: string;
  lone?: Script["lone"];
  scripts: Script[];
  reads: Read[];
}

export interface Parameter extends Leaf, Value {
  /** The same for the same parameter in two versions. */
  id: string;
  role: Role;
  language?: Language;
}

/** Spelt out, since a workflow has thousands and spreading two objects into one is slow. */
export function parameterOf(leaf: Leaf, value: Value, role: Role, language?: Language): Parameter {
  const { path, keys, written, json } = leaf;
  const { key, shape, literal, start, lone, scripts, reads } = value;
  return {
    id: JSON.stringify(path),
    role,
    language,
    path,
    keys,
    written,
    json,
    key,
    shape,
    literal,
    start,
    lone,
    scripts,
    reads,
  };
}

const isEmptyContainer = (value: unknown) => isContainer(value) && Object.keys(value).length === 0;

/** Picking from a list only fills in the id. */
const isById = (mode: unknown) => mode === undefined || mode === "list" || mode === "id";

/**
 * An empty object deep inside is a leaf, since it can turn something on: `{limitWaitTime: {values: {}}}` sets a time
 * limit.
 */
export function leavesOf(parameters: JsonObject): Leaf[] {
  const leaves: Leaf[] = [];

  function visit(container: object, key: string | number, path: Path, keys: string[]): void {
    const written: unknown = Reflect.get(container, key);
    spend(COST.parameter + path.length);
    if (written == null || (path.length === 2 && (written === "" || (Array.isArray(written) && !written.length))))
      return;
    if (!isContainer(written) || isEmptyContainer(written)) {
      leaves.push({ path, keys, written, json: typeof written === "string" ? "" : canonical(written, container, key) });
    } else if (Array.isArray(written)) {
      for (const index of written.keys()) visit(written, index, [...path, index], keys);
    } else {
      const isLocator = isObject(written) && Boolean(written.__rl) && !isContainer(written.value);
      for (const [inner, value] of Object.entries(written)) {
        if (isLocator && inner === "value") visit(written, inner, path, keys);
        else if (!isLocator || (inner !== "__rl" && !(inner === "mode" && isById(value)))) {
          visit(written, inner, [...path, inner], [...keys, inner]);
        }
      }
    }
  }

  for (const key of Object.keys(parameters)) visit(parameters, key, [key], [key]);
  return leaves;
}

/** n8n's own readers disagree on what a backslash before the braces hides. */
const ESCAPED_BRACES = /\\(\{\{|\}\})/;

/** Reads the values of one version of a workflow. */
export class ValueReader {
  /** Both versions have most of their scripts in common. */
  readonly #scripts: Map<string, Script>;
  readonly #nameNow: (name: string) => string;

  /** `nameNow` gives the name by which a node is known in a comparison. */
  constructor(scripts = new Map<string, Script>(), nameNow = (name: string) => name) {
    this.#scripts = scripts;
    this.#nameNow = nameNow;
  }

  renaming(nameNow: (name: string) => string): ValueReader {
    return new ValueReader(this.#scripts, nameNow);
  }

  /** With `isTemplate`, `{{ }}` works without a leading `=`. */
  read({ written, json }: Pick<Leaf, "written" | "json">, isTemplate = false): Value {
    if (typeof written !== "string")
      return { key: json, shape: json, literal: written, start: "", scripts: [], reads: [] };
    spend(written.length);
    const isMarked = written.startsWith("=");
    const text = isMarked ? written.slice(1) : written;
    return this.ofParts(isMarked || isTemplate ? this.#partsOf(text) : [text]);
  }

  readCode(leaf: Leaf, language: Language): Value {
    const { written } = leaf;
    if (typeof written !== "string") return this.read(leaf);
    if (language === "SQL" || language === "shell") {
      return this.read({ ...leaf, written: written.replaceAll("\r\n", "\n").trimEnd() }, language === "SQL");
    }
    if (language === "JavaScript") return this.ofParts([this.#script(written, false)]);
    return this.ofParts([
      unparsed(written, `is not analysed, since it is ${language === "workflow" ? "a workflow" : language}`),
    ]);
  }

  #script(source: string, isExpression: boolean): Script {
    return remember(this.#scripts, `${Number(isExpression)}${source}`, () => readScript(source, isExpression));
  }

  #partsOf(text: string): (string | Script)[] {
    if (text.includes("{{") && ESCAPED_BRACES.test(text))
      return [unparsed(text, "has a backslash before its braces, which n8n reads in more than one way")];
    // n8n also runs an expression that is never closed.
    const parts = text.split(/\{\{(.*?)(?:\}\}|$)/s);
    return parts.map((part, index) => (index % 2 === 0 ? part : this.#script(part, true)));
  }

  ofParts(all: (string | Script)[]): Value {
    const parts = all.filter((part) => part !== "");
    const scripts = parts.filter((part) => typeof part !== "string");
    const [first = "", second] = parts;
    if (typeof first === "string" && scripts.length === 0) {
      const key = `"${first}`;
      return { key, shape: key, literal: first, start: first, scripts, reads: [] };
    }
    const shape = JSON.stringify(parts.map((part) => (typeof part === "string" ? part : [part.shape])));
    const reads = scripts.flatMap((script) => script.reads);
    spend(COST.match * reads.length);
    return {
      key: shape + JSON.stringify(scripts.flatMap(({ nodeNames }) => nodeNames.map(this.#nameNow))),
      shape,
      start: typeof first === "string" ? first : first.start,
      lone: typeof first === "string" || second !== undefined ? undefined : first.lone,
      scripts,
      reads: reads.map((read) => (read.source === "node" ? { ...read, node: this.#nameNow(read.node) } : read)),
    };
  }
}

export const readsOf = (values: readonly Value[]): Read[] => values.flatMap(({ reads }) => reads);

/** One parameter in two versions. A side is absent where it is left out. */
export interface Difference {
  was?: Parameter;
  is?: Parameter;
}

export const eitherOf = ({ was, is }: Difference): Parameter => (is ?? was) as Parameter;

export function differencesOf(
  before: readonly Parameter[],
  after: readonly Parameter[],
  keyOf: (parameter: Parameter) => unknown = ({ key }) => key,
): Difference[] {
  spend(COST.match * (before.length + after.length));
  const earlier = new Map(before.map((each) => [each.id, each]));
  const differences: Difference[] = [];
  for (const is of after) {
    const was = earlier.get(is.id);
    earlier.delete(is.id);
    if (!was || keyOf(was) !== keyOf(is)) differences.push({ was, is });
  }
  return [...differences, ...[...earlier.values()].map((was) => ({ was }))];
}

/** The same for two lists with the same values, in any order. */
export const keyOfAll = (parameters: readonly Parameter[], form: "key" | "shape" = "key"): string =>
  JSON.stringify(parameters.map((each) => `${each.id} ${each[form]}`).sort());
