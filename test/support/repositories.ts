import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect } from "vitest";
import reportSchema from "../../schemas/check-report.json" with { type: "json" };
import { compareBundles } from "../../src/index.js";
import { graph } from "./cases.js";
import { scratch } from "./processes.js";

export const CONFIG = "patchgate.config.json";
export const FILE = "notes.bundle.json";
export const RECEIPT = `${FILE}.receipt.json`;

/** A bundle whose first node can read, and has these tools too. */
export const notes = (tools = [], more = {}) => ({
  ...graph("plan>tell", { workflow: { nodes: { plan: { capability_policy: { tools: ["read_file", ...tools] } } } } }),
  id: "notes",
  ...more,
});

export const NARROW = { [FILE]: notes() };
export const WIDE = { [FILE]: notes(["shell"]) };
export const HARMLESS = { [FILE]: notes([], { name: "Notes" }) };
export const UNRELATED = { "README.md": "Notes\n" };

export const waiversFor = (tools, more = {}) =>
  compareBundles({ before: notes(), after: notes(tools) }).capability_delta.widening.map(({ fingerprint }) => ({
    fingerprint,
    reason: "Agreed",
    ...more,
  }));

const TARGET = Symbol("target");
export const linkTo = (target) => ({ [TARGET]: target });

const fitsSchema = new Ajv2020({ strict: false }).compile(reportSchema);

/** A folder with git in it, whose steps chain. In `files`, null deletes, and `linkTo` makes a link. */
function chaining(folder = scratch()) {
  const git = (...args) => folder.git(...args).trim();
  const repo = {
    ...folder,
    git,
    sha: (ref = "HEAD") => git("rev-parse", ref),
    do(...args) {
      git(...args);
      return repo;
    },
    write(files) {
      for (const [name, content] of Object.entries(files)) {
        const target = content?.[TARGET];
        mkdirSync(dirname(folder.path(name)), { recursive: true });
        rmSync(folder.path(name), { force: true, recursive: true });
        if (target) symlinkSync(target, folder.path(name));
        else if (content !== null) folder.write({ [name]: content });
      }
      return repo;
    },
    commit: (files = {}) => repo.write(files).do("add", "-A").do("commit", "-qm", "change", "--allow-empty"),
    branch: (name, files = {}) => repo.do("checkout", "-qb", name).commit(files),
    /** Commits on another branch, and comes back. */
    commitOn: (name, files) => repo.do("checkout", "-q", name).commit(files).do("checkout", "-q", "-"),
    clone: (...flags) => chaining().do("clone", "-q", ...flags, `file://${folder.folder}`, "."),
    /** As a CI job has it: detached, with no local branch and no origin/HEAD. */
    inJob: (name, fetched = "*") =>
      chaining()
        .do("init", "-q")
        .do("remote", "add", "origin", `file://${folder.folder}`)
        .do(
          "-c",
          "remote.origin.followRemoteHEAD=never",
          "fetch",
          "-q",
          "--tags",
          "origin",
          `+refs/heads/${fetched}:refs/remotes/origin/${fetched}`,
        )
        .do("checkout", "-q", "--detach", `refs/remotes/origin/${name}`),
    text: (args = [], env = {}) => folder.call(["check", ...args], { env }),
    headline: async (args = [], env = {}) => (await repo.text(args, env)).stdout.split("\n")[0],
    status: async (args = [], env = {}) => (await repo.text(args, env)).status,
    /** The JSON report in short: `files` as "path status verdict", and `remarks` as "code file". */
    async check(args = [], env = {}) {
      const { status, stdout, stderr } = await repo.text([...args, "--json"], env);
      if (stdout === "") return { status, stderr };
      const report = JSON.parse(stdout);
      expect(fitsSchema(report)).toBe(true);
      return {
        status,
        report,
        base: report.base,
        files: report.files.map(
          (file) => `${file.path} ${file.status} ${file.report?.verdict ?? file.problem?.code ?? "-"}`,
        ),
        remarks: report.remarks.map(({ code, file }) => `${code} ${file}`),
        messages: [...report.remarks, ...report.files.map(({ problem }) => ({ message: problem?.detail }))]
          .map(({ message }) => message)
          .join("\n"),
        kinds: report.files.flatMap((file) => file.report?.capability_delta.widening.map(({ kind }) => kind) ?? []),
      };
    },
  };
  return repo;
}

/** One commit on `branch`, with the narrow bundle unless `files` says otherwise. */
export const repoWith = (files = {}, branch = "main", ...initFlags) =>
  chaining()
    .do("init", "-qb", branch, ...initFlags)
    .commit({ ...NARROW, ...files });

export const failsWith = (cause) => ({ status: 2, stderr: expect.stringMatching(cause) });

export function onGithub(name, event = {}, more = {}) {
  const { path } = scratch({ "event.json": { repository: { default_branch: "main" }, ...event } });
  return {
    CI: "true",
    GITHUB_ACTIONS: "true",
    GITHUB_EVENT_NAME: name,
    GITHUB_EVENT_PATH: path("event.json"),
    ...more,
  };
}

export const onGitlab = (more) => ({ CI: "true", GITLAB_CI: "true", CI_DEFAULT_BRANCH: "main", ...more });
