import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { bundleCeiling, compareBundles, previewBundle, validateBundle, validatePatch } from "../../src/index.js";
import { fixture, fixtureText, graph, release, roomy } from "../support/cases.js";
import { CLI, cleanEnv, fixturePath, patchgate, ROOT, scratch } from "../support/processes.js";

const bundle = ["--bundle", fixturePath("release.bundle.json")];
const patch = (name) => ["--patch", fixturePath(`patches/release/${name}.json`)];
const bypass = patch("widened-skip-approval");
const verifier = patch("accepted-add-verifier");
const ceilingPath = fixturePath("release.ceiling.json");
const triagePath = fixturePath("triage.bundle.json");
const call = (args) => scratch().call(args);

test.each([
  [["validate", ...bundle], 0, "Valid:", () => validateBundle({ bundle: release })],
  [["preview", ...bundle], 0, "Valid:", () => previewBundle({ bundle: release })],
  [
    ["nested-ceiling", ...bundle, "--parent", ceilingPath],
    0,
    "Within the ceiling:",
    () => bundleCeiling({ bundle: release, parent_ceiling: roomy }),
  ],
  [
    ["nested-ceiling", "--bundle", triagePath, "--parent", ceilingPath],
    1,
    "Beyond the ceiling:",
    () => bundleCeiling({ bundle: fixture("triage.bundle.json"), parent_ceiling: roomy }),
  ],
  [["patch", "validate", ...bundle, ...bypass], 1, "Rejected:", () => validatePatch(fixture("requests/rejected.json"))],
  [
    ["patch", "preview", ...bundle, ...verifier],
    0,
    "Accepted:",
    () => validatePatch(fixture("requests/accepted.json")),
  ],
  [
    ["compare", bundle[1], triagePath],
    1,
    "Rejected:",
    () => compareBundles({ before: release, after: fixture("triage.bundle.json") }),
  ],
])("%j leads with its verdict, and its JSON is the library's", async (args, status, verdict, answer) => {
  const text = patchgate(args);
  expect([text.status, text.stdout.slice(0, verdict.length), text.stderr]).toEqual([status, verdict, ""]);
  expect(await call([...args, "--json"])).toMatchObject({ status, stdout: `${JSON.stringify(answer())}\n` });
});

test("the previews print Mermaid", async () => {
  expect((await call(["preview", ...bundle, "--mermaid"])).stdout).toBe(
    `${previewBundle({ bundle: release }).mermaid}\n`,
  );
  expect((await call(["patch", "preview", ...bundle, ...verifier, "--mermaid"])).stdout).toContain("_node_verify[");
});

test("decide exits 0 only for allow", async () => {
  const decide = (...more) => call(["decide", ...bundle, "--node", "edit", ...more]);
  expect(await decide("--tool", "run_tests", "--args", '{"target":"unit"}')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^Allow/),
  });
  expect(await decide("--tool", "write_file", "--json")).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('"hold"'),
  });
  expect(await decide("--tool", "write_file", "--side-effect-level", "read-only")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("read_only"),
  });
});

test("the waiver that a rejection shows is the one that passes, and --fail-on rejects a notice", async () => {
  const args = ["patch", "validate", ...bundle, ...bypass];
  const waiver = /--waive \w+/.exec((await call(args)).stdout)[0].split(" ");
  expect(await call([...args, ...waiver])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("Waived by a person"),
  });
  expect((await call([...args, ...waiver, "--fail-on", "spend,text"])).status).toBe(1);
});

test.each([
  [[], "Usage"],
  [["patch", "validate", ...bundle], "--patch"],
  [["validate", "--bundle", "missing.json"], "no such file"],
  [["validate", "--bundle", "."], "it is a folder"],
  [["patch", "validate", ...bundle, ...bypass, "--fail-on", "spnd"], "Did you mean `spend`?"],
  [["patch", "validate", ...bundle, "--patch", bundle[1]], "This is a workflow, where a patch belongs"],
  [["patch", "validate", "--bundle", "-", "--patch", "-"], "Only one file"],
  [["validate", ...bundle, "--max-nodes", "2"], "--max-nodes"],
])("%j could not check: exit 2, with the cause on standard error", (args, cause) => {
  const { status, stdout, stderr } = patchgate(args, { input: fixtureText("release.bundle.json") });
  expect([status, stdout, stderr]).toEqual([2, "", expect.stringContaining(cause)]);
  expect(stderr).not.toMatch(/\n\s+at /);
});

test("import prints a bundle, and compare --from points at the user's own line", async () => {
  const salvor = fixtureText("runtimes/salvor.toml");
  const workflow = fixtureText("runtimes/litany/workflow.yaml");
  const files = scratch({
    "old.toml": salvor,
    "new.toml": salvor.replace("steps = 20", "steps = 99").replace('"read"\n', '"read_write"\n'),
    "old/workflow.yaml": workflow,
    "new/workflow.yaml": workflow.replace("900", "901"),
  });
  expect(validateBundle({ bundle: (await files.call(["import", "salvor", "old.toml"])).json() }).valid).toBe(true);
  expect((await files.call(["compare", "--from", "salvor", "old.toml", "new.toml"])).stdout.match(/at: .*/g)).toEqual([
    "at: new.toml:44",
    "at: new.toml:13",
  ]);
  expect(await files.call(["compare", "--from", "litany", "old", "new"])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("at: new/workflow.yaml:10"),
    stderr: expect.stringContaining("partial"),
  });
});

test("colour is for a terminal only, and NO_COLOR turns it off", () => {
  const { path } = scratch({ "terminal.cjs": "process.stdout.isTTY = true;" });
  const isColoured = (env) =>
    patchgate(["validate", ...bundle], { env: { TERM: "xterm", ...env } }).stdout.includes("\u001b[");
  const terminal = { NODE_OPTIONS: `--require ${path("terminal.cjs")}` };
  expect([isColoured({}), isColoured(terminal), isColoured({ ...terminal, NO_COLOR: "1" })]).toEqual([
    false,
    true,
    false,
  ]);
});

test("a megabyte report reaches a slow reader whole", async () => {
  const { path } = scratch({ "a.json": graph(Array.from({ length: 600 }, (_, at) => `n${at}>n${at + 1}`).join(" ")) });
  const child = spawn(process.execPath, [CLI, "compare", path("a.json"), path("a.json"), "--json"], {
    env: cleanEnv(),
  });
  const closed = once(child, "close");
  let text = "";
  for await (const chunk of child.stdout) {
    text += chunk;
    await sleep(20);
  }
  expect([(await closed)[0], text.length > 2 ** 20, JSON.parse(text).valid]).toEqual([0, true, true]);
});

test("the built library loads in plain Node, and exports only what is promised", () => {
  const script = `import * as library from "patchgate"; console.log(Object.keys(library).join(), library.validatePatch(${fixtureText("requests/accepted.json")}).graph_diff.changes.length)`;
  expect(
    execFileSync(process.execPath, ["--input-type=module", "-e", script], {
      cwd: ROOT,
      encoding: "utf8",
      env: cleanEnv({ NO_COLOR: "1", FORCE_COLOR: undefined }),
    }),
  ).toBe(
    "PatchgateError,applyPatch,bundleCeiling,compareBundles,createApp,decideCall,hashBundle,importBundle,previewBundle,validateBundle,validatePatch,verifyReceipt 3\n",
  );
});
