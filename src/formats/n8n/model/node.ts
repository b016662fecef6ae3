// One node as n8n would run it: with its defaults filled in, its operation classed, and a role for each parameter.

import type { N8nNode } from "../../../schema/document.js";
import { lazy, sortedUnique } from "../../../util/collections.js";
import { COST, spend } from "../../../util/limits.js";
import { isContainer, isObject, type JsonObject, listOr, member, type Path, valueAt } from "../../../util/values.js";
import { type Read, WHOLE_INPUT } from "../javascript/script.js";
import { type Generation, type Kind, type NodeType, namesIn, type Role, type TypeEntry } from "../table/table.js";
import { isComputed, listingOf, operationOf, textOf } from "./operation.js";
import {
  keyOfAll,
  type Leaf,
  leavesOf,
  type Parameter,
  parameterOf,
  type Value,
  type ValueReader,
} from "./parameters.js";
import { ANY, isQuery, kindOfMethod, type Request, requestOf } from "./request.js";

/** What a tool does to the world. Any but a read makes it an action. */
export type Effect = "read" | "write" | "delete" | "command";

const EFFECTS: Partial<Record<Kind, Effect>> = {
  read: "read",
  write: "write",
  message: "write",
  ask: "write",
  delete: "delete",
  command: "command",
};

export interface Credential {
  /** n8n binds by name only where there is no id. */
  key: string;
  type: string;
  id: string | null;
  name: string;
}

/** A parameter that is code, or one impure expression in any other. */
export interface Command extends Pick<Value, "key" | "reads"> {
  parameter: Parameter;
  expression?: string;
  impurity: string | undefined;
}

/** What `value` gives for an expression, or for a default that the table lacks. */
export const NOT_KNOWN = Symbol("not known");

/** The name under which a plain GET's origin counts as a parameter. It is all of its URL that is a target. */
export const ORIGIN = "origin of the URL";

function credentialsOf({ credentials }: N8nNode): Credential[] {
  return Object.entries(credentials ?? {}).flatMap(([type, written]) => {
    if (written == null) return [];
    const { id: given, name: label = "" } = isObject(written) ? written : { id: null, name: written };
    const [id, name] = [given, label].map((each) => (typeof each === "string" ? each : JSON.stringify(each ?? null)));
    const known = { type, id: given ? (id as string) : null, name: name as string };
    return { ...known, key: JSON.stringify([type, known.id, known.id ?? name]) };
  });
}

/** Some nodes look for `{{ }}` in these themselves, with or without the leading `=`. */
const TEMPLATES = ["html", "jsonOutput", "queryReplacement"];

/** These keep their place in a run even in a version that the table lacks. */
const LASTING_KINDS: Kind[] = ["trigger", "guard", "wait", "ask", "note"];

export class Node {
  /** In a comparison, a node of the earlier version goes by its later name. */
  readonly name: string;
  readonly spec: N8nNode;
  /** Its place in the document's list. */
  readonly index: number;
  /** Without the package, or the suffix `Tool`. A community node keeps both. */
  readonly type: string;
  readonly version: number;
  readonly isCommunity: boolean;
  /** A human-review tool, which stands between an agent and the tools that need a yes. */
  readonly isReview: boolean;
  readonly entry: TypeEntry | undefined;
  /** Undefined unless the table knows the node's type, version and operation. */
  readonly generation: Generation | undefined;
  /** `resource.operation`, as far as it has them. `*` is every operation. */
  readonly operation: string;
  readonly kind: Kind;
  readonly credentials: Credential[];
  readonly request: Request | undefined;
  /** Those that differ from their defaults. */
  readonly parameters: Parameter[];
  /** The names of the tools that it holds. Only a model may have more than one. */
  readonly tools: string[];
  readonly effect: Effect | undefined;
  readonly #written: JsonObject;
  readonly #reader: ValueReader;

  constructor(spec: N8nNode, index: number, name: string, reader: ValueReader) {
    spend(COST.parameter * 5);
    const listing = listingOf(spec.type);
    const { table, type, isCommunity, isReview } = listing;
    this.name = name;
    this.spec = spec;
    this.index = index;
    this.type = type;
    this.version = spec.typeVersion ?? 1;
    this.isCommunity = isCommunity;
    this.isReview = isReview;
    this.entry = table?.entry;
    this.credentials = credentialsOf(spec);
    this.#written = { ...table?.entry.implied, ...spec.parameters };
    this.#reader = reader;

    const { name: operation, kind, generation, selectors } = operationOf(spec, this.#written, listing);
    this.operation = operation;
    this.generation = generation;
    const leaves = leavesOf(this.#written).filter((leaf) => !this.#isIdle(leaf, selectors));
    const parameters = leaves.map((leaf) => this.#parameterOf(leaf, table, kind));
    const mayBePlain = this.credentials.length === 0 && this.generation !== undefined;
    this.request = this.entry?.isHttp ? requestOf(parameters, mayBePlain) : undefined;
    this.kind = this.#kindGiven(kind, parameters);
    this.parameters = this.#withTargets(parameters);
    const builtIns = this.withRole("builtIn").map((each) => this.builtInOf(each));
    this.effect = this.#effectOf() ?? (builtIns.length > 0 ? "read" : undefined);
    this.tools = sortedUnique([...(this.#effectOf() ? [this.#toolName()] : []), ...builtIns]);
  }

  /** Null if the table cannot tell, and undefined if it is empty. */
  #defaultOf(name: string): unknown {
    if (!this.generation) return null;
    const { defaults } = this.generation;
    const own = member(defaults, `${name}@${this.operation}`);
    return member(this.entry?.defaults, name) ?? (own === undefined ? member(defaults, name) : own);
  }

  /** Whether a run goes the same without it. */
  #isIdle({ path, keys: [name = ""], written }: Leaf, selectors: string[]): boolean {
    if (path.length > 1) return false;
    if (selectors.includes(name) || (isContainer(written) && !Array.isArray(written))) return true;
    const language = member(this.entry?.code, name);
    const chosen = this.entry?.code?.pythonCode ? textOf(this.#written.language ?? "javaScript") : ANY;
    if (language && chosen !== ANY) return (chosen === "javaScript") !== (language === "JavaScript");
    const usual = this.#defaultOf(name);
    return usual === undefined ? written === false || written === "" || Array.isArray(written) : usual === written;
  }

  #parameterOf(leaf: Leaf, table: NodeType | undefined, kind: Kind): Parameter {
    const { keys } = leaf;
    const language = member(this.entry?.code, keys[0] ?? "");
    if (language) return parameterOf(leaf, this.#reader.readCode(leaf, language), "code", language);
    const isLabel = keys.at(-1)?.startsWith("cachedResult");
    const listed = this.generation ? table?.roleOf(keys, kind === "ask") : isLabel ? "cosmetic" : undefined;
    const role = listed === "builtIn" && leaf.written === false ? "cosmetic" : (listed ?? "setting");
    return parameterOf(leaf, this.#reader.read(leaf, !table || TEMPLATES.includes(keys.at(-1) ?? "")), role);
  }

  #kindGiven(listed: Kind, parameters: Parameter[]): Kind {
    if (!this.generation) return LASTING_KINDS.includes(listed) ? listed : "command";
    if (this.request) return kindOfMethod(this.request.method);
    return listed === "computes" && parameters.some(isCommand) ? "command" : listed;
  }

  #effectOf(): Effect | undefined {
    if (this.kind === "trigger" || this.kind === "note") return undefined;
    return this.generation ? EFFECTS[this.kind] : "command";
  }

  /** Makes a target of whatever else aims a tool or opens a trigger. */
  #withTargets(parameters: Parameter[]): Parameter[] {
    if (this.kind !== "trigger" && !this.#effectOf()) return parameters;
    const addsRows = /(^|\.)(append|create|insert)$/.test(this.operation);
    const matched = valueAt(this.#written, ["columns", "matchingColumns"]);
    const isMatched = (column: unknown) =>
      typeof matched === "string" || listOr(matched).some((each) => each === column || isComputed(each));

    const roleOf = ({ role, keys: [first = "", second, third] }: Parameter): Role => {
      if (this.request?.isPlain && (first === "url" || isQuery(first))) return "content";
      if (first === "columns" && second === "matchingColumns" && addsRows) return "cosmetic";
      // The value in the column that is matched says which row is changed.
      if (first === "columns" && second === "value" && !addsRows && (!third || isMatched(third))) return "target";
      return role === "setting" ? "target" : role;
    };

    const own = parameters.map((each) => ({ ...each, role: roleOf(each) }));
    if (this.request?.isPlain) return [...own, this.#target(ORIGIN, this.request.origin)];
    return this.#isFoundById() ? [...own, this.#target("webhookId", this.spec.webhookId)] : own;
  }

  #target(name: string, written: unknown): Parameter {
    const leaf = { path: [name], keys: [name], written, json: JSON.stringify(written ?? null) };
    return parameterOf(leaf, this.#reader.read(leaf), "target");
  }

  /** Whether its `webhookId` is part of the address at which it listens. */
  #isFoundById(): boolean {
    if (this.entry?.caller !== "web" || (this.type === "chatTrigger" && !this.#written.public)) return false;
    const path = this.#written.path || valueAt(this.#written, ["options", "path"]);
    return typeof path !== "string" || path === "" || path.includes(":");
  }

  #toolName(): string {
    if (this.request) return `http.${this.request.method}.${this.request.host}`;
    return this.operation && !this.isReview ? `${this.type}.${this.operation}` : this.type;
  }

  /** The name of the tool that a parameter turns on, such as `lmChatOpenAi.webSearch`. */
  builtInOf({ keys, literal }: Parameter): string {
    return `${this.type}.${keys[1] ?? literal ?? ANY}`;
  }

  withRole(...roles: Role[]): Parameter[] {
    return this.parameters.filter(({ role }) => roles.includes(role));
  }

  /** All but the labels, and whatever else no run looks at. */
  meaningful(): Parameter[] {
    return this.parameters.filter(({ role }) => role !== "cosmetic");
  }

  /** What a parameter always is, whether it is written or left to its default. */
  value(...path: Path): unknown {
    const written = valueAt(this.#written, path);
    if (typeof written === "string") return isComputed(written) ? NOT_KNOWN : textOf(written);
    if (written != null || path.length > 1) return written ?? undefined;
    const usual = this.#defaultOf(String(path[0]));
    return usual === null ? NOT_KNOWN : usual;
  }

  hasTypeOf(other: Node): boolean {
    return this.type === other.type && this.entry === other.entry && this.isCommunity === other.isCommunity;
  }

  /** It is a Code node, or the like. A query and a shell command are no scripts. */
  get hasScript(): boolean {
    return this.parameters.some(({ language }) => language && language !== "SQL" && language !== "shell");
  }

  get isDisabled(): boolean {
    return this.spec.disabled === true;
  }

  get isAction(): boolean {
    return this.effect !== undefined && this.effect !== "read";
  }

  /** A node that fails then hands its input to its first output, as if that were its result. */
  get continuesOnError(): boolean {
    return this.spec.onError === "continueRegularOutput" || this.spec.continueOnFail === true;
  }

  get hasTimeLimit(): boolean {
    if (this.kind === "wait") return Boolean(this.value("limitWaitTime"));
    return this.kind === "ask" && this.value("options", "limitWaitTime") !== undefined;
  }

  /** The company that its model's requests go to. */
  get provider(): string | undefined {
    return this.kind === "model" ? this.entry?.provider : undefined;
  }

  /** Its code that can do more than compute, and its expressions that can. */
  readonly commands = lazy(() =>
    this.parameters.flatMap((parameter): Command[] => {
      const impure = parameter.scripts.filter(isImpure);
      if (isCommand(parameter))
        return [{ parameter, key: parameter.key, reads: parameter.reads, impurity: impure[0]?.impurity }];
      return impure.map((script) => {
        const { key, reads } = this.#reader.ofParts([script]);
        return { parameter, expression: script.source, key, reads, impurity: script.impurity };
      });
    }),
  );

  /** As much of a Code node's pure script as one field of its result depends on, if that can be told. */
  codeFor(field: string): Value | undefined {
    const [script] =
      this.type === "code" || this.type === "function" ? this.withRole("code").flatMap(({ scripts }) => scripts) : [];
    const part = script?.partFor?.(field);
    return part ? this.#reader.ofParts([part]) : undefined;
  }

  /** Whether running it can do anything but compute. */
  get reachesOut(): boolean {
    return this.effect !== undefined || this.commands().length > 0;
  }

  /** What it takes from its input with no expression saying so: as what it acts on, and as what it stores. */
  readonly impliedReads = lazy((): { target: Read[]; content: Read[] } => {
    const mapping = this.value("columns", "mappingMode") ?? this.value("dataMode") ?? this.value("dataToSend");
    const mapsInput = this.generation !== undefined && mapping === "autoMapInputData";
    const isMatched = ({ keys }: Parameter) => /^(matchingColumns|columnToMatchOn)$/.test(keys.at(-1) ?? "");
    const rows = mapsInput ? this.withRole("target").filter(isMatched) : [];
    const listed = namesIn(this.entry?.readsInput);
    const takesAll = listed.includes(ANY) || listed.includes(this.operation);
    const runsCode = this.hasScript && this.kind === "command";
    // An agent gives its tool what the model wrote, and not its own input.
    const isCalledByAgent = /^(tool|retriever)/.test(this.type);
    return {
      target: [
        ...((takesAll || runsCode) && !isCalledByAgent ? [WHOLE_INPUT] : []),
        ...rows.map(({ literal }): Read => ({ source: "input", path: literal === undefined ? [] : [String(literal)] })),
      ],
      content: mapsInput ? [WHOLE_INPUT] : [],
    };
  });

  /** The same for two nodes that make the same output from the same input. */
  readonly definition = lazy(() => {
    const parameters = this.parameters.filter(({ role }) => !["cosmetic", "prompt", "timeLimit"].includes(role));
    return JSON.stringify([this.type, this.generation?.from ?? this.version, this.operation, keyOfAll(parameters)]);
  });

  /** The same for twins: two nodes that do one thing to one target, whatever they say. */
  readonly signature = lazy(() => this.signatureBy("key"));

  signatureBy(form: "key" | "shape"): string {
    const aims = keyOfAll(this.withRole("target", "admits", "builtIn"), form);
    const code = form === "key" ? this.commands().map(({ parameter, key }) => parameter.id + key) : [];
    const credentials = this.credentials.map(({ key }) => key).sort();
    return JSON.stringify([this.type, this.isCommunity, this.operation, aims, code.sort(), credentials]);
  }
}

const isImpure = ({ impurity }: { impurity?: string }) => impurity !== undefined;

const isCommand = ({ language, scripts }: Parameter) =>
  language !== undefined && (language !== "JavaScript" || scripts.some(isImpure));
