import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Git, type Repository } from "./git.js";

export const ATTRIBUTES_FILE = ".gitattributes";

/** What git does to a file between its store and a checkout, apart from line ends. */
export interface Conversions {
  filter?: string;
  ident?: string;
  encoding?: string;
}

const NAMES = ["filter", "ident", "working-tree-encoding"];
const FIELDS_IN_AN_ANSWER = 3;

export function conversionsOf(git: Git, paths: readonly string[]): Conversions[] {
  const values = git
    .fields(["check-attr", "-z", "--stdin", ...NAMES], paths.map((path) => `${path}\0`).join(""))
    .filter((_, index) => (index + 1) % FIELDS_IN_AN_ANSWER === 0)
    .map((value) => (["unspecified", "unset", ""].includes(value) ? undefined : value));
  return paths.map((_, index) => {
    const [filter, ident, encoding] = values.slice(index * NAMES.length, (index + 1) * NAMES.length);
    return { filter, ident, encoding };
  });
}

export function sharesAttributes({ git }: Repository, treeId: string): boolean {
  return git.ask(["diff-index", "--quiet", treeId, "--", `:(glob)**/${ATTRIBUTES_FILE}`]) !== undefined;
}

/** Git reads attributes from the working tree alone, so those of another tree get a working tree of their own. */
export function underAttributes<Answer>(
  { gitFolder }: Repository,
  tree: { id: string; attributeFiles: string[] },
  ask: (git: Git) => Answer,
): Answer {
  const scratch = mkdtempSync(join(tmpdir(), "patchgate-"));
  try {
    const folder = join(scratch, "tree");
    mkdirSync(folder);
    const git = new Git(folder, { GIT_DIR: gitFolder, GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(scratch, "index") });
    git.bytes(["read-tree", tree.id]);
    git.bytes(["checkout-index", "-z", "--stdin"], tree.attributeFiles.map((path) => `${path}\0`).join(""));
    return ask(git);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
