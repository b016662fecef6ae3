import { renameSync, rmSync, symlinkSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import reportSchema from "../../schemas/check-report.json" with { type: "json" };
import { fixtureText, graph, merge, onNode, release, roomy } from "../support/cases.js";
import { repository, scratch } from "../support/processes.js";

const CONFIG = "patchgate.config.json";
const FILE = "flows/my release.bundle.json";
const wider = merge(release, { policy: { approval_required: [] } });
const withLint = merge(
  release,
  onNode("plan", { capability_policy: { tools: ["read_file", "search_code", "lint_js"] } }),
);
const reworded = merge(release, onNode("plan", { prompt: "Plan." }));
const check = (repo, ...args) => repo.call(["check", ...args]);
const fitsSchema = new Ajv2020({ strict: false }).compile(reportSchema);

async function outcome(repo, ...args) {
  const { status, json } = await check(repo, "--json", ...args);
  expect(fitsSchema(json())).toBe(true);
  const files = json().files.map(
    ({ path, status: change, report, problem }) => `${path} ${change} ${report?.verdict ?? problem?.code ?? "-"}`,
  );
  return { status, files, remarks: json().remarks.map(({ code, file }) => `${code} ${file}`), report: json() };
}

function changed(files, more = {}) {
  const repo = repository({ [FILE]: release, ...more });
  repo.write(files);
  return repo;
}

test("a harmless change passes and a widening fails, committed or not, from any folder", async () => {
  const repo = changed({}, { "docs/a.md": "" });
  expect(await outcome(repo)).toMatchObject({ status: 0, files: [`${FILE} unchanged -`] });
  repo.write({ [FILE]: reworded });
  expect(await outcome(repo)).toMatchObject({ status: 0, files: [`${FILE} modified accepted`] });
  repo.write({ [FILE]: wider });
  expect((await check(repo)).status).toBe(1);
  repo.commit();
  expect(repo.run(["check"], { cwd: repo.path("docs") }).status).toBe(1);
  expect(repo.run(["check", "my release.bundle.json"], { cwd: repo.path("flows") }).status).toBe(1);
});

test("the base is the merge base, not the tip", async () => {
  const repo = changed({ [FILE]: reworded });
  repo.commit();
  repo.git("checkout", "-q", "main");
  repo.write({ [FILE]: merge(release, { policy: { autonomy_tier: "shadow" } }) });
  repo.commit();
  repo.git("checkout", "-q", "change");
  expect((await check(repo, "--base", "main")).status).toBe(0);
});

test("a change cannot loosen its own config, ceiling or waivers", async () => {
  const repo = changed(
    { [FILE]: withLint },
    { [CONFIG]: { ceiling: "ceiling.json" }, "ceiling.json": { side_effect_level: "process_exec" } },
  );
  const [{ fingerprint }] = (await outcome(repo)).report.files[0].report.capability_delta.widening;
  repo.write({
    "ceiling.json": roomy,
    [CONFIG]: { bundles: ["none/*"], ceiling: "ceiling.json", waivers: [{ fingerprint, reason: "Trust me" }] },
  });
  repo.commit();
  expect(await outcome(repo)).toMatchObject({
    status: 1,
    remarks: [
      `gate_edited ${CONFIG}`,
      "gate_edited ceiling.json",
      `config_loosened ${CONFIG}`,
      `pattern_unused ${CONFIG}`,
    ],
  });
  expect((await check(repo, "--waive", fingerprint)).status).toBe(0);
});

test("an edit that would break the config is rejected before it is merged", async () => {
  const repo = changed({ [CONFIG]: { waivers: [{ fingerprint: "f", reason: "Why not", expires: "YYYY-MM-DD" }] } });
  expect(await outcome(repo)).toMatchObject({ status: 1, remarks: [`gate_edited ${CONFIG}`, `gate_broken ${CONFIG}`] });
  expect((await check(repo)).stdout).toMatch(/would stop every later check.*expires/);
});

test("the base's ceiling allows only if its config says so, and its fail_on rejects", async () => {
  const atBase = (more) => ({ [CONFIG]: { ceiling: "policy/ceiling.json", ...more }, "policy/ceiling.json": roomy });
  expect([
    (await check(changed({ [FILE]: withLint }, atBase({})))).status,
    (await check(changed({ [FILE]: withLint }, atBase({ allow_within_ceiling: true })))).status,
    (await check(changed({ [FILE]: reworded }, atBase({ fail_on: ["text"] })))).status,
  ]).toEqual([1, 0, 1]);
});

test("a waiver holds until it expires, and an unused one is pointed out", async () => {
  const [{ fingerprint }] = (await outcome(changed({ [FILE]: wider }))).report.files[0].report.capability_delta
    .widening;
  const atBase = (expires) => ({ [CONFIG]: { waivers: [{ fingerprint, reason: "Merges are manual now", expires }] } });
  expect(await check(changed({ [FILE]: wider }, atBase("2999-01-01")))).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("Waived by a person"),
  });
  expect(await outcome(changed({ [FILE]: wider }, atBase("2001-01-01")))).toMatchObject({
    status: 1,
    remarks: [`waiver_expired ${CONFIG}`],
  });
  expect(await outcome(changed({}, atBase("2999-01-01")))).toMatchObject({
    status: 0,
    remarks: [`waiver_unused ${CONFIG}`],
  });
  expect(await check(changed({}, atBase("next week")))).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("2027-03-01"),
  });
});

test.each([
  ["with git mv", "flows/out.txt", wider, true],
  ["untracked", "flows/out.json", wider, false],
  ["rewritten as YAML", "elsewhere/out.yaml", stringify(wider), true],
])(
  "a bundle renamed out of the pattern, %s, is compared with its old self",
  async (_name, path, content, isCommitted) => {
    const repo = changed({ [path]: content });
    rmSync(repo.path(FILE));
    if (isCommitted) repo.commit();
    expect(await outcome(repo)).toMatchObject({
      status: 1,
      files: [`${path} renamed widened`],
      report: { files: [{ old_path: FILE }] },
    });
  },
);

test("a plain rename and a deletion pass, but a file that was never listed is new", async () => {
  const repo = changed({}, { "gone.bundle.json": graph("a>b"), "draft.json": { ...release, id: "draft" } });
  renameSync(repo.path(FILE), repo.path("é.bundle.json"));
  rmSync(repo.path("gone.bundle.json"));
  expect(await outcome(repo)).toMatchObject({
    status: 0,
    files: ["gone.bundle.json deleted -", "é.bundle.json renamed accepted"],
  });
  repo.git("mv", "draft.json", "draft.bundle.json");
  expect((await outcome(repo)).files).toContain("draft.bundle.json added widened");
});

test("a new bundle's triggers are free, and its tier needs the ceiling", async () => {
  const fresh = (autonomy_tier) => ({
    "new.bundle.json": graph("a>b", { triggers: [{ id: "go", kind: "manual" }], policy: { autonomy_tier } }),
  });
  const atBase = { [CONFIG]: { ceiling: "ceiling.json", allow_within_ceiling: true }, "ceiling.json": roomy };
  const repos = [
    changed(fresh("shadow")),
    changed(fresh("suggest")),
    changed(fresh("act_with_approval"), atBase),
    changed(fresh("act_auto"), atBase),
  ];
  const statuses = [];
  for (const repo of repos) statuses.push((await check(repo)).status);
  expect(statuses).toEqual([0, 1, 0, 1]);
});

test("one unreadable file does not hide the others, and mending one is not blocked", async () => {
  const repo = changed(
    {
      [FILE]: wider,
      "broken.bundle.json": "{\n,",
      "mended.bundle.json": graph("a>b", { policy: { autonomy_tier: "shadow" } }),
    },
    { "mended.bundle.json": "{" },
  );
  expect(await outcome(repo)).toMatchObject({
    status: 2,
    files: ["broken.bundle.json added malformed", `${FILE} modified widened`, "mended.bundle.json modified accepted"],
  });
  expect((await check(repo)).stdout).toMatch(/^Could not check: In broken\.bundle\.json: Not valid JSON/);
  expect((await check(repo, "--format", "github")).stdout).toContain("::error file=broken.bundle.json,line=2,");
});

test("a change cannot hide behind a link or a flag in the index", async () => {
  const repo = scratch({ "real.json": release, [FILE]: release });
  symlinkSync("real.json", repo.path("link.bundle.json"));
  repo.git("init", "-qb", "main");
  repo.commit();
  repo.git("update-index", "--assume-unchanged", FILE);
  repo.write({ "real.json": wider, [FILE]: wider });
  symlinkSync(scratch({ secret: "hunter2" }).path("secret"), repo.path("out.bundle.json"));
  expect((await outcome(repo)).files).toEqual([
    `${FILE} modified widened`,
    "link.bundle.json modified widened",
    "out.bundle.json added forbidden",
  ]);
});

test("checking nothing never passes", async () => {
  const failsWith = (cause) => ({ status: 2, stdout: "", stderr: expect.stringContaining(cause) });
  expect(await check(repository({ "a.md": "" }))).toMatchObject(failsWith("matches no file"));
  expect(await check(changed({}, { [CONFIG]: { bundles: ["flows/*", "agnets/*"] } }))).toMatchObject(
    failsWith("agnets/*"),
  );
  expect(await check(changed({}, { [CONFIG]: { bundles: [] } }))).toMatchObject(failsWith("lists no bundles"));
  expect(await check(changed({}, { [CONFIG]: { ceiling: "missing.json" } }))).toMatchObject(failsWith("missing.json"));
  expect(await check(changed({}), "elsewhere")).toMatchObject(failsWith("no bundle at elsewhere"));
  expect(await check(changed({}), "--base", "origin/trunk")).toMatchObject(
    failsWith("git fetch origin +refs/heads/trunk:refs/remotes/origin/trunk"),
  );
  expect(await check(scratch())).toMatchObject(failsWith("needs a git checkout"));
});

test("in a shallow clone it names the fetch, which then works", async () => {
  const origin = changed({ [FILE]: wider });
  origin.commit();
  const clone = scratch();
  clone.git("clone", "-q", "--depth=1", "--branch=change", `file://${origin.folder}`, ".");
  const inActions = { env: { GITHUB_BASE_REF: "main" } };
  const { status, stderr } = await clone.call(["check"], inActions);
  expect(status).toBe(2);
  clone.git(.../`git (fetch --unshallow .*?)`/.exec(stderr)[1].split(" "));
  expect((await clone.call(["check"], inActions)).status).toBe(1);
});

test("without --base it takes GitLab's base, else the remote's default branch", async () => {
  const origin = changed({ [FILE]: wider });
  const base = origin.git("rev-parse", "HEAD").trim();
  origin.commit();
  const clone = scratch();
  clone.git("clone", "-q", origin.folder, ".");
  expect((await check(clone)).status).toBe(0);
  expect((await clone.call(["check"], { env: { CI_MERGE_REQUEST_DIFF_BASE_SHA: base } })).status).toBe(1);
  expect((await clone.call(["check"], { env: { CI_MERGE_REQUEST_TARGET_BRANCH_NAME: "main" } })).status).toBe(1);
});

test("a finding about a deleted field or the whole bundle still has its line", async () => {
  const text = fixtureText("release.bundle.json");
  const repo = changed(
    { [FILE]: text.replace(',\n          "recursion_limit": 2', "").replace(/ {2}"policy": \{.*?\n {2}\},\n/s, "") },
    { [FILE]: text },
  );
  const [{ results }] = (await check(repo, "--format", "sarif")).json().runs;
  const places = results.map(
    ({ ruleId, locations: [{ physicalLocation: at }] }) =>
      `${ruleId} ${at.artifactLocation.uri}:${at.region.startLine}`,
  );
  expect(places.slice(0, 2)).toEqual([
    "recursion_limit flows/my%20release.bundle.json:18",
    "approval_required flows/my%20release.bundle.json:1",
  ]);
});

test("other runtimes' files are checked too, at the user's own line", async () => {
  const [salvor, providers, workflow] = ["salvor.toml", "litany/providers.yaml", "litany/workflow.yaml"].map((name) =>
    fixtureText(`runtimes/${name}`),
  );
  const bundles = [
    { pattern: "agents/*.toml", from: "salvor" },
    { pattern: "litany/*", from: "litany" },
  ];
  const repo = repository({
    [CONFIG]: { bundles },
    "agents/a.toml": salvor,
    "litany/providers.yaml": providers,
    "litany/workflow.yaml": workflow,
  });
  repo.write({ "agents/a.toml": salvor.replace("steps = 20", "steps = 50") });
  rmSync(repo.path("litany/workflow.yaml"));
  expect(await outcome(repo)).toMatchObject({
    status: 1,
    files: ["agents/a.toml modified widened", "litany modified widened"],
  });
  expect((await check(repo, "--format", "github")).stdout).toContain(
    "::error file=agents/a.toml,line=13,title=patchgate budget::",
  );
});

test("an imported file may be renamed, though its bundle is named after it", async () => {
  const salvor = fixtureText("runtimes/salvor.toml");
  const repo = repository({ [CONFIG]: { bundles: [{ pattern: "*.toml", from: "salvor" }] }, "a.toml": salvor });
  repo.write({ "b.toml": salvor });
  expect((await repo.call(["compare", "--from", "salvor", "a.toml", "b.toml"])).status).toBe(0);
  rmSync(repo.path("a.toml"));
  expect(await outcome(repo)).toMatchObject({ status: 0, files: ["b.toml renamed accepted"] });
});

test("the headline names a risk in any bundle, which rejects unless the base or a flag allows it", async () => {
  const reworded = merge(release, onNode("approve", { task_label: "Acknowledge" }));
  for (const [config, flags, status] of [
    [{}, [], 1],
    [{ allow: ["gate_changed"] }, [], 0],
    [{}, ["--allow", "repeat,gate_changed"], 0],
    [{ fail_on: ["risky"] }, ["--allow", "gate_changed"], 1],
  ]) {
    const repo = repository({ [CONFIG]: config, "a.bundle.json": release, "b.bundle.json": release });
    repo.write({ "a.bundle.json": merge(release, { name: "Other" }), "b.bundle.json": reworded });
    const { stdout, ...result } = await check(repo, ...flags);
    expect([result.status, stdout.split("\n")[0]]).toEqual([
      status,
      expect.stringMatching(/in b.bundle.json, .*approver/),
    ]);
  }
});
