import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { blocks } from "./docs.js";
import { cleanEnv, scratch } from "./processes.js";

export const blocksOf = (language) => blocks("docs/repositories.md", language);
export const [GITHUB_JOB, GITLAB_JOB] = blocksOf("yaml");

const QUICK_NPM = { npm_config_prefer_offline: "true", npm_config_audit: "false", npm_config_update_notifier: "false" };

export function bash(script, cwd, env, input?) {
  const options = { cwd, env: cleanEnv({ ...QUICK_NPM, ...env }), input, encoding: "utf8" };
  const { status, stdout, stderr } = spawnSync("bash", ["-eo", "pipefail", "-c", script], options);
  return { status, output: stdout + stderr };
}

/** Both services fetch into an empty repository, and leave no origin/HEAD. */
function fetched(remote, refspecs, checkout) {
  const clone = scratch();
  clone.git("init", "-q");
  clone.git("remote", "add", "origin", `file://${remote}`);
  clone.git("-c", "remote.origin.followRemoteHEAD=never", "fetch", "-q", "--prune", "origin", ...refspecs);
  clone.git("checkout", "-q", "--force", ...checkout);
  return clone;
}

const ALL_REFS = ["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"];

/** Runs the job's `run` steps in a clone like that of actions/checkout with `fetch-depth: 0`. */
export function runOnGithub(remote, name, ref, event = {}) {
  const { on, jobs } = parse(GITHUB_JOB);
  if (!(name in on)) throw new Error(`The job does not run for ${name}.`);
  const [, branch] = /^refs\/heads\/(.*)/.exec(ref) ?? [];
  const local = branch ? `refs/remotes/origin/${branch}` : ref.replace("refs/", "refs/remotes/");
  const clone = fetched(remote, [...ALL_REFS, `+${ref}:${local}`], branch ? ["-B", branch, local] : [local]);
  const runner = scratch({
    "event.json": { repository: { default_branch: "main" }, ref, ...event },
    path: "",
    summary: "",
    "temp/.keep": "",
  });
  const env = {
    CI: "true",
    GITHUB_ACTIONS: "true",
    GITHUB_EVENT_NAME: name,
    GITHUB_EVENT_PATH: runner.path("event.json"),
    GITHUB_REF: ref,
    GITHUB_BASE_REF: name === "pull_request" ? "main" : "",
    GITHUB_PATH: runner.path("path"),
    GITHUB_STEP_SUMMARY: runner.path("summary"),
    RUNNER_TEMP: runner.path("temp"),
  };
  const read = (file) => readFileSync(runner.path(file), "utf8");
  const filledIn = (text) => text.replace(/\$\{\{ github\.event\.repository\.default_branch \}\}/, "main");
  let last = { status: 0, output: "" };
  for (const step of jobs.patchgate.steps.filter(({ run }) => run)) {
    const own = Object.fromEntries(Object.entries(step.env ?? {}).map(([key, value]) => [key, filledIn(value)]));
    const PATH = [...read("path").split("\n").filter(Boolean), process.env.PATH].join(":");
    if (last.status === 0) last = bash(step.run, clone.folder, { ...env, ...own, PATH });
  }
  return { ...last, summary: read("summary"), sarif: () => JSON.parse(read("temp/patchgate.sarif")) };
}

/** Runs the job's script in a clone that has only the pipeline's own ref, which is the least that a runner fetches. */
export function runOnGitlab(remote, ref, variables) {
  const clone = fetched(remote, [`+${ref}:refs/pipelines/1`], ["refs/pipelines/1"]);
  const env = { CI: "true", GITLAB_CI: "true", CI_DEFAULT_BRANCH: "main", TMPDIR: scratch().folder, ...variables };
  const outcome = bash(parse(GITLAB_JOB).patchgate.script.join("\n"), clone.folder, env);
  return { ...outcome, page: () => readFileSync(clone.path("patchgate.html"), "utf8") };
}
