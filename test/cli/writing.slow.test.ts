import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  chownSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { loadDocument } from "../../src/cli/files.js";
import { contentOf } from "../../src/formats/files.js";
import { DEFAULT_LIMITS } from "../../src/util/limits.js";
import { edge, fixtureText, insert, patchOf, release, remove, rename, update } from "../support/cases.js";
import { CLI, cleanEnv, scratch } from "../support/processes.js";

const reword = patchOf(update("plan", { prompt: "Plan well" }));
const apply = (out, patch = "p.json") => ["patch", "apply", "--bundle", "a.json", "--patch", patch, "--out", out];

function project(more = {}) {
  const made = scratch({ "a.json": release, "p.json": reword, ...more });
  const read = (name) => readFileSync(made.path(name), "utf8");
  const start = (args) => {
    const child = spawn(process.execPath, [CLI, ...args], { cwd: made.folder, env: cleanEnv() });
    child.stdout.resume();
    return { child, status: once(child, "close").then(([status]) => status) };
  };
  /** Runs the command as `"$@"` of a shell script. */
  const inShell = (script, args) =>
    spawnSync("sh", ["-c", script, "sh", process.execPath, CLI, ...args], {
      cwd: made.folder,
      env: cleanEnv(),
      encoding: "utf8",
    });
  return { ...made, read, start, inShell, original: read("a.json") };
}

test("of applies that race on one file, each lands or exits 2", async () => {
  const ids = ["a", "b", "c", "d", "e", "f"].map((letter) => `tell_${letter}`);
  const patches = ids.map((id) => [id, patchOf(insert(id, { kind: "notification" }), edge("plan", id))]);
  const { start, read, folder } = project(Object.fromEntries(patches));
  const statuses = await Promise.all(ids.map((id) => start(apply("a.json", id)).status));
  const { nodes } = JSON.parse(read("a.json")).workflow;
  expect(statuses).toEqual(ids.map((id) => (id in nodes ? 0 : 2)));
  expect(statuses).toContain(0);
  expect(readdirSync(folder)).toEqual(["a.json", "p.json", ...ids]);
});

test.each(["a.json", "new.json"])("an edit to %s while the patch is judged is not undone", async (out) => {
  const { start, write, read } = project();
  const { child, status } = start(apply(out, "-"));
  // More than a pipe holds, so this ends only once the command is reading its patch.
  await new Promise((done) => child.stdin.write(" ".repeat(2 ** 21), done));
  write({ [out]: "edited" });
  child.stdin.end(JSON.stringify(reword));
  expect([await status, read(out)]).toEqual([2, "edited"]);
});

test("the lock of a command that was killed does not block the next", () => {
  const { run, path, folder } = project();
  mkdirSync(path("a.json.patchgate-lock"));
  utimesSync(path("a.json.patchgate-lock"), 0, 0);
  expect([run(apply("a.json")).status, readdirSync(folder)]).toEqual([0, ["a.json", "p.json"]]);
});

test("a link is written through, and a dangling one is refused", () => {
  const { run, path, read } = project();
  symlinkSync("a.json", path("link.json"));
  symlinkSync("later.json", path("dangling.json"));
  expect([run(apply("link.json")).status, read("a.json")]).toEqual([0, expect.stringContaining("Plan well")]);
  expect(run(apply("dangling.json"))).toMatchObject({ status: 2, stderr: expect.stringContaining("is a link") });
  expect(["link.json", "dangling.json"].map((name) => lstatSync(path(name)).isSymbolicLink())).toEqual([true, true]);
});

test("a read-only file is refused, also to root", () => {
  const { run, path, read, original } = project();
  chmodSync(path("a.json"), 0o444);
  expect(run(apply("a.json"))).toMatchObject({ status: 2, stderr: expect.stringContaining("read-only") });
  expect(read("a.json")).toBe(original);
});

test.runIf(process.getuid?.() === 0)("the file keeps its owner and group", () => {
  const { run, path } = project();
  chownSync(path("a.json"), 1234, 5678);
  expect(run(apply("a.json")).status).toBe(0);
  expect(statSync(path("a.json"))).toMatchObject({ uid: 1234, gid: 5678 });
});

test("a missing folder is named, and a device is written to", () => {
  const { run } = project();
  expect(run(apply("missing/a.json"))).toMatchObject({ status: 2, stderr: expect.stringContaining("no such file") });
  expect(run(apply("/dev/null")).status).toBe(0);
});

test("a file that cannot be written whole stays as it was", () => {
  const { inShell, read, original, folder } = project();
  expect(inShell('ulimit -f 1; exec "$@"', apply("a.json"))).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Cannot write a.json"),
  });
  expect([read("a.json"), readdirSync(folder)]).toEqual([original, ["a.json", "p.json"]]);
});

test.each([
  [apply("-"), ">"],
  [[...apply("-"), "--json"], "2>"],
  [["patch", "validate", "--bundle", "a.json", "--patch", "p.json", "--json"], ">"],
  [["preview", "--bundle", "a.json", "--json"], ">"],
  [["compare", "a.json", "a.json", "--format", "html"], ">"],
])("%j exits 2 if its output is cut short", (args, redirect) => {
  const { inShell } = project();
  const scripts = [`exec "$@" ${redirect} whole`, `ulimit -f 1; exec "$@" ${redirect} cut`];
  expect(scripts.map((script) => inShell(script, args).status)).toEqual([0, 2]);
});

test("a reader may leave a report early, but not the bundle", async () => {
  const { start } = project();
  const statuses = [["patch", "preview", "--bundle", "a.json", "--patch", "p.json"], apply("-")].map((args) => {
    const { child, status } = start(args);
    child.stdout.destroy();
    return status;
  });
  expect(await Promise.all(statuses)).toEqual([0, 2]);
});

test("text that would read back as another bundle is not written", async () => {
  const original = await loadDocument("Bundle", project().path("a.json"), DEFAULT_LIMITS);
  const misread = { ...original, text: original.text.replace(release.name, "Another name") };
  await expect(contentOf(misread, { result: release, newIds: new Map() }, "a.json", DEFAULT_LIMITS)).rejects.toThrow(
    "not be the one that was judged",
  );
});

describe("a renamed node keeps its place and its text", () => {
  const YAML = `schema_version: 1
id: b
version: "1"
workflow:
  id: w
  entry: plan
  nodes:
    plan: {kind: agent}
    # the editor
    edit:  # writes code
      id: edit
      tools: [write]   # and nothing else
    "tell": {prompt: Go}
  edges:
    - {from: plan, to: edit}
    - {from: edit, to: tell}  # last
`;
  async function applied(name, text, ...operations) {
    const { call, path } = scratch({ [name]: text, "p.json": patchOf(operations) });
    expect((await call(["patch", "apply", "--bundle", name, "--patch", "p.json", "--out", name])).status).toBe(0);
    return readFileSync(path(name), "utf8");
  }

  test("in YAML", async () => {
    expect(await applied("b.yaml", YAML, rename("edit", "no"), rename("tell", "say"))).toBe(
      YAML.replace(/\bedit\b/g, '"no"').replaceAll("tell", "say"),
    );
  });

  test("in JSON", async () => {
    const text = fixtureText("release.bundle.json");
    expect(await applied("b.json", text, rename("decline", "tell"))).toBe(text.replaceAll('"decline"', '"tell"'));
  });

  test.each(["b.yaml", "b.json"])("also where it takes a removed node's id, in %s", async (name) => {
    const text = name === "b.yaml" ? YAML : JSON.stringify(parse(YAML));
    const written = await applied(name, text, remove("edit"), rename("tell", "edit"), edge("plan", "edit"));
    expect(parse(written).workflow.nodes).toEqual({ plan: { kind: "agent" }, edit: { prompt: "Go" } });
  });
});
