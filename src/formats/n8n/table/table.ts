// What each type of n8n node does. `types.json` is our own judgement of them. `versions.json` has the identifiers and
// defaults that n8n publishes, and `scripts/n8n-versions.ts` checks it. Neither is read until a workflow needs it.
//
// An operation that is not classed is a write, and a parameter that is not listed is a target, so an entry that says
// too little only stops more. After adding one, build, and run `tsx scripts/n8n-versions.ts N8N/node_modules --write`.
// Read the list that it prints of what counts as a read: a write among those is the mistake that matters.

import { createRequire } from "node:module";
import { lazy } from "../../../util/collections.js";

/** What a node is to a run. */
export type Kind =
  | "trigger"
  | "note"
  /** It only routes or delays items. */
  | "passes"
  /** It drops or routes items by a test. */
  | "guard"
  /** It waits for an answer from whoever has the resume URL. */
  | "wait"
  | "set"
  /** It makes new items from its input, and reaches nothing. */
  | "computes"
  | "model"
  | "read"
  | "write"
  /** A write that only sends a message. */
  | "message"
  /** A message that waits for a person's answer. */
  | "ask"
  | "delete"
  | "command";

const LISTED_ROLES = [
  /** Who, where, which row, how many. It is the role of whatever is not listed for a tool or a trigger. */
  "target",
  /** What an action says or stores, or the shape of what a node gives back. */
  "content",
  /** What a model is told. */
  "prompt",
  "schedule",
  /** What a trigger tells its caller. */
  "answer",
  /** How long an ask waits. */
  "timeLimit",
  /** Which of an MCP server's tools an agent gets. */
  "admits",
  /** The tools that a model's provider runs for it. */
  "builtIn",
  "cosmetic",
] as const;

/** What a parameter is for. `setting` is any other parameter of a node that is neither a tool nor a trigger. */
export type Role = (typeof LISTED_ROLES)[number] | "code" | "setting";

export type Language = "JavaScript" | "Python" | "SQL" | "shell" | "LangChain" | "workflow";

/** Names, with spaces between them. A parameter's name covers all that is inside it, and `*.key` is a key anywhere. */
type Names = string;

type RoleLists = Partial<Record<(typeof LISTED_ROLES)[number], Names>>;

/** One entry of `types.json`. */
export interface TypeEntry extends RoleLists {
  /** Without it, an operation is classed by `kinds`, then by its verb, and otherwise as a write. */
  kind?: Kind;
  /** The parameter that picks the operation. It is `operation` where there is no `kind`. */
  selector?: string;
  /** Operations, alone or as `resource.operation`. */
  kinds?: Partial<Record<Kind, Names>>;
  /** A parameter's value that settles the operation, whatever else is written. */
  overrides?: { parameter: string; value: string; operation: string };
  code?: Record<string, Language>;

  /** Defaults that n8n's own description leaves in doubt. */
  defaults?: Record<string, unknown>;
  /** Defaults that are expressions, and so must be traced. */
  implied?: Record<string, string>;
  /** The operations, each with its resource if it has one, that are aimed by their whole input. `*` is all. */
  readsInput?: Names;
  /** A model step that hands its items on, as a classifier does. */
  passesInput?: boolean;
  /** It replies to the trigger's caller. */
  answers?: boolean;
  /** Who starts the trigger: n8n's own users and workflows, whoever has its URL, or whoever writes to a bot. */
  caller?: "n8n" | "web" | "chat";
  isHttp?: boolean;
  provider?: string;
  /** For sentences: what it acts on, or else all that it does. */
  app?: string;
  does?: string;
}

/** The versions of a type that have the same parameters and operations. */
export interface Generation {
  from: number;
  /** By resource, which is "" where the type has none. The default comes first, among both. */
  operations?: Record<string, Names>;
  /** Those that are not empty, by `name` or `name@resource.operation`. Null is one that cannot be told. */
  defaults?: Record<string, unknown>;
}

/** One entry of `versions.json`. */
export interface Versions {
  latest: number;
  generations: Generation[];
}

export interface TypesFile {
  verbs: Partial<Record<Kind, Names>>;
  everyType: RoleLists;
  everyAsk: RoleLists;
  nouns: Record<string, Names>;
  /** A key may name several types. Those of n8n's AI package start with `ai.`. */
  types: Record<Names, TypeEntry>;
}

export const namesIn = (names: Names = ""): string[] => names.split(" ").filter(Boolean);

/** From `{read: "get list"}` to a map from `get` and `list` to `read`. */
function inverted<Key extends string>(lists: Partial<Record<Key, Names>>, keys = Object.keys(lists) as Key[]) {
  return new Map(keys.flatMap((key) => namesIn(lists[key]).map((name) => [name, key] as const)));
}

/** The value for the longest start of a dotted name, or for one of its keys wherever that stands. */
function lookUp<Value>(values: ReadonlyMap<string, Value>, keys: readonly string[]): Value | undefined {
  for (let length = keys.length; length > 0; length--) {
    const value = values.get(keys.slice(0, length).join(".")) ?? values.get(`*.${keys[length - 1]}`);
    if (value) return value;
  }
  return undefined;
}

export class NodeType {
  readonly #roles = lazy(() => rolesIn(table().everyType, this.entry));
  readonly #rolesOfAsk = lazy(() => rolesIn(table().everyType, this.entry, table().everyAsk));
  readonly #kinds = lazy(() => inverted(this.entry.kinds ?? {}));

  constructor(
    readonly entry: TypeEntry,
    readonly versions: Versions,
  ) {}

  /** Undefined for a version that is newer than the table. */
  generationOf(version: number): Generation | undefined {
    return version > this.versions.latest
      ? undefined
      : this.versions.generations.findLast(({ from }) => from <= version);
  }

  kindOf(resource: string, operation: string): Kind {
    const own = this.#kinds().get(`${resource}.${operation}`) ?? this.#kinds().get(operation);
    return own ?? this.entry.kind ?? table().verbs.get(operation) ?? "write";
  }

  /** `keys` leads to a parameter, without the indexes of lists. */
  roleOf(keys: readonly string[], isAsk: boolean): Role | undefined {
    return lookUp(isAsk ? this.#rolesOfAsk() : this.#roles(), keys);
  }
}

const rolesIn = (...lists: RoleLists[]) =>
  new Map<string, Role>(lists.flatMap((each) => [...inverted(each, [...LISTED_ROLES])]));

const table = lazy(() => {
  const load = createRequire(import.meta.url);
  const file: TypesFile = load("#n8n/types");
  const versions: Record<string, Versions> = load("#n8n/versions");
  const types = Object.entries(file.types).flatMap(([names, entry]) =>
    namesIn(names).map((name) => [name, new NodeType(entry, versions[name] as Versions)] as const),
  );
  return { ...file, verbs: inverted(file.verbs), nouns: inverted(file.nouns), types: new Map(types) };
});

export const typeNamed = (name: string): NodeType | undefined => table().types.get(name);

/** What a reviewer calls a parameter, if that is not its own name. */
export const nounFor = (keys: readonly string[]): string | undefined => lookUp(table().nouns, keys);
