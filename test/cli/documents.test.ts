import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { hashBundle } from "../../src/index.js";
import { erase, replace } from "../support/cases.js";
import { sample } from "../support/documents.js";
import { repository, scratch } from "../support/processes.js";

const salvor = sample("salvor");
const litany = sample("litany");
const inFolder = (folder, { files }) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]));
const applying = (runtime, bundle, out) =>
  `patch apply --from ${runtime} --bundle ${bundle} --patch patch.json --out ${out}`.split(" ");

test("both sides of a comparison take the earlier file's name, and a finding has the later path", async () => {
  const { call } = scratch({ ...inFolder("old", salvor.document), "new/draft.toml": salvor.raised.files[salvor.file] });
  const report = (await call("compare --from salvor old/salvor.toml new/draft.toml --json".split(" "))).json();
  expect(report.hashes).toMatchObject({ bundle: hashBundle(salvor.document), result: hashBundle(salvor.raised) });
  expect(report.capability_delta.widening).toMatchObject([
    { pointer: "/files/salvor.toml", location: { file: "new/draft.toml", line: salvor.line } },
  ]);
});

test.each([
  ["UTF-8", (text) => Buffer.from(text), ""],
  ["UTF-8 with a byte order mark", (text) => Buffer.from(text), "\uFEFF"],
  ["UTF-16", (text) => Buffer.from(`\uFEFF${text}`, "utf16le"), ""],
])("a file in %s is patched in place, and stays so", async (_name, encode, mark) => {
  const later = `${mark}${salvor.commented.files[salvor.file]}`;
  const { call, path } = scratch({
    "salvor.toml": encode(mark + salvor.text),
    "patch.json": [
      { op: "test", path: "/files/salvor.toml", value: mark + salvor.text },
      replace("/files/salvor.toml", later),
    ],
  });
  expect((await call(applying("salvor", "salvor.toml", "salvor.toml"))).status).toBe(0);
  expect(readFileSync(path("salvor.toml"))).toEqual(encode(later));
});

test("a rejected patch writes nothing", async () => {
  const { call, path } = scratch({
    ...inFolder("agent", litany.document),
    "patch.json": litany.patchTo(litany.raised),
  });
  expect((await call(applying("litany", "agent", "out"))).status).toBe(1);
  expect(existsSync(path("out"))).toBe(false);
});

test("a folder is written whole, and its other files are left alone", async () => {
  const patch = litany.patchTo(litany.lowered);
  const { call, path } = scratch({
    ...inFolder("agent", litany.document),
    "agent/notes.md": "Notes",
    "patch.json": patch,
  });
  for (const out of ["copy", "agent"]) {
    expect((await call(applying("litany", "agent", out))).status).toBe(0);
    for (const [name, text] of Object.entries(inFolder(out, litany.lowered))) {
      expect(readFileSync(path(name), "utf8")).toBe(text);
    }
  }
  expect([existsSync(path("agent/notes.md")), existsSync(path("copy/notes.md"))]).toEqual([true, false]);
});

test("a file that the patch removes is removed", async () => {
  const files = { "agent/providers.yaml": litany.document.files["providers.yaml"], "agent/workflow.yaml": "# None\n" };
  const { call, path } = scratch({ ...files, "patch.json": [erase("/files/workflow.yaml")] });
  expect((await call(applying("litany", "agent", "agent"))).status).toBe(0);
  expect(Object.keys(files).map((name) => existsSync(path(name)))).toEqual([true, false]);
});

test("a result is not written beside a file that would run with it unjudged", async () => {
  const { call, path } = scratch({
    "agent/workflow.yaml": litany.text,
    "out/providers.yaml": litany.document.files["providers.yaml"],
    "patch.json": litany.patchTo(litany.lowered),
  });
  const { status, stderr } = await call(applying("litany", "agent", "out"));
  expect([status, stderr]).toEqual([2, expect.stringContaining("providers.yaml was not judged")]);
  expect(existsSync(path("out/workflow.yaml"))).toBe(false);
});

test("a runtime's file without --from gets a hint", async () => {
  const { call } = scratch(salvor.document.files);
  expect(await call(["validate", "--bundle", "salvor.toml"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--from"),
  });
});

test("check hashes the files as every other way in does, and points at the line", async () => {
  const config = { bundles: [{ pattern: "agents/*", from: "litany" }] };
  const repo = repository({ "patchgate.config.json": config, ...inFolder("agents/night", litany.document) });
  repo.write(inFolder("agents/night", litany.raised));
  const [{ report }] = (await repo.call(["check", "--json"])).json().files;
  expect(report).toMatchObject({
    runtime: "litany",
    hashes: { bundle: hashBundle(litany.document), result: hashBundle(litany.raised) },
    capability_delta: { widening: [{ location: { file: "agents/night/workflow.yaml", line: litany.line } }] },
  });
});
