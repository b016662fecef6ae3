// A workflow's document as people keep it: in one file, or in the files of another runtime. Nothing here touches the disk.

import type { RuntimeFiles, WorkflowDocument } from "../schema/document.js";
import type { Diagnostic } from "../schema/reports.js";
import { isRuntimeFiles } from "../schema/runtime-of.js";
import { exactText } from "../util/decode.js";
import { checkLimit, type Limits } from "../util/limits.js";
import { member, pathOf } from "../util/values.js";
import { displayName, type Locator, locateIn, naming, type ParsedFile, parseDocument } from "./files.js";
import { baseNameOf } from "./imported/importer.js";
import { importedIdOf } from "./imported/translate.js";
import { formatFor, idOf } from "./index.js";
import { sideOf } from "./runtimes.js";
import type { Origin } from "./settings.js";

/** Each file's bytes, by its path. */
export type Contents = ReadonlyMap<string, Uint8Array>;

export interface SavedDocument {
  value: WorkflowDocument;
  origin: Origin;
  locate: Locator;
  /** Only if one file holds the whole document. */
  file?: ParsedFile<WorkflowDocument>;
}

/** The text of each file, by its path. */
export async function textsOf(contents: Contents, limits: Limits): Promise<Record<string, string>> {
  const texts: [string, string][] = [];
  for (const [path, bytes] of contents) {
    checkLimit("maxBytes", bytes.length, limits);
    texts.push([displayName(path), await naming(path, async () => exactText(bytes))]);
  }
  return Object.fromEntries(texts);
}

/** With a `runtime`, the files are that runtime's own, and each takes its base name. Otherwise one holds the document. */
export async function openSaved(
  contents: Contents,
  runtime: string | undefined,
  limits: Limits,
): Promise<SavedDocument> {
  if (runtime !== undefined) {
    const texts = await textsOf(contents, limits);
    return ofFiles(runtime, texts, importedIdOf(runtime, Object.keys(texts)), baseNameOf);
  }
  const [[path, bytes]] = [...contents] as [[string, Uint8Array]];
  const file = await parseDocument("WorkflowDocument", path, bytes, limits);
  return { value: file.value, origin: { id: idOf(file.value) ?? "" }, locate: locateIn(file), file };
}

function ofFiles(runtime: string, texts: Record<string, string>, id: string, nameOf: (path: string) => string) {
  const files = Object.fromEntries(Object.entries(texts).map(([path, text]) => [nameOf(path), text]));
  const paths = Object.fromEntries(Object.keys(texts).map((path) => [nameOf(path), path]));
  const [first = ""] = Object.keys(texts);
  const locate: Locator = (items) =>
    items.map(
      ({ location, pointer }) => location ?? { file: member(paths, pathOf(pointer ?? "")[1] ?? "") ?? first, line: 1 },
    );
  return { value: { runtime, files }, origin: { id, paths }, locate };
}

/** Throws if its runtime would refuse it. Gives what that would silently drop. */
export const warningsOf = ({ value, origin }: SavedDocument, limits: Limits): Diagnostic[] =>
  formatFor(value).open(value, { limits, origin });

/** The later one, with the earlier one's id and the names of its files. So a renamed file is no finding. */
export function asVersionOf(before: SavedDocument, after: SavedDocument): SavedDocument {
  const { id, paths: earlierPaths = {} } = before.origin;
  const { value, origin } = after;
  if (!origin.paths || !isRuntimeFiles(value)) return { ...after, origin: { id } };
  const { runtime, files }: RuntimeFiles = value;
  const texts = Object.fromEntries(Object.entries(origin.paths).map(([name, path]) => [path, files[name] ?? ""]));
  const nameOf = (path: string) => sideOf(runtime).counterpartOf(path, Object.keys(earlierPaths)) ?? baseNameOf(path);
  const renamed = ofFiles(runtime, texts, id, nameOf);
  return { ...renamed, origin: { id, paths: { ...earlierPaths, ...renamed.origin.paths } } };
}
