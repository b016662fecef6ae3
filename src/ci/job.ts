import { readFileSync } from "node:fs";

/** A base as a CI service names it. */
export type NamedBase = { reason: string } & (
  | { kind: "branch"; branch: string }
  | { kind: "commit"; commit: string }
  /** What a push replaced. A forced push may go back in history, so no merge base stands in for it. */
  | { kind: "replaced"; commit: string }
);

/** What the CI service says of the job in which patchgate runs. */
export interface CiJob {
  isUnderCi: boolean;
  base?: NamedBase;
  defaultBranch?: string;
  /** The pull request's last commit, in a job whose checkout need not hold it. */
  commitToCheck?: string;
}

interface GithubEvent {
  ref?: string;
  before?: string;
  repository?: { default_branch?: string };
  merge_group?: { base_sha?: string };
  pull_request?: { base?: { ref?: string }; head?: { sha?: string } };
}

const PUSH = "the commit before this push";
const QUEUE_REF = /^refs\/heads\/gh-readonly-queue\/(.+)\/pr-\d+-\w+$/;

/** A container may get the variables and not the file. */
function githubEventIn({ GITHUB_EVENT_PATH: path }: NodeJS.ProcessEnv): GithubEvent {
  try {
    return (path && JSON.parse(readFileSync(path, "utf8"))) || {};
  } catch {
    return {};
  }
}

function githubBase(env: NodeJS.ProcessEnv, event: GithubEvent): NamedBase | undefined {
  if (env.GITHUB_EVENT_NAME === "merge_group") {
    const reason = "the merge queue's base";
    const commit = event.merge_group?.base_sha;
    const [, branch] = QUEUE_REF.exec(env.GITHUB_REF ?? "") ?? [];
    return !commit && branch ? { kind: "branch", branch, reason } : { kind: "commit", commit: commit ?? "", reason };
  }
  if (env.GITHUB_EVENT_NAME === "push") {
    const isToDefault = (event.ref ?? env.GITHUB_REF) === `refs/heads/${event.repository?.default_branch}`;
    return isToDefault ? { kind: "replaced", commit: event.before ?? "", reason: PUSH } : undefined;
  }
  const branch = env.GITHUB_BASE_REF || event.pull_request?.base?.ref;
  return branch ? { kind: "branch", branch, reason: "the pull request's target" } : undefined;
}

function gitlabBase(env: NodeJS.ProcessEnv): NamedBase | undefined {
  const { CI_MERGE_REQUEST_TARGET_BRANCH_SHA: tip, CI_MERGE_REQUEST_TARGET_BRANCH_NAME: branch } = env;
  const reason = "the merge request's target";
  if (tip) return { kind: "commit", commit: tip, reason };
  if (branch) return { kind: "branch", branch, reason };
  const fork = env.CI_MERGE_REQUEST_DIFF_BASE_SHA;
  if (fork) return { kind: "commit", commit: fork, reason: "where the merge request forks" };
  const isOnDefault = env.CI_COMMIT_BRANCH && env.CI_COMMIT_BRANCH === env.CI_DEFAULT_BRANCH;
  return isOnDefault ? { kind: "replaced", commit: env.CI_COMMIT_BEFORE_SHA ?? "", reason: PUSH } : undefined;
}

export function jobIn(env: NodeJS.ProcessEnv): CiJob {
  const event = githubEventIn(env);
  return {
    isUnderCi: Boolean(env.CI || env.GITHUB_ACTIONS || env.GITLAB_CI),
    base: githubBase(env, event) ?? gitlabBase(env),
    defaultBranch: event.repository?.default_branch || env.CI_DEFAULT_BRANCH || undefined,
    commitToCheck: env.GITHUB_EVENT_NAME === "pull_request_target" ? event.pull_request?.head?.sha : undefined,
  };
}
