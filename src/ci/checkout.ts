import { naming } from "../formats/files.js";
import { idOf } from "../formats/index.js";
import { type Contents, openAllSaved, warningsOf } from "../formats/saved.js";
import { documentKindOf } from "../schema/read.js";
import { ignoreProblem } from "../util/errors.js";
import type { Limits } from "../util/limits.js";
import { anyBaseOf, type Base, baseOf } from "./base.js";
import { type Repository, repositoryAt } from "./git/git.js";
import { treeOf } from "./git/history.js";
import { StoredTree } from "./git/stored-tree.js";
import type { Tree } from "./git/tree.js";
import { WorkingTree } from "./git/working-tree.js";
import { type CiJob, jobIn } from "./job.js";
import { isReceiptName } from "./patterns.js";

export interface CheckoutOptions {
  folder: string;
  env: NodeJS.ProcessEnv;
  base?: string;
  /** Judge the index, and not the working tree. */
  isStaged?: boolean;
}

/** A change, and the base that it is checked against. */
export interface Checkout {
  repository: Repository;
  job: CiJob;
  base: Base;
  /** The files at the merge base. What differs from them is the change. */
  before: StoredTree;
  /** The files at the base's tip, whose config judges the change. */
  tip: StoredTree;
  after: Tree;
  /** It is asked about a commit that would change nothing, as when CI runs every hook. That needs no base. */
  hasNothingStaged: boolean;
  limits: Limits;
}

export function openCheckout(options: CheckoutOptions, limits: Limits): Checkout {
  const repository = repositoryAt(options.folder);
  const job = jobIn(options.env);
  const after = options.isStaged ? StoredTree.ofIndex(repository) : new WorkingTree(repository, limits);
  const hasNothingStaged = Boolean(options.isStaged) && after.revisions[0] === treeOf(repository.git, "HEAD");
  const base =
    hasNothingStaged && options.base === undefined ? anyBaseOf(repository, job) : baseOf(repository, options.base, job);
  const before = new StoredTree(repository, base.mergeBase);
  const tip = base.tip === base.mergeBase ? before : new StoredTree(repository, base.tip);
  return { repository, job, base, before, tip, after, hasNothingStaged, limits };
}

/** Those of the paths that the change adds, edits or deletes. */
export function changedAmong({ before, after }: Checkout, paths: readonly string[]): string[] {
  const unchanged = before.unchangedIn(after, paths);
  return paths.filter((path) => !unchanged.has(path) && (before.has(path) || after.has(path)));
}

export const mayHoldBundle = (path: string): boolean =>
  /\.(json|ya?ml|toml|harnpack)$/i.test(path) && !isReceiptName(path);

export async function contentsIn(tree: Tree, paths: readonly string[], from?: string): Promise<Contents> {
  // Another runtime's files are signed by their exact text, which must be the same in every checkout.
  const read = async (path: string) => (from ? tree.readAsStored(path) : tree.read(path));
  const contents = new Map<string, Uint8Array>();
  for (const path of paths) contents.set(path, await naming(path, () => read(path)));
  return contents;
}

/** One file, or the files of another runtime, if that would take them. */
export async function openBundles(files: Contents, from: string | undefined, limits: Limits) {
  const saved = await openAllSaved(files, from, limits);
  return { ...saved, warnings: saved.documents.flatMap((each) => warningsOf(each, limits)) };
}

/** Undefined unless the file opens, and reads as a bundle with a workflow. */
export async function bundleIdAt(tree: Tree, path: string, limits: Limits): Promise<string | undefined> {
  const opening = contentsIn(tree, [path]).then((contents) => openBundles(contents, undefined, limits));
  const { documents: [only] = [], isList } = (await opening.catch(ignoreProblem)) ?? {};
  return only && !isList && documentKindOf(only.value) === "bundle" ? (idOf(only.value, { id: "" }) ?? "") : undefined;
}
