// Reads another runtime's files as a Harn bundle, which the rules can judge. The bundle is kept nowhere.

import type { Bundle } from "../../schema/bundle.js";
import type { RuntimeFiles } from "../../schema/document.js";
import type { Imported } from "../../schema/reports.js";
import { fault, faultsOf, malformed } from "../../util/errors.js";
import { parseJson, positionsInJson } from "../../util/json/parse.js";
import { stringifyAsWritten } from "../../util/json/spelling.js";
import { COST, type Limits, spend, spendOnText, withBudget } from "../../util/limits.js";
import { showAsSpelt } from "../../util/text.js";
import { linesInToml, parseToml } from "../../util/toml.js";
import { isObject, member, pointerTo } from "../../util/values.js";
import { YamlFile } from "../../util/yaml/parse.js";
import { BundleModel } from "../harn/model/bundle.js";
import { validate } from "../harn/validate/bundle.js";
import { descriptorOf } from "../runtimes.js";
import { type Syntax, Translation } from "./importer.js";
import { Section } from "./section.js";

interface Reader {
  parse(text: string, limits: Limits): unknown;
  /** The line of each dotted key, or of the nearest thing above it. */
  linesOf(text: string, keys: string[], limits: Limits): number[];
}

const pointersOf = (keys: string[]) => keys.map((key) => pointerTo(key.match(/[^.[\]]+/g) ?? []));

const READERS: Record<Syntax, Reader> = {
  json: { parse: parseJson, linesOf: (text, keys) => positionsInJson(text, pointersOf(keys)).map(({ line }) => line) },
  toml: { parse: parseToml, linesOf: linesInToml },
  yaml: {
    parse: (text, limits) => new YamlFile(text, limits, { merges: false }).toJson() ?? {},
    linesOf(text, keys, limits) {
      const file = new YamlFile(text, limits, { merges: false });
      return pointersOf(keys).map((pointer) => file.positionOf(pointer).line);
    },
  },
};

const withoutMark = (text: string) => text.replace(/^\uFEFF/, "");

export const linesOfKeys = (runtime: string, text: string, keys: string[], limits: Limits): number[] =>
  READERS[descriptorOf(runtime).syntax].linesOf(withoutMark(text), keys, limits);

function openFile(syntax: Syntax, name: string, text: string, limits: Limits): Section {
  spend(text.length * COST.importedCharacter);
  let value: unknown;
  const faults = faultsOf(() => {
    value = READERS[syntax].parse(withoutMark(text), limits);
  });
  if (faults.length === 0 && !isObject(value))
    faults.push(fault([], "The file holds no settings.", "Give it keys and values."));
  const pointer = pointerTo(["files", name]);
  if (faults.length > 0)
    throw malformed(faults.map((each) => ({ ...each, pointer, message: `In ${showAsSpelt(name)}: ${each.message}` })));
  return new Section(name, [], value);
}

/** Made from the files' names alone. Waivers are bound to it, so it never changes once released. */
export const importedIdOf = (runtime: string, names: readonly string[]): string =>
  `${runtime}:${descriptorOf(runtime).side.nameOf(names)}`;

function translate({ runtime, files }: RuntimeFiles, limits: Limits): Imported {
  const { syntax, side, importer } = descriptorOf(runtime);
  const names = Object.keys(files);
  const opened = side.open(runtime, names, (name) => openFile(syntax, name, member(files, name) ?? "", limits));
  return importer(new Translation(runtime, importedIdOf(runtime, names)), opened);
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
