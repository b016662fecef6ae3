import type { Git } from "./git.js";
import { SUBMODULE_MODE } from "./listing.js";
import type { Tree } from "./tree.js";

export interface FileDifference {
  oldPath: string;
  path: string;
  modes: string[];
  /** Of the content that it has now. All zeros if there is none, or it is not stored yet. */
  id: string;
}

/** What a command prints under `--raw -z`. */
export function differencesIn(fields: readonly string[]): FileDifference[] {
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
