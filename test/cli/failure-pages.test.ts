import { describe, expect, test } from "vitest";
import { edge, patchOf, release } from "../support/cases.js";
import { scratch } from "../support/processes.js";

const FILES = { "good.json": release, "broken.json": '{\n"id": "<b>",\n}', "patch.json": patchOf(edge("a", "b")) };

describe.each([
  [["patch", "validate", "--bundle", "broken.json", "--patch", "patch.json"], "In broken.json: "],
  [["patch", "validate", "--bundle", "good.json", "--patch", "absent.json"], "Cannot read absent.json"],
  [["patch", "apply", "--bundle", "broken.json", "--patch", "patch.json", "--out", "new.json"], "In broken.json: "],
  [["compare", "good.json", "broken.json"], "In broken.json: "],
  [["validate", "--bundle", "broken.json"], "In broken.json: "],
])("%j", (args, cause) => {
  test.each([
    ["html", /^<!doctype html>.*<strong>Could not check:<\/strong>.*<\/html>\n$/s],
    ["markdown", /^### \*\*Could not check:\*\*/],
  ])("as %s gives a page that names the cause", async (format, shape) => {
    const { status, stdout, stderr } = await scratch(FILES).call([...args, "--format", format]);
    expect([status, stdout]).toEqual([2, expect.stringMatching(shape)]);
    for (const output of [stdout, stderr]) expect(output).toContain(cause);
  });

  test("as JSON gives nothing that a program could take for a report", async () => {
    expect(await scratch(FILES).call([...args, "--json"])).toMatchObject({ status: 2, stdout: "" });
  });
});

test("no page goes where the patched bundle was asked for", async () => {
  const args = ["patch", "apply", "--bundle", "broken.json", "--patch", "patch.json", "--out", "-", "--format", "html"];
  expect(await scratch(FILES).call(args)).toMatchObject({ status: 2, stdout: "" });
});
