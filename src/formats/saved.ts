// A workflow's document as people keep it: in one file, or in the files of another runtime. Nothing here touches the disk.

import type { RuntimeFiles, WorkflowDocument } from "../schema/document.js";
import type { Diagnostic } from "../schema/reports.js";
import { isRuntimeFiles, listIn } from "../schema/runtime-of.js";
import { groupBy } from "../util/collections.js";
import { exactText } from "../util/decode.js";
import { sha256 } from "../util/json/print.js";
import { checkLimit, type Limits } from "../util/limits.js";
import { member, pathOf, pointerTo, valueAt } from "../util/values.js";
import {
  checkDocument,
  displayName,
  type Locator,
  locateIn,
  naming,
  type OpenedFile,
  openFile,
  type ParsedFile,
  parseDocument,
} from "./files.js";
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
  /** The id that its export gives it, which is no part of the document. */
  exportId?: unknown;
}

/** What is kept in one place: one document, or a dump of several. */
export interface SavedDocuments {
  documents: SavedDocument[];
  isList: boolean;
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
  return ofFile(await parseDocument("WorkflowDocument", path, bytes, limits));
}

/** As `openSaved`, for a command that also takes a list of workflows. */
export async function openAllSaved(
  contents: Contents,
  runtime: string | undefined,
  limits: Limits,
): Promise<SavedDocuments> {
  if (runtime !== undefined) return { documents: [await openSaved(contents, runtime, limits)], isList: false };
  const [[path, bytes]] = [...contents] as [[string, Uint8Array]];
  return naming(path, async () => {
    const opened = await openFile(path, bytes, limits);
    const list = listIn(opened.value);
    const items = list?.items.map((value, index): OpenedFile => {
      const prefix = pointerTo([...list.path, index]);
      const { locate } = opened;
      return { ...opened, value, locate: locate && ((pointers) => locate(pointers.map((each) => prefix + each))) };
    });
    const documents = (items ?? [opened]).map((each) => ofFile(checkDocument("WorkflowDocument", each, limits)));
    return { documents, isList: list !== undefined };
  });
}

function ofFile(file: ParsedFile<WorkflowDocument>): SavedDocument {
  const exportId = file.whole && valueAt(file.whole.value, [...file.whole.path, "id"]);
  return { value: file.value, origin: { id: idOf(file.value) ?? "" }, locate: locateIn(file), file, exportId };
}

/** One workflow of a list, in both versions. A side is absent where it is new, or gone. */
export interface SavedPair {
  before?: SavedDocument;
  after?: SavedDocument;
  /** What it is called: its name, or else its place in the list. */
  name: string;
  /** Fit for a file's name, and the same for no other pair. */
  key: string;
}

const exportIdOf = ({ exportId }: SavedDocument) =>
  exportId == null || exportId === "" ? undefined : String(exportId);

/** Pairs the workflows of two lists by their ids, and the rest by their names. */
export function pairsOf(earlier: readonly SavedDocument[], later: readonly SavedDocument[]): SavedPair[] {
  const unpaired = new Set(earlier);
  const paired = new Map<SavedDocument, SavedDocument>();
  for (const keyOf of [exportIdOf, ({ origin }: SavedDocument) => origin.id]) {
    const candidates = groupBy([...unpaired].reverse(), keyOf);
    candidates.delete(undefined);
    for (const after of later.filter((each) => !paired.has(each))) {
      const before = candidates.get(keyOf(after))?.pop();
      if (!before) continue;
      paired.set(after, before);
      unpaired.delete(before);
    }
  }
  const sides = [
    ...later.map((after) => ({ before: paired.get(after), after })),
    ...[...unpaired].map((before) => ({ before })),
  ];
  const taken = new Set<string>();
  return sides.map((side: Pick<SavedPair, "before" | "after">, index) => {
    const saved = (side.after ?? side.before) as SavedDocument;
    const id = exportIdOf(saved) ?? saved.origin.id;
    const plain = /^[\w-]{1,64}$/.test(id) ? id : sha256(id).slice(0, 12);
    const key = taken.has(plain.toLowerCase()) ? `${plain}.${index}` : plain;
    taken.add(plain.toLowerCase());
    return { ...side, name: saved.origin.id || `workflow ${index + 1}`, key };
  });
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
