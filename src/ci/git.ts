import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { lstatSync, realpathSync } from "node:fs";
import { join, sep } from "node:path";
import { diskProblem, readBytes } from "../files/disk.js";
import type { Limits } from "../support/limits.js";
import { problem } from "../support/problem.js";
import { showAsSpelt, visible } from "../support/words.js";

const records = (output: string) => output.split("\0").filter(Boolean);

/** A git checkout, through the real `git`. Paths are from its root. */
export class Repository {
  readonly root: string;
  /** The working folder, from the root. */
  readonly prefix: string;
  readonly #isShallow: boolean;

  constructor(folder: string) {
    this.root = folder;
    const [root = "", isShallow, prefix = ""] = this.#must(
      "rev-parse",
      "--show-toplevel",
      "--is-shallow-repository",
      "--show-prefix",
    ).split("\n");
    this.root = realpathSync(root);
    this.prefix = prefix;
    this.#isShallow = isShallow === "true";
  }

  #run(args: string[], input?: string) {
    const result = spawnSync("git", args, { cwd: this.root, input, maxBuffer: 2 ** 30 });
    if (result.error) throw problem("not_found", `Cannot run git: ${result.error.message}. Is it installed?`);
    return result;
  }

  #try(...args: string[]): string | undefined {
    const { status, stdout } = this.#run(args);
    return status === 0 ? stdout.toString().trimEnd() : undefined;
  }

  #must(...args: string[]): string {
    const { status, stdout, stderr } = this.#run(args);
    if (status === 0) return stdout.toString();
    throw problem(
      "not_found",
      `git ${args[0]} failed, and check needs a git checkout: ${visible(stderr.toString().trim())}`,
    );
  }

  #commitOf(ref: string): string | undefined {
    return this.#try("rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`);
  }

  /** The pull request's base in GitHub Actions or GitLab CI, else the remote's default branch, else main. */
  #defaultBase(env: NodeJS.ProcessEnv): string {
    const onRemote = (branch: string) => {
      const remote = `refs/remotes/origin/${branch}`;
      return this.#commitOf(remote) || !this.#commitOf(`refs/heads/${branch}`) ? remote : `refs/heads/${branch}`;
    };
    const { GITHUB_BASE_REF, CI_MERGE_REQUEST_DIFF_BASE_SHA: commit, CI_MERGE_REQUEST_TARGET_BRANCH_NAME } = env;
    if (!GITHUB_BASE_REF && commit) return commit;
    const branch = GITHUB_BASE_REF || CI_MERGE_REQUEST_TARGET_BRANCH_NAME;
    if (branch) return onRemote(branch);
    return (
      this.#try("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD") ??
      (this.#commitOf("main") ? "main" : onRemote("main"))
    );
  }

  /** The commit from which this change departs. */
  mergeBase(given: string | undefined, env: NodeJS.ProcessEnv): string {
    const ref = given ?? this.#defaultBase(env);
    const name = ref.replace(/^refs\/(remotes|heads)\//, "");
    const commit = this.#commitOf(ref);
    const unshallow = this.#isShallow ? "--unshallow " : "";
    if (!commit) {
      const branch = showAsSpelt(name.replace(/^origin\//, ""));
      const isCommit = /^[0-9a-f]{40,}$/.test(name);
      const fetch = `git fetch ${unshallow}origin ${isCommit ? name : `+refs/heads/${branch}:refs/remotes/origin/${branch}`}`;
      const use = isCommit || name.startsWith("origin/") ? "" : ` and pass --base origin/${branch}`;
      throw problem(
        "not_found",
        `There is no ref ${showAsSpelt(name)} here. Run \`${fetch}\`${use}, or name another with --base.`,
      );
    }
    const base = this.#try("merge-base", commit, "HEAD");
    if (base) return base;
    const remedy = this.#isShallow
      ? "This clone is shallow: run `git fetch --unshallow origin`."
      : "Name another with --base.";
    throw problem("not_found", `${showAsSpelt(name)} and HEAD have no common commit. ${remedy}`);
  }

  /** The id of each file's content at a commit. */
  filesAt(commit: string): Map<string, string> {
    const entries = records(this.#must("ls-tree", "-r", "-z", commit)).map((line) =>
      /^\d+ blob (\w+)\t(.*)$/s.exec(line),
    );
    return new Map(entries.flatMap((entry) => (entry ? [[entry[2] ?? "", entry[1] ?? ""]] : [])));
  }

  /** The files that git tracks or would, and which of them a sparse checkout leaves out. */
  workingFiles(): { listed: Set<string>; skipped: Set<string> } {
    const entries = records(this.#must("ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"));
    const pathsOf = (lines: string[]) => new Set(lines.map((line) => line.slice(2)));
    return { listed: pathsOf(entries), skipped: pathsOf(entries.filter((line) => line.startsWith("S"))) };
  }

  /** New paths by old ones, where git sees a rename between a commit and the working tree. */
  renamesSince(commit: string): Map<string, string> {
    const fields = records(
      this.#must(
        "diff",
        "-z",
        "--name-status",
        "--find-renames",
        "-l0",
        "--diff-filter=R",
        "--no-ext-diff",
        commit,
        "--",
      ),
    );
    return new Map(
      fields.flatMap((_, index) => (index % 3 === 0 ? [[fields[index + 1] ?? "", fields[index + 2] ?? ""]] : [])),
    );
  }

  /** Contents at a commit, in one call, with links inside the repository followed. */
  readAt(commit: string, paths: readonly string[]): Map<string, Uint8Array> {
    const contents = new Map<string, Uint8Array>();
    const askable = paths.filter((path) => !/[\r\n]/.test(path));
    if (askable.length === 0) return contents;
    const { stdout } = this.#run(
      ["cat-file", "--batch", "--follow-symlinks"],
      askable.map((path) => `${commit}:${path}\n`).join(""),
    );
    let at = 0;
    for (const path of askable) {
      const end = stdout.indexOf("\n", at);
      const [, type, size] = /^(?:\w+ )?(\w+) (\d+)$/.exec(stdout.toString("utf8", at, end)) ?? [];
      at = end + 1;
      if (type === "blob") contents.set(path, stdout.subarray(at, at + Number(size)));
      if (size !== undefined) at += Number(size) + 1;
    }
    return contents;
  }

  exists(path: string): boolean {
    try {
      return !lstatSync(join(this.root, path)).isDirectory();
    } catch {
      return false;
    }
  }

  /** A file of the working tree. A change could link to a secret of the machine, and have an error quote it. */
  read(path: string, limits: Limits): Uint8Array {
    let real: string;
    try {
      real = realpathSync.native(join(this.root, path));
    } catch (error) {
      throw diskProblem("read", path, error);
    }
    const isInside = real.startsWith(this.root + sep) && !real.startsWith(join(this.root, ".git") + sep);
    if (!isInside) throw problem("forbidden", `${showAsSpelt(path)} is a link to a file outside the repository.`);
    return readBytes(real, limits);
  }
}

/** Whether git would give these bytes this id. It is worked out here, so no flag in the index can hide a change. */
export function hasId(bytes: Uint8Array, id: string | undefined): boolean {
  return (
    createHash(id?.length === 64 ? "sha256" : "sha1")
      .update(`blob ${bytes.length}\0`)
      .update(bytes)
      .digest("hex") === id
  );
}
