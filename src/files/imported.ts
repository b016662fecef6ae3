import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Syntax } from "../importers/descriptor.js";
import { importOf } from "../importers/import.js";
import { descriptorOf } from "../importers/registry.js";
import { decode } from "../input/decode.js";
import { positionsInJson } from "../input/json/positions.js";
import { linesInToml } from "../input/toml/lines.js";
import { YamlFile } from "../input/yaml/file.js";
import type { Locator } from "../report/results.js";
import type { Imported } from "../schema/bundle-reports.js";
import { groupBy } from "../support/collections.js";
import type { Limits } from "../support/limits.js";
import { pointerTo } from "../support/pointer.js";
import { readInput } from "./disk.js";
import { naming } from "./document.js";
import { displayName } from "./locate.js";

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

export async function importFiles(
  runtime: string,
  contents: ReadonlyMap<string, Uint8Array>,
  limits: Limits,
): Promise<ImportedFiles> {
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

/** Where a side is a folder, that folder stands for the files in it. */
export async function loadImported(runtime: string, paths: readonly string[], limits: Limits): Promise<ImportedFiles> {
  const { namesInFolder } = descriptorOf(runtime).side;
  const expand = (path: string) =>
    namesInFolder && existsSync(path) && statSync(path).isDirectory()
      ? namesInFolder.map((name) => join(path, name)).filter(existsSync)
      : [path];
  const contents = new Map<string, Uint8Array>();
  for (const path of paths.flatMap(expand)) contents.set(path, await naming(path, () => readInput(path, limits)));
  return importFiles(runtime, contents, limits);
}
