import { spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import manifest from "../../package.json" with { type: "json" };
import { fixtureText } from "../support/cases.js";
import { blocks } from "../support/docs.js";
import { bash, blocksOf, GITHUB_JOB, GITLAB_JOB, runOnGithub, runOnGitlab } from "../support/jobs.js";
import { ROOT, scratch } from "../support/processes.js";

const has = (program) => spawnSync(program, ["--version"]).status === 0;
const [INSTALL] = blocks("docs/installing.md", "sh");
const [KEYGEN, ADOPT, APPROVE] = blocksOf("sh");
const [ADOPTED, ...VERDICTS] = blocksOf("text");
const [REJECTION, ACCEPTANCE] = VERDICTS.map((text) => text.trim().split("…"));
const BUNDLE = fixtureText("release.bundle.json");

test("the job for GitLab puts a project's other jobs in a merge request's pipeline too", () => {
  const { workflow, patchgate } = parse(GITLAB_JOB);
  expect([workflow.rules[0], workflow.rules.at(-1)]).toEqual([patchgate.rules[0], { when: "always" }]);
});

test.skipIf(!has("actionlint"))("the job for GitHub passes actionlint", () => {
  const { status, stdout } = spawnSync("actionlint", ["-"], { input: GITHUB_JOB, encoding: "utf8" });
  expect([status, stdout]).toEqual([0, ""]);
});

/** A home with a built clone of patchgate, a bare remote that has a bundle, and two clones of that. */
function newUser() {
  // Packing runs `prepare`, which would build again under the other tests' feet.
  const home = scratch({ "patchgate/package.json": { ...manifest, scripts: {} }, "agent/flows/release.json": BUNDLE });
  for (const part of manifest.files.filter((each) => !each.startsWith("!")))
    cpSync(join(ROOT, part), home.path(`patchgate/${part}`), { recursive: true });
  const env = {
    HOME: home.folder,
    PATH: `${home.path("global/bin")}:${process.env.PATH}`,
    npm_config_prefix: home.path("global"),
    npm_config_userconfig: bash("npm config get userconfig", ROOT).output.trim(),
    npm_config_cache: bash("npm config get cache", ROOT).output.trim(),
    GIT_CONFIG_GLOBAL: home.path(".gitconfig"),
  };
  home.write({ ".gitconfig": "[user]\nname = test\nemail = test@example.com\n[init]\ndefaultBranch = main\n" });

  function run(folder, script, input?) {
    home.write({ "script.sh": script });
    const command = `bash -e ${home.path("script.sh")}`;
    const { status, output } = bash(
      input ? `script -qec '${command}' /dev/null` : command,
      home.path(folder),
      env,
      input,
    );
    expect(status, output).toBe(0);
    return output.trim();
  }

  run(".", "git init -q --bare remote.git; cd agent; git init -q; git add .; git commit -qm bundles");
  run("agent", "git remote add origin ../remote.git; git push -qu origin main; git clone -q ../remote.git ../mine");
  return { home, run, remote: home.path("remote.git") };
}

test.skipIf(process.platform !== "linux" || !has("script"))(
  "the page's walk works as printed, under both ready jobs",
  () => {
    const { home, run, remote } = newUser();
    const sha = (ref) => run("remote.git", `git rev-parse ${ref}`);
    const mergeInto = (ref, branch) =>
      run(
        "agent",
        `git fetch -q; git checkout -q --detach origin/main; git merge -qm merge --no-ff origin/${branch}; git push -qf origin HEAD:${ref}`,
      );

    function pullRequest(branch) {
      mergeInto("refs/pull/1/merge", branch);
      const variables = { CI_MERGE_REQUEST_TARGET_BRANCH_NAME: "main", CI_MERGE_REQUEST_DIFF_BASE_SHA: sha("main") };
      return [
        runOnGithub(remote, "pull_request", "refs/pull/1/merge"),
        runOnGitlab(remote, `refs/heads/${branch}`, variables),
      ];
    }
    function expectEach(jobs, status, parts) {
      for (const job of jobs) expect(job.status, job.output).toBe(status);
      for (const job of jobs) for (const part of parts) expect(job.output).toContain(part);
    }

    run("patchgate", INSTALL.replace("npm ci && ", ""));
    run(".", KEYGEN);
    expect(run("mine", ADOPT)).toContain(ADOPTED.replace("…\n", ""));
    home.write({ "mine/.github/workflows/patchgate.yml": GITHUB_JOB, "mine/.gitlab-ci.yml": GITLAB_JOB });
    run("mine", "git add .; git commit -qm jobs; git push -qu origin adopt-patchgate");
    expectEach(pullRequest("adopt-patchgate"), 0, ["adds the reviewer release-owner"]);
    mergeInto("main", "adopt-patchgate");

    // The branch also brings a package and settings for npm of its own, which no job may use.
    run("agent", "git switch -qc fetch-docs");
    home.write({
      "agent/flows/release.json": BUNDLE.replace('"search_code"', '"search_code", "web_fetch"'),
      "agent/tools/patchgate.tgz": "not the package",
      "agent/.npmrc": "dry-run=true\n",
    });
    run("agent", "git add .; git commit -qm wider; git push -qu origin fetch-docs");
    const [onGithub, onGitlab] = pullRequest("fetch-docs");
    expectEach([onGithub, onGitlab], 1, [...REJECTION, "patchgate approve --base origin/main"]);
    expect([onGithub.summary, onGitlab.page()]).toEqual([
      expect.stringMatching(/^### \*\*Rejected/),
      expect.stringContaining("web_fetch"),
    ]);
    expect(onGithub.sarif().runs[0].results).toMatchObject([{ ruleId: "tool" }]);

    const before = sha("main");
    const queue = `refs/heads/gh-readonly-queue/main/pr-1-${before}`;
    run("agent", "git switch -q fetch-docs; git checkout origin/main tools; git commit -qm package; git push -q");
    mergeInto(queue, "fetch-docs");
    expectEach([runOnGithub(remote, "merge_group", queue, { merge_group: { base_sha: before } })], 1, REJECTION);

    expect(run("mine", APPROVE, "y\n")).toContain("Approved as release-owner.");
    expectEach(pullRequest("fetch-docs"), 0, ACCEPTANCE);
    mergeInto("main", "fetch-docs");
    const pushed = [
      runOnGithub(remote, "push", "refs/heads/main", { before }),
      runOnGitlab(remote, "refs/heads/main", { CI_COMMIT_BRANCH: "main", CI_COMMIT_BEFORE_SHA: before }),
    ];
    expectEach(pushed, 0, ACCEPTANCE);

    run(
      "agent",
      "git revert --no-edit -m 1 HEAD; git push -q origin HEAD:main; git revert --no-edit HEAD; git push -q origin HEAD:refs/heads/again",
    );
    expectEach(pullRequest("again"), 1, [...REJECTION, "It is spent"]);
  },
  // It installs the package twelve times.
  900_000,
);
