import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { realpathSync } from "node:fs";
import { problem } from "../../util/errors.js";
import { visible } from "../../util/text.js";

/** An editor may run a hook with patterns turned off, and a check should not hold up the user's own git. */
const OWN_VARIABLES = { GIT_LITERAL_PATHSPECS: "0", GIT_OPTIONAL_LOCKS: "0" };

/** The real `git`, run in one folder. */
export class Git {
  readonly #folder: string;
  readonly #variables: NodeJS.ProcessEnv;

  constructor(folder: string, variables: NodeJS.ProcessEnv = {}) {
    this.#folder = folder;
    this.#variables = variables;
  }

  #run(args: readonly string[], input?: string) {
    const env = { ...process.env, ...OWN_VARIABLES, ...this.#variables };
    const result = spawnSync("git", args, { cwd: this.#folder, env, input, maxBuffer: 2 ** 30 });
    // A git that fails early leaves its input unread, and has a better message than that.
    if (result.error && !result.status) {
      throw problem("not_found", `Cannot run git: ${result.error.message}. Is it installed?`);
    }
    return result;
  }

  /** The lines that it prints, or undefined if it says no. */
  ask(args: readonly string[], input?: string): string[] | undefined {
    const { status, stdout } = this.#run(args, input);
    return status === 0 ? stdout.toString().split("\n").slice(0, -1) : undefined;
  }

  bytes(args: readonly string[], input?: string): Buffer {
    const { status, stdout, stderr } = this.#run(args, input);
    if (status === 0) return stdout;
    throw problem("not_found", `git ${args[0]} failed: ${visible(stderr.toString().trim())}`);
  }

  /** What a command prints under `-z`. */
  fields(args: readonly string[], input?: string): string[] {
    return this.bytes(args, input).toString().split("\0").slice(0, -1);
  }
}

/** A git checkout. Paths are from its root. */
export interface Repository {
  git: Git;
  root: string;
  /** The working folder, from the root. */
  prefix: string;
  gitFolder: string;
  isShallow: boolean;
}

/**
 * For a hook in a linked worktree, git sets GIT_DIR alone, which makes whatever folder it is in pass for the root. So
 * the root is looked for as usual, and counts if it belongs to that same GIT_DIR.
 */
function gitIn(folder: string): Git {
  const { GIT_DIR, GIT_WORK_TREE } = process.env;
  const asGiven = new Git(folder);
  if (!GIT_DIR || GIT_WORK_TREE) return asGiven;
  const unaided = new Git(folder, { GIT_DIR: undefined });
  const [given, found] = [asGiven, unaided].map((git) => git.ask(["rev-parse", "--absolute-git-dir"])?.[0]);
  return given === found ? unaided : asGiven;
}

export function repositoryAt(folder: string): Repository {
  const question = ["rev-parse", "--show-toplevel", "--absolute-git-dir", "--is-shallow-repository", "--show-prefix"];
  try {
    const [top = "", gitFolder = "", isShallow, prefix = ""] = gitIn(folder).bytes(question).toString().split("\n");
    const root = realpathSync(top);
    const git = new Git(root, process.env.GIT_DIR ? { GIT_DIR: gitFolder } : {});
    return { git, root, prefix, gitFolder, isShallow: isShallow === "true" };
  } catch (error) {
    throw problem("not_found", `This command needs a git checkout. ${(error as Error).message}`);
  }
}

/** Starting git costs more than most of its answers, so they are asked for together where possible, and kept. */
export class Batched<Answer> {
  readonly #answers = new Map<string, Answer | undefined>();
  readonly #ask: (questions: string[]) => Answer[];

  constructor(ask: (questions: string[]) => Answer[]) {
    this.#ask = ask;
  }

  load(questions: Iterable<string>): void {
    const open = [...new Set(questions)].filter((question) => !this.#answers.has(question));
    if (open.length === 0) return;
    const answers = this.#ask(open);
    for (const [index, question] of open.entries()) this.#answers.set(question, answers[index]);
  }

  get(question: string): Answer | undefined {
    this.load([question]);
    return this.#answers.get(question);
  }
}

const SHA_256_DIGITS = 64;

/** The content of each blob, in one call. Undefined for one that this clone lacks. */
export function readBlobs(git: Git, ids: readonly string[]): (Buffer | undefined)[] {
  if (ids.length === 0) return [];
  const output = git.bytes(["cat-file", "--batch"], ids.map((id) => `${id}\n`).join(""));
  let at = 0;
  return ids.map(() => {
    const start = output.indexOf("\n", at) + 1;
    const [, type, size] = output.toString("utf8", at, start - 1).split(" ");
    at = size === undefined ? start : start + Number(size) + 1;
    return type === "blob" ? output.subarray(start, at - 1) : undefined;
  });
}

/** A blob as a checkout would write it at this path. */
export const checkedOutBlob = (git: Git, id: string, path: string): Buffer =>
  git.bytes(["cat-file", "--filters", `--path=${path}`, id]);

/** Whether git gives these very bytes this id. It is worked out here, so no flag in the index can hide a change. */
export function hasId(bytes: Uint8Array, id: string | undefined): boolean {
  const hash = createHash(id?.length === SHA_256_DIGITS ? "sha256" : "sha1");
  return hash.update(`blob ${bytes.length}\0`).update(bytes).digest("hex") === id;
}

const quotedForGit = (path: string) => `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"\n`;

/** The id under which git would store each file, after its conversions and filters. None, if a filter fails. */
export function idsOnceStored(git: Git, paths: readonly string[]): string[] {
  if (paths.length === 0) return [];
  return git.ask(["hash-object", "--stdin-paths"], paths.map(quotedForGit).join("")) ?? [];
}
