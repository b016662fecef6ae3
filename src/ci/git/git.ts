import { spawnSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { problem } from "../../support/problem.js";
import { visible } from "../../support/words.js";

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
    return {
      git: new Git(root, process.env.GIT_DIR ? { GIT_DIR: gitFolder } : {}),
      root,
      prefix,
      gitFolder,
      isShallow: isShallow === "true",
    };
  } catch (error) {
    throw problem("not_found", `This command needs a git checkout. ${(error as Error).message}`);
  }
}
