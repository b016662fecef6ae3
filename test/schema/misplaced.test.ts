import { expect, test } from "vitest";
import { compareBundles, validateBundle, validatePatch } from "../../src/index.js";
import { expectAccepted, patchOf, problemOf, release, update } from "../support/cases.js";
import { scratch } from "../support/processes.js";

const patch = patchOf(update("plan", { task_label: "Plan" }));
const PATCH_FOR_BUNDLE = "This is a patch, where a workflow belongs.";
const faultsOf = (work) => problemOf(work).errors.map(({ pointer, message }) => [pointer, message]);

test.each([
  ["values", (value) => value],
  ["strings of JSON", JSON.stringify],
])("a bundle and a patch that are swapped as %s get one fault each", (_name, sent) => {
  expect(faultsOf(() => validatePatch({ bundle: sent(patch), patch: sent(release) }))).toEqual([
    ["/bundle", PATCH_FOR_BUNDLE],
    ["/patch", "This is a workflow, where a patch belongs."],
  ]);
});

test("a patch is not taken for either side of a comparison, nor for a ceiling", () => {
  expect(faultsOf(() => compareBundles({ before: patch, after: release }))).toEqual([["/before", PATCH_FOR_BUNDLE]]);
  expect(faultsOf(() => compareBundles({ before: release, after: { operations: [] }, parent_ceiling: patch }))).toEqual(
    [
      ["/after", PATCH_FOR_BUNDLE],
      ["/parent_ceiling", "This is a patch, where a ceiling belongs."],
    ],
  );
});

test("one operation alone is told to go in a list", () => {
  expect(faultsOf(() => validatePatch({ bundle: release, patch: patch.operations[0] }))).toEqual([
    ["/patch", "This is one operation, where a patch belongs."],
  ]);
});

test("a bundle may keep a key called operations, and one with no workflow is still only invalid", () => {
  expectAccepted(validatePatch({ bundle: { ...release, operations: [] }, patch }));
  expect(validateBundle({ bundle: { schema_version: 1 } }).valid).toBe(false);
});

test("a proposal's request, whose workflow is a name, is not called a bundle", () => {
  const sent = { workflow: "release", patch };
  expect(faultsOf(() => validatePatch({ bundle: release, patch: sent }))).toContainEqual([
    "/patch/workflow",
    "Unknown key workflow.",
  ]);
});

test("a bundle or a patch that is sent as the whole request gets one fault, which says where it goes", () => {
  const hintsOf = (work) => problemOf(work).errors.map(({ hint }) => hint);
  expect(hintsOf(() => validateBundle(release))).toEqual([
    expect.stringMatching(/^Send {"bundle": …} with the bundle/),
  ]);
  expect(hintsOf(() => validatePatch(patch))).toEqual([expect.stringMatching(/^Send {"patch": …} with the patch/)]);
  expect(hintsOf(() => compareBundles(release))).toEqual([expect.stringMatching(/^Send {"before": …}/)]);
  expect(faultsOf(() => validatePatch({ bundle: release, operations: [] }))).toEqual([
    ["/patch", "patch is missing."],
    ["/operations", "Unknown key operations."],
  ]);
});

test("the command line names the file that is in the wrong place", async () => {
  const { call } = scratch({ "bundle.json": release, "patch.json": patch });
  const { status, stderr } = await call(["compare", "patch.json", "bundle.json"]);
  expect([status, stderr]).toEqual([2, expect.stringContaining(`In patch.json: ${PATCH_FOR_BUNDLE}`)]);
});
