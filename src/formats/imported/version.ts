// One version of a runtime's files, with its translation. The rules speak of the translation, which the user has never
// seen, so all that they say is pointed back at the user's own file and line here.

import type { Bundle } from "../../schema/bundle.js";
import type { RuntimeFiles } from "../../schema/document.js";
import type { Diagnostic, EditableField, GraphExport, Location, ValidationReport } from "../../schema/reports.js";
import { groupBy } from "../../util/collections.js";
import { type Fault, fault, faultsOf, malformed } from "../../util/errors.js";
import type { Limits } from "../../util/limits.js";
import { showAsSpelt } from "../../util/text.js";
import { member, pathOf, pointerTo } from "../../util/values.js";
import type { Fact } from "../format.js";
import { diagnosticsInGraph } from "../graph-export.js";
import { type Source, sourceOf } from "../harn/model/runtime-settings.js";
import { descriptorOf } from "../runtimes.js";
import type { Origin } from "../settings.js";
import { baseNameOf } from "./importer.js";
import { importOf, linesOfKeys } from "./translate.js";

/** The id is always known here, though a document has none of its own. */
interface Reading {
  limits: Limits;
  origin: Origin;
}

/** Absolute, or with a `.` or `..`, or naming no file. A host that writes the files out must stay in its folder. */
const UNSAFE_NAME = /^([a-z]:)?[/\\]|(^|[/\\])\.{0,2}([/\\]|$)|\0/i;

/** What is wrong with the files before any is parsed. What the importer did not read would be signed, and not judged. */
function fileFaults({ runtime, files }: RuntimeFiles): Fault[] {
  const { namesInFolder } = descriptorOf(runtime).side;
  return Object.entries(files).flatMap(([name, text]) => {
    const refuse = (complaint: string, hint: string) =>
      fault(["files", name], `${showAsSpelt(name)} ${complaint}.`, hint);
    if (UNSAFE_NAME.test(name)) return refuse("is no name of a file inside a folder", "Use the file's base name.");
    if (namesInFolder && !namesInFolder.includes(baseNameOf(name))) {
      const hint = `Leave it out. ${runtime} is judged by ${namesInFolder.join(" and ")}.`;
      return refuse("would not be read, so no change to it could be judged", hint);
    }
    return /\p{Surrogate}/u.test(text)
      ? refuse("has half of a surrogate pair, which no file can hold", "Remove it.")
      : [];
  });
}

export class Version {
  readonly document: RuntimeFiles;
  /** Why the runtime would refuse the files. If there is any, the bundle is an empty stand-in. */
  readonly faults: (Fault & Pick<Diagnostic, "location">)[];
  /** What the runtime would silently drop. */
  readonly warnings: Diagnostic[] = [];
  bundle: Bundle;
  readonly #limits: Limits;
  /** Each file's name in the document, by the path that people know it under. */
  readonly #names: Map<string, string>;

  constructor(document: RuntimeFiles, { limits, origin: { id, paths } }: Reading) {
    const { runtime, files } = document;
    this.document = document;
    this.bundle = { schema_version: 1, id };
    this.#limits = limits;
    this.#names = new Map(Object.keys(files).map((name) => [member(paths, name) ?? name, name]));
    this.faults = fileFaults(document);
    if (this.faults.length > 0) return;

    const byPath = Object.fromEntries([...this.#names].map(([path, name]) => [path, files[name] ?? ""]));
    this.faults = faultsOf(() => {
      const { bundle, warnings } = importOf({ runtime, files: byPath }, { limits });
      this.bundle = { ...bundle, id };
      this.warnings.push(...this.#placed(warnings, ({ pointer, path }) => ({ file: fileIn(pointer), key: path })));
    }).map((each) => {
      const file = fileIn(each.pointer);
      return { ...each, pointer: this.#pointerTo(file), ...(each.line && { location: { file, line: each.line } }) };
    });
  }

  /** Throws its faults, as those of a request's `slot`. */
  readable(...slot: string[]): this {
    if (this.faults.length === 0) return this;
    const inSlot = ({ location: _location, ...each }: Version["faults"][number]) => {
      return { ...each, pointer: pointerTo(slot) + each.pointer };
    };
    throw malformed(this.faults.map(inSlot));
  }

  #pointerTo(path: string): string {
    const name = this.#names.get(path);
    return pointerTo(name === undefined ? ["files"] : ["files", name]);
  }

  /** Each item with the pointer and the line of its source. A file that is gone has no line. */
  #placed<Item extends object>(items: readonly Item[], sourceIn: (item: Item) => Source | undefined) {
    const [firstFile = ""] = this.#names.keys();
    const places = items.map((item) => ({ item, file: firstFile, key: "", ...sourceIn(item), line: 0 }));
    for (const [file, inFile] of groupBy(places, ({ file }) => file)) {
      const text = member(this.document.files, this.#names.get(file) ?? "");
      const keys = inFile.map(({ key }) => key);
      const lines = text === undefined ? [] : linesOfKeys(this.document.runtime, text, keys, this.#limits);
      for (const [index, place] of inFile.entries()) place.line = lines[index] ?? 0;
    }
    return places.map(({ item, file, line }): Item & { pointer: string; location?: Location } => ({
      ...item,
      pointer: this.#pointerTo(file),
      ...(line > 0 && { location: { file, line } }),
    }));
  }

  facts(facts: readonly Fact[]): Fact[] {
    return this.#placed(facts, ({ source }) => source);
  }

  diagnostics(diagnostics: readonly Diagnostic[]): Diagnostic[] {
    const sourceIn = ({ pointer }: Diagnostic) => sourceOf([this.bundle], pathOf(pointer));
    return this.#placed(diagnostics, sourceIn).map((each, index) => {
      return { ...each, path: sourceIn(diagnostics[index] ?? each)?.key ?? "" };
    });
  }

  validation(report: ValidationReport): ValidationReport {
    const warnings = [...this.warnings, ...this.diagnostics(report.warnings)];
    return { ...report, runtime: this.document.runtime, errors: this.diagnostics(report.errors), warnings };
  }

  /** A patch can set a file's text, and no field of the translation. */
  export(graph: GraphExport, { errors, warnings }: ValidationReport): GraphExport {
    const editable = (name: string): EditableField => {
      const json_pointer = pointerTo(["files", name]);
      return { id: `files.${name}`, label: name, json_pointer, value_type: "string", required: true, enum_values: [] };
    };
    return {
      ...graph,
      nodes: graph.nodes.map((node) => ({ ...node, editable_fields: [] })),
      diagnostics: diagnosticsInGraph([...errors, ...warnings]),
      editable_fields: Object.keys(this.document.files).sort().map(editable),
    };
  }
}

const fileIn = (pointer: string) => pathOf(pointer)[1] ?? "";
