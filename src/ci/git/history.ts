import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Git, type Repository, readBlobs } from "./git.js";
import { SUBMODULE_MODE } from "./listing.js";
import type { Tree } from "./tree.js";

export const isCommitId = (name: string): boolean => /^([0-9a-f]{40}|[0-9a-f]{64})$/.test(name);

/** As git reads a name, which lets a tag pass for a branch. */
export function commitOf(git: Git, revision: string): string | undefined {
  return git.ask(["rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`])?.[0];
}

export const treeOf = (git: Git, commit: string): string | undefined =>
  git.ask(["rev-parse", "--verify", "--quiet", `${commit}^{tree}`])?.[0];

/** What the ref with exactly this full name points at. */
export const targetOfRef = (git: Git, ref: string): string | undefined =>
  git.ask(["show-ref", "--verify", "--hash", ref])?.[0];

/** The full name of each remote's default branch, where the clone has noted it. */
export const defaultBranchRefs = (git: Git): string[] =>
  git.ask(["for-each-ref", "--format=%(symref)", "refs/remotes/*/HEAD"])?.filter(Boolean) ?? [];

/** The parents that the next commit would have: HEAD first, and more in the middle of a merge. */
export function nextParents({ git, gitFolder }: Repository): string[] {
  const head = commitOf(git, "HEAD");
  const mergeFile = join(gitFolder, "MERGE_HEAD");
  const merged = existsSync(mergeFile) ? readFileSync(mergeFile, "utf8").split("\n").filter(isCommitId) : [];
  return head === undefined ? [] : [head, ...merged];
}

/** The latest commits that the tip shares with a merge of the parents. */
export const mergeBasesOf = (git: Git, tip: string, parents: readonly string[]): string[] =>
  git.ask(["merge-base", "--all", tip, ...parents]) ?? [];

export const isAncestor = (git: Git, commit: string, of: string): boolean =>
  git.ask(["merge-base", "--is-ancestor", commit, of]) !== undefined;

/** Where a branch's own line begins. */
export const firstCommitOf = (git: Git, tip: string): string =>
  git.bytes(["rev-list", "--first-parent", "--max-parents=0", tip, "--"]).toString().trim();

/** The commits on a branch's own line that changed a file, the latest first. */
export const commitsThatChanged = (git: Git, tip: string, path: string): string[] =>
  git.bytes(["rev-list", "--first-parent", tip, "--", path]).toString().split("\n").filter(Boolean);

/** All that any file with such a name has held, up to a commit. Undefined for what this clone lacks. */
export function contentsEverNamed(git: Git, tip: string, glob: string): (Buffer | undefined)[] {
  const files = ["--", `:(glob)**/${glob}`];
  const commits = git.bytes(["rev-list", "--full-history", tip, ...files]).toString();
  const options = ["--stdin", "--no-commit-id", "--root", "-m", "-r", "--raw", "-z", "--diff-filter=d"];
  const added = differencesIn(git.fields(["diff-tree", ...options, ...files], commits));
  const blobs = added.filter(({ modes }) => modes[1]?.startsWith("100"));
  return readBlobs(git, [...new Set(blobs.map(({ id }) => id))]);
}

interface FileDifference {
  oldPath: string;
  path: string;
  modes: string[];
  /** Of the content that it has now. All zeros if there is none, or it is not stored yet. */
  id: string;
}

/** What a command prints under `--raw -z`. */
function differencesIn(fields: readonly string[]): FileDifference[] {
  const differences: FileDifference[] = [];
  for (let at = 0; at < fields.length; ) {
    const [oldMode = "", mode = "", , id = "", status = ""] = (fields[at++] ?? "").slice(1).split(" ");
    const oldPath = fields[at++] ?? "";
    const path = status.startsWith("R") ? (fields[at++] ?? "") : oldPath;
    differences.push({ oldPath, path, modes: [oldMode, mode], id });
  }
  return differences;
}

function differencesSince(git: Git, commit: string, tree: Tree, options: string[]): FileDifference[] {
  return differencesIn(
    git.fields(["diff", "--raw", "-z", "--no-ext-diff", ...options, commit, ...tree.revisions, "--"]),
  );
}

/** New paths by old ones, where git sees a rename. */
export function renamesSince(git: Git, commit: string, tree: Tree): Map<string, string> {
  const renames = differencesSince(git, commit, tree, ["--find-renames", "-l0", "--diff-filter=R"]);
  return new Map(renames.map(({ oldPath, path }) => [oldPath, path]));
}

/** The flag outranks `ignore` in .gitmodules, which the change could set. */
export function submodulesChangedSince(git: Git, commit: string, tree: Tree): string[] {
  return differencesSince(git, commit, tree, ["--no-renames", "--ignore-submodules=untracked"])
    .filter(({ modes }) => modes.includes(SUBMODULE_MODE))
    .map(({ path }) => path);
}

export const hasUncommittedChange = (git: Git): boolean => git.fields(["status", "--porcelain", "-z"]).length > 0;
