import { describe, expect, test } from "vitest";
import { scratch } from "../support/processes.js";
import {
  FILE,
  failsWith,
  HARMLESS,
  NARROW,
  notes,
  onGithub,
  onGitlab,
  repoWith,
  UNRELATED,
  WIDE,
} from "../support/repositories.js";

const NO_COMMIT = "0".repeat(40);

/** The change widens only against release/1.x, which gave up what main has. */
const backport = () => repoWith(WIDE).branch("release/1.x", NARROW).branch("work", WIDE);

const pushes = (branch, before) => [
  onGithub("push", { ref: `refs/heads/${branch}`, before }),
  onGitlab({ CI_COMMIT_BRANCH: branch, CI_COMMIT_BEFORE_SHA: before }),
];

describe("a job's base", () => {
  const queued = (tip) => ({ GITHUB_REF: `refs/heads/gh-readonly-queue/release/1.x/pr-7-${tip}` });

  test.each([
    ["pull_request", () => onGithub("pull_request", {}, { GITHUB_BASE_REF: "release/1.x" }), "pull request"],
    [
      "a container with no event file",
      () => ({ GITHUB_BASE_REF: "release/1.x", GITHUB_EVENT_PATH: "absent" }),
      "pull request",
    ],
    [
      "pull_request_review",
      () => onGithub("pull_request_review", { pull_request: { base: { ref: "release/1.x" } } }),
      "pull request",
    ],
    ["merge_group", (tip) => onGithub("merge_group", { merge_group: { base_sha: tip } }), "merge queue"],
    ["merge_group with no base_sha", (tip) => onGithub("merge_group", {}, queued(tip)), "merge queue"],
    ["a merge request", () => onGitlab({ CI_MERGE_REQUEST_TARGET_BRANCH_NAME: "release/1.x" }), "merge request"],
    [
      "merged results",
      (tip) => onGitlab({ CI_MERGE_REQUEST_TARGET_BRANCH_NAME: "main", CI_MERGE_REQUEST_TARGET_BRANCH_SHA: tip }),
      "merge request",
    ],
    [
      "another default branch",
      () => onGitlab({ CI_DEFAULT_BRANCH: "release/1.x", CI_COMMIT_BRANCH: "work" }),
      "default branch",
    ],
  ])("in %s is its target, unless --base says otherwise", async (_name, envFor, reason) => {
    const job = backport().inJob("work");
    const tip = job.sha("origin/release/1.x");
    expect(await job.check([], envFor(tip))).toMatchObject({
      status: 1,
      report: { base: tip, base_tip: tip, base_reason: expect.stringContaining(reason) },
    });
    expect(await job.check(["--base", "origin/main"], envFor(tip))).toMatchObject({
      status: 0,
      report: { base_name: "origin/main" },
    });
  });

  test("in a push to the default branch is what was there before, and in any other the default branch", async () => {
    const repo = repoWith().commit(WIDE).commit(UNRELATED).branch("work", { "a.md": "" });
    const main = repo.inJob("main");
    for (const env of pushes("main", main.sha("HEAD~2"))) expect(await main.status([], env)).toBe(1);
    for (const env of pushes("main", main.sha("HEAD~1"))) expect(await main.status([], env)).toBe(0);
    const work = repo.inJob("work");
    for (const env of pushes("work", work.sha("HEAD~3")))
      expect(await work.check([], env)).toMatchObject({ status: 0, base: main.sha() });
  });

  test("in a forced push is what it replaced, once that is fetched", async () => {
    const repo = repoWith(WIDE).commit(NARROW);
    const replaced = repo.sha();
    const job = repo.do("reset", "-q", "--hard", "HEAD~1").inJob("main");
    const [env] = pushes("main", replaced);
    expect(await job.check([], env)).toMatchObject(failsWith(`git fetch origin ${replaced}`));
    expect(await job.do("fetch", "-q", "origin", replaced).check([], env)).toMatchObject({ status: 1, base: replaced });
  });

  test("is never guessed when the job names none", async () => {
    const job = repoWith().commit(WIDE).inJob("main");
    for (const env of [...pushes("main", NO_COMMIT), ...pushes("main", "HEAD"), onGithub("merge_group")]) {
      expect(await job.check([], env)).toMatchObject(failsWith("names no such commit.*--base"));
    }
  });

  test("that was not fetched comes with a fetch that works", async () => {
    const job = repoWith().branch("work", WIDE).inJob("work", "work");
    const env = onGitlab({
      CI_MERGE_REQUEST_TARGET_BRANCH_NAME: "main",
      CI_MERGE_REQUEST_DIFF_BASE_SHA: job.sha("HEAD~1"),
    });
    const [, fetch] = /`git (fetch .*)`/.exec((await job.check([], env)).stderr);
    expect(await job.do(...fetch.split(" ")).status([], env)).toBe(1);
  });

  test("is a local branch only where there is no remote", async () => {
    const repo = repoWith().branch("work", WIDE);
    const env = onGitlab({ CI_MERGE_REQUEST_TARGET_BRANCH_NAME: "main" });
    expect(await repo.status([], env)).toBe(1);
    expect(await repo.inJob("work", "work").do("branch", "main", "HEAD~1").status([], env)).toBe(2);
  });

  test.each(["text", "markdown", "html", "github", "sarif"])("is named in %s, with the reason", async (format) => {
    const env = onGithub("pull_request", {}, { GITHUB_BASE_REF: "release/1.x" });
    const { stdout } = await backport().inJob("work").text(["--format", format], env);
    expect(stdout).toMatch(/origin\/release\/1\.x \(the pull request.{1,5}s target\)/);
  });
});

test("outside CI it is the remote's default branch, else main, else master", async () => {
  const baseName = async (repo) => (await repo.branch("work", UNRELATED).check()).report.base_name;
  expect(await baseName(repoWith().branch("trunk").clone().do("branch", "main", "origin/main"))).toBe("origin/trunk");
  expect(await baseName(repoWith({}, "trunk").clone("--origin", "upstream"))).toBe("upstream/trunk");
  expect(await baseName(repoWith({}, "master").branch("main"))).toBe("main");
  expect(await baseName(repoWith({}, "master"))).toBe("master");
  expect(await repoWith({}, "trunk").check()).toMatchObject(failsWith("no ref origin/main.*--base"));
});

describe("no ref passes for the base", () => {
  const env = () => onGithub("pull_request", {}, { GITHUB_BASE_REF: "main" });

  test.each(["main", "origin/main", "refs/remotes/origin/main"])("not a tag named %s", async (name) => {
    const repo = repoWith().branch("work", WIDE).do("tag", name).commit(UNRELATED);
    const job = repo.inJob("work");
    expect([
      await repo.status(["--base", "main"]),
      await repo.status(["--base", "main~0"]),
      await repo.status(),
    ]).toEqual([1, 1, 1]);
    expect([await job.status(["--base", name]), await job.status([], env())]).toEqual([1, 1]);
    if (name !== "main") expect(await repo.inJob("work", "work").status(["--base", name])).toBe(2);
  });

  test("nor a branch named origin/main", async () => {
    const job = repoWith().branch("work", WIDE).inJob("work").do("checkout", "-qb", "origin/main");
    expect([await job.status(["--base", "origin/main"]), await job.status([], env())]).toEqual([1, 1]);
  });

  test("but a tag that is no branch will do", async () => {
    expect(await repoWith().do("tag", "-am", "one", "v1").commit(WIDE).status(["--base", "v1"])).toBe(1);
  });
});

describe("comparing nothing", () => {
  test("is said in the headline, and passes only for a person at a full clone", async () => {
    const repo = repoWith().commit(WIDE);
    expect(await repo.check()).toMatchObject({ status: 0, report: { nothing_compared: true } });
    expect(await repo.headline()).toMatch(/^Nothing was compared: main /);
    expect(await repo.check([], { CI: "true" })).toMatchObject(failsWith("Nothing was compared.*--base"));
    const shallow = repo.clone("--depth=1");
    expect(await shallow.check()).toMatchObject(failsWith("Nothing was compared.*--unshallow"));
    expect(await shallow.write(UNRELATED).status()).toBe(0);
  });

  test("is not so when the base is given, or a bundle differs", async () => {
    const repo = repoWith();
    const compared = { status: 0, report: { nothing_compared: false } };
    expect(await repo.check(["--base", "main"], { CI: "true" })).toMatchObject(compared);
    expect(await repo.write(HARMLESS).check([], { CI: "true" })).toMatchObject(compared);
  });

  test("is also so when the base has moved past HEAD", async () => {
    const job = repoWith().commit(UNRELATED).inJob("main").do("checkout", "-q", "HEAD~1");
    expect(await job.status([], onGithub("pull_request_target", {}, { GITHUB_BASE_REF: "main" }))).toBe(2);
  });

  test("is also so when pull_request_target checks out another branch than the pull request's", async () => {
    const repo = repoWith().branch("release/1.x").branch("work", WIDE).commitOn("main", UNRELATED);
    const env = onGithub(
      "pull_request_target",
      { pull_request: { head: { sha: repo.sha() } } },
      { GITHUB_BASE_REF: "release/1.x" },
    );
    const own = repo.inJob("main");
    expect(await own.check([], env)).toMatchObject(failsWith("does not hold the pull request"));
    expect(await own.status(["--base", "origin/release/1.x"], env)).toBe(2);
    expect(await own.do("checkout", "origin/work", "--", ".").status([], env)).toBe(1);
    expect(await repo.inJob("work").status([], env)).toBe(1);
  });

  test("includes a branch with no commit", async () => {
    const folder = scratch(NARROW);
    folder.git("init", "-q");
    expect(await folder.call(["check"])).toMatchObject(failsWith("no commit yet"));
  });
});

test("in the middle of a merge, what the base holds is not judged again, and all else is", async () => {
  const repo = repoWith().branch("work", UNRELATED).commitOn("main", WIDE).do("merge", "-q", "--no-commit", "main");
  expect([await repo.status(), await repo.status(["--staged"])]).toEqual([0, 0]);
  expect(await repo.write({ [FILE]: notes(["shell", "curl"]) }).status()).toBe(1);
  const other = repoWith().branch("other", WIDE).do("checkout", "-q", "main").branch("work", UNRELATED);
  expect(await other.do("merge", "-q", "--no-commit", "other").status()).toBe(1);
});

test.each([
  ["the narrow side", "narrowed", "side"],
  ["the wide side", "side", "narrowed"],
])("two merge bases do not bring a dropped gain back, from %s", async (_name, start, merged) => {
  const repo = repoWith(WIDE).branch("narrowed", NARROW).do("checkout", "-q", "main").branch("side", UNRELATED);
  repo.do("checkout", "-q", "main").do("merge", "-q", "narrowed").do("merge", "-qm", "merge", "side");
  repo.do("checkout", "-qb", "work", start).do("merge", "-qm", "another merge", merged);
  expect(repo.git("merge-base", "--all", "main", "work").split("\n")).toHaveLength(2);
  expect(await repo.status()).toBe(0);
  expect(await repo.commit(WIDE).check()).toMatchObject({ status: 1, base: repo.sha("main") });
});

test("a linked worktree and a repository in SHA-256 are checked like any other", async () => {
  const repo = repoWith({}, "main", "--object-format=sha256").branch("work", UNRELATED);
  expect(await repo.check()).toMatchObject({ status: 0, files: [`${FILE} unchanged -`] });
  const linked = scratch();
  repo.commit(WIDE).do("worktree", "add", "-q", "--detach", linked.folder);
  expect((await linked.call(["check", "--staged"])).status).toBe(1);
});
