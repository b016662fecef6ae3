import { locateIn, naming, parseDocument } from "../formats/files.js";
import type { ImportedFiles } from "../formats/import.js";
import { idOf } from "../formats/index.js";
import { documentKindOf } from "../schema/read.js";
import { ignoreProblem } from "../util/errors.js";
import type { Limits } from "../util/limits.js";
import type { Tree } from "./git/tree.js";
import { isReceiptName } from "./patterns.js";

type FileContents = ReadonlyMap<string, Uint8Array>;

export const mayHoldBundle = (path: string): boolean =>
  /\.(json|ya?ml|toml|harnpack)$/i.test(path) && !isReceiptName(path);

export async function contentsIn(tree: Tree, paths: readonly string[]): Promise<FileContents> {
  const contents = new Map<string, Uint8Array>();
  for (const path of paths) contents.set(path, await naming(path, async () => tree.read(path)));
  return contents;
}

/** One file in Harn's format, or the files of another runtime. */
export async function openBundle(
  contents: FileContents,
  from: string | undefined,
  limits: Limits,
): Promise<ImportedFiles> {
  if (from) return (await import("../formats/import.js")).importFiles(from, contents, limits);
  const [[name, bytes]] = [...contents] as [[string, Uint8Array]];
  const document = await parseDocument("Bundle", name, bytes, limits);
  return { bundle: document.value, locate: locateIn(document), warnings: [] };
}

/** Undefined unless the file opens, and reads as a bundle with a workflow. */
export async function bundleIdAt(tree: Tree, path: string, limits: Limits): Promise<string | undefined> {
  const opening = contentsIn(tree, [path]).then((contents) => openBundle(contents, undefined, limits));
  const opened = await opening.catch(ignoreProblem);
  return opened && documentKindOf(opened.bundle) === "bundle" ? (idOf(opened.bundle) ?? "") : undefined;
}
