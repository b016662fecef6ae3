import { chmodSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { applyPatch, validatePatch } from "../../src/index.js";
import {
  edge,
  fixture,
  fixtureText,
  insert,
  merge,
  onNode,
  patchOf,
  release,
  unlink,
  update,
} from "../support/cases.js";
import { harnpack, zstdFrame } from "../support/harnpack.js";
import { repository, scratch } from "../support/processes.js";

const text = fixtureText("release.bundle.json");
const patch = fixture("patches/release/accepted-add-verifier.json");
const utf16 = (content) => Buffer.from(`\uFEFF${content}`, "utf16le");
const apply = (name, out = name) => ["patch", "apply", "--bundle", name, "--patch", "patch.json", "--out", out];

const SAVED = {
  "bom.json": (json) => `\uFEFF${json}`,
  "crlf.json": (json) => json.replaceAll("\n", "\r\n"),
  "utf16.json": utf16,
  "tabs.json": (json) => JSON.stringify(JSON.parse(json), null, "\t"),
  "plain.yaml": (json) => stringify(JSON.parse(json)),
  "windows.yml": (json) => utf16(stringify(JSON.parse(json)).replaceAll("\n", "\r\n")),
};

test.each(Object.entries(SAVED))("a bundle and a patch saved as %s give the clean report", async (name, save) => {
  const request = { bundle: merge(release, onNode("plan", { task_label: "計画 · خطة · план" })), patch };
  const { call } = scratch({
    [`bundle-${name}`]: save(JSON.stringify(request.bundle, null, 2)),
    [name]: save(JSON.stringify(patch, null, 2)),
  });
  expect((await call(["patch", "validate", "--bundle", `bundle-${name}`, "--patch", name, "--json"])).json()).toEqual(
    validatePatch(request),
  );
});

test("standard input may be JSON, YAML or a .harnpack", async () => {
  for (const input of [
    text,
    stringify(release),
    await harnpack([
      ["src/a.harn", "code"],
      ["./harnpack.json", text],
    ]),
  ]) {
    expect(scratch().run(["validate", "--bundle", "-"], { input }).status).toBe(0);
  }
});

const laughs = Array.from({ length: 12 }, (_, at) => `a${at + 1}: &a${at + 1} [${Array(9).fill(`*a${at}`)}]`).join(
  "\n",
);

test.each([
  ["a.yaml", "schema_version: 1\nid: a\nid: b", "line 3, column 1: the key id appears twice"],
  ["a.yaml", "workflow:\n\tid: a", "Indent with spaces"],
  ["a.yaml", "schema_version: 1\n---\nid: a", "one document"],
  ["a.yaml", "schema_version: 1\nversion: 1.0", "Make it a string"],
  ["a.yaml", `a0: &a0 1\n${laughs}`, "With its aliases written out, the input is past the limit"],
  ["a.yaml", "a: &a [*a]", "--max-depth"],
  ["a.json", Buffer.from('{"id": "caf\xe9"}', "latin1"), "not valid UTF-8"],
  ["a.harnpack", text, "not zstd"],
  ["a.harnpack", zstdFrame(Buffer.from(text)), "Not a readable .harnpack"],
  ["a.harnpack", () => harnpack([["other.json", text]]), "no file harnpack.json"],
  [
    "a.harnpack",
    () =>
      harnpack([
        ["harnpack.json", text],
        ["./harnpack.json", text],
      ]),
    "twice",
  ],
  ["a.harnpack", () => harnpack([["harnpack.json", text]], 30), "--max-unpacked-bytes"],
  ["a.harnpack", async () => (await harnpack([["harnpack.json", text]])).subarray(0, 900), "Not a readable .harnpack"],
])("a bad %s is refused with its cause (%#)", async (name, content, cause) => {
  const { call } = scratch({ [name]: typeof content === "function" ? await content() : content });
  const { status, stderr } = await call(["validate", "--bundle", name]);
  expect([status, stderr]).toEqual([2, expect.stringContaining(cause)]);
});

test("a .harnpack is read only within the limit, and is never written", async () => {
  const { call, path } = scratch({
    "a.harnpack": await harnpack([
      ["harnpack.json", text],
      ["code", "x".repeat(300_000)],
    ]),
    "patch.json": patch,
  });
  expect((await call(["validate", "--bundle", "a.harnpack", "--max-unpacked-bytes", "200000"])).status).toBe(2);
  expect(await call(apply("a.harnpack"))).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("only Harn can make"),
  });
  expect((await call(apply("a.harnpack", "a.json"))).status).toBe(0);
  expect(JSON.parse(readFileSync(path("a.json")))).toEqual(applyPatch({ bundle: release, patch }).bundle);
});

test("apply leaves every untouched line as it was", async () => {
  const odd = text.replace('"name":', '"metadata": {"b":9007199254740993,   "10":1.0, "2":"\\u00e9"},\n  "name":');
  const operations = patchOf(
    insert("check"),
    edge("plan", "check"),
    edge("check", "edit"),
    unlink("plan", "edit"),
    update("deploy", { task_label: "Ship" }),
  );
  const { call, git } = repository({ "a.json": odd, "patch.json": operations });
  expect((await call(apply("a.json"))).status).toBe(0);
  expect(
    git("diff", "-U0")
      .split("\n")
      .slice(4)
      .filter((line) => /^[-+]/.test(line)),
  ).toEqual([
    '-        "task_label": "Deploy to production",',
    '+        "task_label": "Ship",',
    '-      "decline": { "kind": "notification", "task_label": "Tell the reporter" }',
    '+      "decline": { "kind": "notification", "task_label": "Tell the reporter" },',
    '+      "check": {',
    '+        "id": "check",',
    '+        "kind": "stage"',
    "+      }",
    '-      { "from": "plan", "to": "edit" },',
    '-      { "from": "approve", "to": "decline", "branch": "denied" }',
    '+      { "from": "approve", "to": "decline", "branch": "denied" },',
    '+      { "from": "plan", "to": "check" },',
    '+      { "from": "check", "to": "edit" }',
  ]);
});

test("apply keeps the file's encoding, line ends and permissions, and leaves nothing behind", async () => {
  const { call, path, folder } = scratch({ "a.json": utf16(text.replaceAll("\n", "\r\n")), "patch.json": patch });
  chmodSync(path("a.json"), 0o640);
  await call(apply("a.json"));
  const written = readFileSync(path("a.json"), "utf16le");
  expect(written).not.toMatch(/[^\r]\n|^[^\uFEFF]/);
  expect(JSON.parse(written.slice(1))).toEqual(applyPatch({ bundle: release, patch }).bundle);
  expect([statSync(path("a.json")).mode & 0o777, readdirSync(folder)]).toEqual([0o640, ["a.json", "patch.json"]]);
});

test("apply writes nothing for a rejected patch", async () => {
  const { call, path } = scratch({ "a.json": text, "patch.json": patchOf(edge("plan", "deploy")) });
  expect([(await call(apply("a.json", "b.json"))).status, existsSync(path("b.json"))]).toEqual([1, false]);
});

test("apply keeps a YAML file's comments, and does not edit through an alias", async () => {
  const yaml =
    "# Owned by platform\nschema_version: 1\nid: a\nversion: '1'\nworkflow:\n  id: a\n  nodes:\n    one: &step\n      prompt: Old # why\n    two: *step\n";
  const { call, path, write } = scratch({ "a.yaml": yaml, "patch.json": patchOf(edge("one", "two")) });
  await call(apply("a.yaml", "b.yaml"));
  expect(readFileSync(path("b.yaml"), "utf8")).toBe(`${yaml}  edges:\n    - from: one\n      to: two\n`);
  write({ "patch.json": patchOf(update("one", { prompt: "New" })) });
  const { stdout } = await call(apply("a.yaml", "-"));
  expect(parse(stdout).workflow.nodes).toEqual({ one: { prompt: "New" }, two: { prompt: "Old" } });
  expect(stdout.match(/#.*/g)).toEqual(["# Owned by platform", "# why"]);
});
