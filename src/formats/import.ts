// Reads another runtime's files as a bundle. It loads the TOML and YAML parsers, so commands import it only when asked.

import type { Bundle } from "../schema/bundle.js";
import type { Imported } from "../schema/reports.js";
import type { RuntimeFiles } from "../schema/requests.js";
import { groupBy } from "../util/collections.js";
import { decode } from "../util/decode.js";
import { fault, faultsOf, malformed } from "../util/errors.js";
import { parseJson, positionsInJson } from "../util/json/parse.js";
import { stringifyAsWritten } from "../util/json/spelling.js";
import { COST, type Limits, spend, spendOnText, withBudget } from "../util/limits.js";
import { showAsSpelt } from "../util/text.js";
import { linesInToml, parseToml } from "../util/toml.js";
import { isObject, member, pointerTo } from "../util/values.js";
import { YamlFile } from "../util/yaml/parse.js";
import { displayName, type Locator, naming } from "./files.js";
import { BundleModel } from "./harn/model/bundle.js";
import { validate } from "./harn/validate/bundle.js";
import { type Syntax, Translation } from "./imported/importer.js";
import { Section } from "./imported/section.js";
import { descriptorOf } from "./runtimes.js";

const parseYaml = (text: string, limits: Limits) => new YamlFile(text, limits, { merges: false }).toJson() ?? {};

const PARSERS = { json: parseJson, toml: parseToml, yaml: parseYaml };

function openFile(syntax: Syntax, name: string, text: string, limits: Limits): Section {
  spend(text.length * COST.importedCharacter);
  let value: unknown;
  const faults = faultsOf(() => {
    value = PARSERS[syntax](text.replace(/^\uFEFF/, ""), limits);
  });
  if (faults.length === 0 && !isObject(value))
    faults.push(fault([], "The file holds no settings.", "Give it keys and values."));
  const pointer = pointerTo(["files", name]);
  if (faults.length > 0)
    throw malformed(faults.map((each) => ({ ...each, pointer, message: `In ${showAsSpelt(name)}: ${each.message}` })));
  return new Section(name, [], value);
}

function translate({ runtime, files }: RuntimeFiles, limits: Limits): Imported {
  const { syntax, side, importer } = descriptorOf(runtime);
  const opened = side.open(runtime, Object.keys(files), (name) =>
    openFile(syntax, name, member(files, name) ?? "", limits),
  );
  return importer(new Translation(runtime), opened);
}

/** Another runtime's configuration as a bundle that validates. */
export function importOf(request: RuntimeFiles, { limits }: { limits: Limits }): Imported {
  return withBudget(limits, () => {
    const { bundle: draft, warnings } = translate(request, limits);
    // An importer may repeat one long setting on every node.
    spendOnText(draft);
    // Written out and read again, it is exactly what a caller gets: no undefined, and within the limits.
    const bundle = parseJson(stringifyAsWritten(draft), limits, ["bundle"]) as Bundle;
    const { errors } = validate(new BundleModel(bundle, limits));
    if (errors.length === 0) return { bundle, warnings };
    throw malformed(errors.map(({ message, hint }) => fault(["files"], message, hint ?? "Fix the setting behind it.")));
  });
}

/** Each file's bytes, by its name. */
export type Contents = ReadonlyMap<string, Uint8Array>;

export interface ImportedFiles extends Imported {
  /** Points at the user's own key. */
  locate: Locator;
}

const pointersOf = (keys: string[]) => keys.map((key) => pointerTo(key.match(/[^.[\]]+/g) ?? []));

/** The line of each dotted key. */
const LINE_FINDERS: Record<Syntax, (text: string, keys: string[], limits: Limits) => number[]> = {
  json: (text, keys) => positionsInJson(text, pointersOf(keys)).map(({ line }) => line),
  toml: linesInToml,
  yaml(text, keys, limits) {
    const file = new YamlFile(text, limits, { merges: false });
    return pointersOf(keys).map((pointer) => file.positionOf(pointer).line);
  },
};

export async function importFiles(runtime: string, contents: Contents, limits: Limits): Promise<ImportedFiles> {
  const texts = new Map<string, string>();
  for (const [name, bytes] of contents) texts.set(displayName(name), await naming(name, async () => decode(bytes)));
  const [firstName = ""] = texts.keys();
  // A deleted key is known from the earlier file, which may have had another name.
  const fileNow = (file = "") =>
    [...texts.keys()].find((name) => name.split("/").at(-1) === file.split("/").at(-1)) ?? firstName;
  const locate: ImportedFiles["locate"] = (items) => {
    const places = items.map(({ source }) => ({ file: fileNow(source?.file), key: source?.key ?? "", line: 1 }));
    for (const [file, inFile] of groupBy(places, ({ file }) => file)) {
      const keys = inFile.map(({ key }) => key);
      const lines = LINE_FINDERS[descriptorOf(runtime).syntax](texts.get(file) ?? "", keys, limits);
      for (const [index, place] of inFile.entries()) place.line = lines[index] ?? 1;
    }
    return places.map(({ file, line }) => ({ file, line }));
  };
  return { ...importOf({ runtime, files: Object.fromEntries(texts) }, { limits }), locate };
}
