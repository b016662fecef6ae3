import { problem, unlessProblem } from "../../support/problem.js";
import { showAsSpelt } from "../../support/words.js";
import { hasUncommittedChange } from "../git/differences.js";
import type { Repository } from "../git/git.js";
import { isAncestor, mergeBasesOf, nextParents } from "../git/history.js";
import type { CiJob } from "./job.js";
import { type BaseTip, foundTip, givenTip } from "./tip.js";

export interface Base extends BaseTip {
  /** The commit whose bundles the change is compared with. */
  mergeBase: string;
  /** Nobody asked for it, and it holds every commit here. So only what is not committed can differ. */
  isHeadItself: boolean;
}

export function baseOf(repository: Repository, given: string | undefined, job: CiJob): Base {
  const parents = nextParents(repository);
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
  const [mergeBase, ...others] = mergeBasesOf(git, tip, parents);
  // Of several, the branch's author can choose which comes first, and one may hold a gain that the base has dropped.
  if (mergeBase !== undefined) return others.length > 0 ? tip : mergeBase;
  const remedy = isShallow ? "This clone is shallow: run `git fetch --unshallow origin`." : "Name another with --base.";
  throw problem("not_found", `${showAsSpelt(name)} and HEAD have no common commit. ${remedy}`);
}

/** Unless it is told otherwise, `pull_request_target` checks out the repository's own branch. */
function refuseAnotherCheckout({ git }: Repository, { commitToCheck }: CiJob, parents: string[]): void {
  if (commitToCheck === undefined || parents.some((parent) => isAncestor(git, commitToCheck, parent))) return;
  // A job may have laid the pull request's files over that checkout.
  if (git.ask(["diff", "--quiet", "HEAD", "--"]) === undefined) return;
  const remedy = `Check out ${showAsSpelt(commitToCheck)}, and name its target with --base.`;
  throw problem("not_found", `Nothing was compared: this checkout does not hold the pull request. ${remedy}`);
}

/** For when no bundle differs from a base that is HEAD itself. A person at a full clone may just have changed none. */
export function refuseToCompareNothing({ git, isShallow }: Repository, { name, reason }: Base, job: CiJob): void {
  if (!job.isUnderCi && (!isShallow || hasUncommittedChange(git))) return;
  const what = `the base ${showAsSpelt(name)} (${reason}) already holds HEAD, and no bundle differs`;
  const fetch = isShallow ? " This clone is shallow, so first run `git fetch --unshallow origin`." : "";
  const remedy = `Check out the change, or name the commit before it with --base.${fetch}`;
  throw problem("not_found", `Nothing was compared: ${what}. ${remedy}`);
}
