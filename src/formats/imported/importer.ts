// What it takes to read another runtime's files as a Harn bundle. Each runtime has one file beside this.

import { posix } from "node:path";
import type { Bundle, Edge, Node } from "../../schema/bundle.js";
import type { Capability } from "../../schema/policies.js";
import type { Diagnostic, Imported } from "../../schema/reports.js";
import { sortedUnique } from "../../util/collections.js";
import { fault, malformed } from "../../util/errors.js";
import { didYouMean, showAsSpelt } from "../../util/text.js";
import { isObject, type JsonObject, type Path, pointerTo, setMember } from "../../util/values.js";
import { type ImportedFrom, SETTINGS_PATH, type Source } from "../harn/model/runtime-settings.js";
import { Tools } from "../harn/model/tools.js";
import type { Section } from "./section.js";

export type Syntax = "json" | "toml" | "yaml";

/** All that patchgate knows of another runtime. */
export interface RuntimeDescriptor<Files = unknown> {
  name: string;
  syntax: Syntax;
  /** Its files, and how they are found. */
  side: Side<Files>;
  /** Reads those files into `out`, and finishes it. */
  importer(out: Translation, files: Files): Imported;
}

/** How the files of one side of a comparison are found. */
export interface Side<Files> {
  /** The files that a folder stands for, if a side is a folder. */
  namesInFolder?: readonly string[];
  /** Whether a pattern of the config takes in a file. */
  isTakenIn(path: string, matchesPattern: (path: string) => boolean): boolean;
  /** The side that a file belongs to. */
  around(path: string): { name: string; paths: string[] };
  /** What a side with these files is called. */
  nameOf(sent: readonly string[]): string;
  /** The file of another version that plays the same part as this one. */
  counterpartOf(name: string, others: readonly string[]): string | undefined;
  /** Opens the files that make the side, among those that were sent. */
  open(runtime: string, sent: readonly string[], openFile: (name: string) => Section): Files;
}

/** A name may have been written on Windows. */
export const baseNameOf = (path: string): string => path.split(/[\\/]/).at(-1) ?? "";

/** A side is one file, of any name. */
export const ONE_FILE: Side<Section> = {
  isTakenIn: (path, matchesPattern) => matchesPattern(path),
  around: (path) => ({ name: path, paths: [path] }),
  nameOf: ([name = ""]) => name,
  counterpartOf: (_name, [other]) => other,
  open(runtime, sent, openFile) {
    const [name] = sent;
    if (name !== undefined && sent.length === 1) return openFile(name);
    throw malformed([fault(["files"], `${runtime} has one file, and ${sent.length} were given.`, "Send exactly one.")]);
  },
};

/** A side is a folder with files of these names, of which some may be missing. They are opened in this order. */
export function folderOf(names: readonly string[]): Side<(Section | undefined)[]> {
  return {
    namesInFolder: names,
    // A pattern may name the folder, or the files in it.
    isTakenIn: (path, matchesPattern) =>
      names.includes(posix.basename(path)) && (matchesPattern(path) || matchesPattern(posix.dirname(path))),
    around(path) {
      const folder = posix.dirname(path);
      return { name: folder, paths: names.map((name) => posix.join(folder, name)) };
    },
    nameOf(sent) {
      const [first = ""] = names.flatMap((name) => sent.filter((path) => baseNameOf(path) === name));
      return first.replace(/[^/]*$/, "");
    },
    counterpartOf: (name, others) => others.find((other) => baseNameOf(other) === baseNameOf(name)),
    open(runtime, sent, openFile) {
      const files = names.map((wanted) => {
        const [name, twin] = sent.filter((path) => baseNameOf(path) === wanted);
        if (twin) throw malformed([fault(["files", twin], `There are two files named ${wanted}.`, "Send one.")]);
        return name === undefined ? undefined : openFile(name);
      });
      if (files.some(Boolean)) return files;
      const message = `${names.length === 2 ? "Neither" : "None"} of ${runtime}'s files was given.`;
      throw malformed([fault(["files"], message, `Name them ${names.join(" and ")}.`)]);
    },
  };
}

/** A name that is no pattern, whatever it contains. */
export const exactName = (name: string): string =>
  name.replace(/[*?[{%]/g, (char) => `%${char.charCodeAt(0).toString(16)}`);

/** Exactly these tools. An empty list alone would mean all of them. */
export const only = (tools: Iterable<string>): Capability => {
  const list = sortedUnique(tools);
  return list.length > 0 ? { tools: list } : { tools_restricted: true };
};

/** A bundle in the making, which notes the user's own key behind each part. */
export class Translation {
  readonly edges: Edge[] = [];
  readonly extras: Pick<Bundle, "triggers" | "metadata" | "policy"> = {};
  readonly #runtime: string;
  readonly #id: string;
  readonly #nodes: Record<string, Node> = {};
  readonly #toolPolicy: JsonObject = {};
  readonly #settings: JsonObject = {};
  readonly #opaque: JsonObject = {};
  readonly #opaqueOfNodes: JsonObject = {};
  readonly #sources: ImportedFrom["sources"] = {};
  readonly #warnings: Diagnostic[] = [];

  constructor(runtime: string, id: string) {
    this.#id = id;
    this.#runtime = runtime;
  }

  trace(path: Path, source: Source): void {
    this.#sources[pointerTo(path)] = source;
  }

  hasNode(id: string): boolean {
    return Object.hasOwn(this.#nodes, id);
  }

  /** `fields` gives the source of each part of the node, by its path from there, such as `model_policy/model`. */
  node(id: string, node: Node, source: Source, fields: Record<string, Source> = {}): void {
    setMember(this.#nodes, id, node);
    this.trace(["workflow", "nodes", id], source);
    for (const [field, each] of Object.entries(fields))
      this.trace(["workflow", "nodes", id, ...field.split("/")], each);
  }

  toolTerms(tool: string, terms: JsonObject, source: Source): void {
    setMember(this.#toolPolicy, tool, terms);
    this.trace(["policy", "tool_policy", tool], source);
  }

  /** A setting under `metadata.patchgate`, such as `budgets/max_steps`. An undefined value is left out. */
  setting(place: string, value: unknown, source: Source): void {
    const [key = "", inner] = place.split("/");
    this.trace([...SETTINGS_PATH, ...place.split("/")], source);
    if (value === undefined) return;
    this.#settings[key] = inner ? { ...(this.#settings[key] as JsonObject), [inner]: value } : value;
  }

  /** Keeps what was not read from a section, so that changing it is rejected. */
  keepRest(section: Section, under = "settings"): void {
    this.#opaque[under] = section.rest();
    this.#traceAll([...SETTINGS_PATH, "opaque", under], this.#opaque[under], section, []);
  }

  /** The same, for settings that may leave with their node. */
  keepRestOf(node: string, section: Section): void {
    const rest = section.rest();
    if (Object.keys(rest).length === 0) return;
    setMember(this.#opaqueOfNodes, node, rest);
    this.#traceAll([...SETTINGS_PATH, "opaque", "nodes", node], rest, section, []);
  }

  /** Keeps settings that may leave with their tool. */
  keepForTool(tool: string, settings: JsonObject, source: Source): void {
    this.#opaque.tools ??= {};
    setMember(this.#opaque.tools as JsonObject, tool, settings);
    this.trace([...SETTINGS_PATH, "opaque", "tools", tool], source);
  }

  #traceAll(base: Path, value: unknown, section: Section, keys: string[]): void {
    this.trace([...base, ...keys], section.source(...keys));
    if (isObject(value))
      for (const [key, inner] of Object.entries(value)) this.#traceAll(base, inner, section, [...keys, key]);
  }

  warn(code: string, { file, key }: Source, message: string, hint?: string): void {
    const pointer = pointerTo(["files", file]);
    const place = key ? `In ${showAsSpelt(file)}, ${showAsSpelt(key)}` : showAsSpelt(file);
    const told = { message: `${place} ${message}.`, node_id: null, hint: hint ?? null };
    this.#warnings.push({ severity: "warning", code, path: key, pointer, ...told });
  }

  /** For a runtime that ignores what it does not know. */
  warnOfUnknownKeys(section: Section, known: readonly string[]): Section {
    for (const key of section.unknownKeys(known)) {
      const message = `is not a known key, so ${this.#runtime} may ignore it`;
      this.warn("ignored", section.source(key), message, didYouMean(key, known));
    }
    return section;
  }

  finish(entry: string): Imported {
    const tools = Object.values(this.#nodes).flatMap((node) => [
      ...new Tools(node.tools).list.map((tool) => tool.name),
      ...(node.capability_policy?.tools ?? []),
    ]);
    const { metadata, policy, triggers = [{ id: "start", kind: "manual" }] } = this.extras;

    const bundle: Bundle = {
      schema_version: 1,
      id: this.#id,
      version: "imported",
      triggers,
      workflow: { id: this.#runtime, entry, nodes: this.#nodes, edges: this.edges, capability_policy: only(tools) },
      policy: { ...policy, tool_policy: this.#toolPolicy },
      metadata: {
        ...metadata,
        patchgate: { ...this.#settings, opaque: { ...this.#opaque, nodes: this.#opaqueOfNodes } },
        imported_from: { runtime: this.#runtime, sources: this.#sources },
      },
    };
    return { bundle, warnings: this.#warnings };
  }
}
