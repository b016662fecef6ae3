import { problem } from "../../support/problem.js";
import { showAsSpelt, showInCommand } from "../../support/words.js";
import type { Git, Repository } from "../git/git.js";
import { commitOf, defaultBranchRefs, isCommitId, targetOfRef } from "../git/history.js";
import type { CiJob, NamedBase } from "./job.js";

/** The base's latest commit. */
export interface BaseTip {
  tip: string;
  /** As `--base` would take it. */
  name: string;
  /** Why it is the base. */
  reason: string;
}

const REMOTE_DEFAULT = "the remote's default branch";

/** Anyone who can push can make a tag, or a local branch called origin/main, so refs are looked up by full name. */
function firstOf(git: Git, refs: readonly string[], reason: string): BaseTip | undefined {
  for (const ref of refs) {
    const tip = targetOfRef(git, ref);
    if (tip !== undefined) return { tip, name: ref.replace(/^refs\/(remotes|heads)\//, ""), reason };
  }
  return undefined;
}

const remoteRef = (branch: string) => `refs/remotes/origin/${branch}`;
const localRef = (branch: string) => `refs/heads/${branch}`;

function missing({ isShallow }: Repository, name: string) {
  const branch = name.replace(/^refs\/(remotes|heads)\//, "").replace(/^origin\//, "");
  const wanted = isCommitId(name) ? name : showInCommand(`+${localRef(branch)}:${remoteRef(branch)}`, "REF");
  const fetch = `git fetch ${isShallow ? "--unshallow " : ""}origin ${wanted}`;
  const isUsable = isCommitId(name) || name.endsWith(`origin/${branch}`);
  const use = isUsable ? "" : ` and pass --base ${showAsSpelt(`origin/${branch}`)}`;
  const remedy = `Run \`${fetch}\`${use}, or name another with --base.`;
  return problem("not_found", `There is no ref ${showAsSpelt(name)} here. ${remedy}`);
}

/** The commit of the branch that a name such as main or origin/main means, whatever tags there are. */
function branchCommitOf(git: Git, name: string): string | undefined {
  if (name === "HEAD" || isCommitId(name)) return undefined;
  if (name.startsWith("refs/")) return targetOfRef(git, name);
  if (name.startsWith("origin/")) return targetOfRef(git, `refs/remotes/${name}`);
  const branch = targetOfRef(git, `refs/remotes/${name}`) ?? targetOfRef(git, localRef(name));
  return branch ?? (targetOfRef(git, `refs/tags/${name}`) && targetOfRef(git, remoteRef(name)));
}

export function givenTip(repository: Repository, given: string): BaseTip {
  const [, name = "", steps = ""] = /^([^~^]*)(.*)$/s.exec(given) ?? [];
  const branchCommit = branchCommitOf(repository.git, name);
  const isUnfetched = branchCommit === undefined && /^(refs|origin)\//.test(name) && !name.includes("@{");
  const tip = isUnfetched ? undefined : commitOf(repository.git, (branchCommit ?? name) + steps);
  if (tip === undefined) throw missing(repository, given);
  return { tip, name: given, reason: "given by --base" };
}

function namedTip(repository: Repository, named: NamedBase): BaseTip {
  const { reason } = named;
  if (named.kind === "branch") {
    // A runner may keep a stale local branch from an earlier job, so that counts only where there is no remote.
    const hasOrigin = repository.git.ask(["remote", "get-url", "origin"]) !== undefined;
    const refs = [remoteRef(named.branch), ...(hasOrigin ? [] : [localRef(named.branch)])];
    const found = firstOf(repository.git, refs, reason);
    if (found) return found;
    throw missing(repository, `origin/${named.branch}`);
  }
  const { commit } = named;
  if (!isCommitId(commit) || /^0+$/.test(commit)) {
    throw problem("not_found", `The base is ${reason}, and this job names no such commit. Name one with --base.`);
  }
  if (commitOf(repository.git, commit) === undefined) throw missing(repository, commit);
  return { tip: commit, name: commit, reason };
}

function defaultTip(repository: Repository): BaseTip {
  const { git } = repository;
  const noted = defaultBranchRefs(git);
  const ofOrigin = noted.filter((ref) => ref.startsWith("refs/remotes/origin/"));
  const found =
    firstOf(git, [...ofOrigin, ...noted], REMOTE_DEFAULT) ??
    firstOf(
      git,
      ["main", "master"].flatMap((branch) => [remoteRef(branch), localRef(branch)]),
      "the default branch, by its name",
    );
  if (found) return found;
  throw missing(repository, "origin/main");
}

/** The base when none is given. */
export function foundTip(repository: Repository, { base, defaultBranch }: CiJob): BaseTip {
  if (base) return namedTip(repository, base);
  if (defaultBranch) return namedTip(repository, { kind: "branch", branch: defaultBranch, reason: REMOTE_DEFAULT });
  return defaultTip(repository);
}
