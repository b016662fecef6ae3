// Picks the commit that a change is checked against.

import { problem, unlessProblem } from "../util/errors.js";
import { showAsSpelt, showInCommand } from "../util/text.js";
import type { Git, Repository } from "./git/git.js";
import * as history from "./git/history.js";
import type { CiJob, NamedBase } from "./job.js";

export interface Base extends BaseTip {
  /** The commit whose bundles the change is compared with. */
  mergeBase: string;
  /** Nobody asked for it, and it holds every commit here. So only what is not committed can differ. */
  isHeadItself: boolean;
}

export function baseOf(repository: Repository, given: string | undefined, job: CiJob): Base {
  const parents = history.nextParents(repository);
  if (parents.length === 0) throw problem("not_found", "This branch has no commit yet, so there is no base.");
  const tip = given === undefined ? foundTip(repository, job) : givenTip(repository, given);
  const isReplaced = given === undefined && job.base?.kind === "replaced";
  const mergeBase = isReplaced ? tip.tip : mergeBaseOf(repository, tip, parents);
  refuseAnotherCheckout(repository, job, parents);
  return { ...tip, mergeBase, isHeadItself: given === undefined && parents.every((parent) => parent === mergeBase) };
}

/** The usual base where this clone has it, so that what the branch holds is still judged. Otherwise HEAD. */
export const anyBaseOf = (repository: Repository, job: CiJob): Base =>
  unlessProblem(() => baseOf(repository, undefined, job)) ?? {
    ...baseOf(repository, "HEAD", job),
    reason: "nothing is staged",
    isHeadItself: true,
  };

function mergeBaseOf({ git, isShallow }: Repository, { tip, name }: BaseTip, parents: string[]): string {
  const [mergeBase, ...others] = history.mergeBasesOf(git, tip, parents);
  // Of several, the branch's author can choose which comes first, and one may hold a gain that the base has dropped.
  if (mergeBase !== undefined) return others.length > 0 ? tip : mergeBase;
  const remedy = isShallow ? "This clone is shallow: run `git fetch --unshallow origin`." : "Name another with --base.";
  throw problem("not_found", `${showAsSpelt(name)} and HEAD have no common commit. ${remedy}`);
}

/** Unless it is told otherwise, `pull_request_target` checks out the repository's own branch. */
function refuseAnotherCheckout({ git }: Repository, { commitToCheck }: CiJob, parents: string[]): void {
  if (commitToCheck === undefined || parents.some((parent) => history.isAncestor(git, commitToCheck, parent))) return;
  // A job may have laid the pull request's files over that checkout.
  if (git.ask(["diff", "--quiet", "HEAD", "--"]) === undefined) return;
  const remedy = `Check out ${showAsSpelt(commitToCheck)}, and name its target with --base.`;
  throw problem("not_found", `Nothing was compared: this checkout does not hold the pull request. ${remedy}`);
}

/** For when no bundle differs from a base that is HEAD itself. A person at a full clone may just have changed none. */
export function refuseToCompareNothing({ git, isShallow }: Repository, { name, reason }: Base, job: CiJob): void {
  if (!job.isUnderCi && (!isShallow || history.hasUncommittedChange(git))) return;
  const what = `the base ${showAsSpelt(name)} (${reason}) already holds HEAD, and no bundle differs`;
  const fetch = isShallow ? " This clone is shallow, so first run `git fetch --unshallow origin`." : "";
  const remedy = `Check out the change, or name the commit before it with --base.${fetch}`;
  throw problem("not_found", `Nothing was compared: ${what}. ${remedy}`);
}

/** The base's latest commit. */
interface BaseTip {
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
    const tip = history.targetOfRef(git, ref);
    if (tip !== undefined) return { tip, name: ref.replace(/^refs\/(remotes|heads)\//, ""), reason };
  }
  return undefined;
}

const remoteRef = (branch: string) => `refs/remotes/origin/${branch}`;
const localRef = (branch: string) => `refs/heads/${branch}`;

function missing({ isShallow }: Repository, name: string) {
  const branch = name.replace(/^refs\/(remotes|heads)\//, "").replace(/^origin\//, "");
  const wanted = history.isCommitId(name) ? name : showInCommand(`+${localRef(branch)}:${remoteRef(branch)}`, "REF");
  const fetch = `git fetch ${isShallow ? "--unshallow " : ""}origin ${wanted}`;
  const isUsable = history.isCommitId(name) || name.endsWith(`origin/${branch}`);
  const use = isUsable ? "" : ` and pass --base ${showAsSpelt(`origin/${branch}`)}`;
  const remedy = `Run \`${fetch}\`${use}, or name another with --base.`;
  return problem("not_found", `There is no ref ${showAsSpelt(name)} here. ${remedy}`);
}

/** The commit of the branch that a name such as main or origin/main means, whatever tags there are. */
function branchCommitOf(git: Git, name: string): string | undefined {
  if (name === "HEAD" || history.isCommitId(name)) return undefined;
  if (name.startsWith("refs/")) return history.targetOfRef(git, name);
  if (name.startsWith("origin/")) return history.targetOfRef(git, `refs/remotes/${name}`);
  const branch = history.targetOfRef(git, `refs/remotes/${name}`) ?? history.targetOfRef(git, localRef(name));
  return branch ?? (history.targetOfRef(git, `refs/tags/${name}`) && history.targetOfRef(git, remoteRef(name)));
}

function givenTip(repository: Repository, given: string): BaseTip {
  const [, name = "", steps = ""] = /^([^~^]*)(.*)$/s.exec(given) ?? [];
  const branchCommit = branchCommitOf(repository.git, name);
  const isUnfetched = branchCommit === undefined && /^(refs|origin)\//.test(name) && !name.includes("@{");
  const tip = isUnfetched ? undefined : history.commitOf(repository.git, (branchCommit ?? name) + steps);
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
  if (!history.isCommitId(commit) || /^0+$/.test(commit)) {
    throw problem("not_found", `The base is ${reason}, and this job names no such commit. Name one with --base.`);
  }
  if (history.commitOf(repository.git, commit) === undefined) throw missing(repository, commit);
  return { tip: commit, name: commit, reason };
}

function defaultTip(repository: Repository): BaseTip {
  const { git } = repository;
  const noted = history.defaultBranchRefs(git);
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
function foundTip(repository: Repository, { base, defaultBranch }: CiJob): BaseTip {
  if (base) return namedTip(repository, base);
  if (defaultBranch) return namedTip(repository, { kind: "branch", branch: defaultBranch, reason: REMOTE_DEFAULT });
  return defaultTip(repository);
}
