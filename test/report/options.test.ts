import { expect, test } from "vitest";
import { applyPatch, compareBundles, createApp, importBundle, validateBundle, validatePatch } from "../../src/index.js";
import { edge, insert, patchOf, problemOf, release, update } from "../support/cases.js";

const reworded = { bundle: release, patch: patchOf(update("plan", { prompt: "Plan well" })) };

test.each([
  [{ fail_on: ["text"] }, "Did you mean `failOn`?"],
  [{ fail_on: undefined }, "Did you mean `failOn`?"],
  [{ parent_ceiling: {} }, "Use one of: view, allow, failOn, limits, tools, protect."],
  [{ failOn: "text" }, "Make it a list."],
  [{ failOn: ["txt"] }, "Did you mean `text`?"],
  [{ limits: 5 }, "Make it an object."],
  [{ limits: { max_nodes: 5 } }, "Did you mean `maxNodes`?"],
  [{ limits: { maxNodes: Number.NaN } }, "Use a number above 0."],
  [{ constructor: 1 }, "Use one of: view, allow, failOn, limits, tools, protect."],
  [{ tools: ["slack_post"] }, "Make it an object."],
  [{ tools: { privat: [] } }, "Did you mean `private`?"],
  [{ tools: { routine: "slack_post" } }, "Make it a list."],
  [{ tools: { outward: ["web_fetch "] } }, expect.stringContaining("no space round it")],
  [{ tools: false }, "Make it an object."],
  [{ protect: { release: "edit" } }, "Make it a list."],
  [{ protect: new Map() }, expect.stringContaining("Use objects")],
])("the options %o are refused", (options, hint) => {
  expect(problemOf(() => validatePatch(reworded, options))).toMatchObject({ status: 400, errors: [{ hint }] });
});

test("a known option takes effect, and one that is undefined is absent", () => {
  expect(validatePatch(reworded, { failOn: ["text"] }).valid).toBe(false);
  expect(validatePatch(reworded, { failOn: undefined, view: undefined, limits: { maxNodes: undefined } }).valid).toBe(
    true,
  );
});

test.each([
  [{ parent_ceiling: { tools: [] } }, "Did you mean `ceiling`?"],
  [{ reviewer_token: "person" }, "Did you mean `reviewerToken`?"],
  [{ ceiling: "" }, "Make it an object."],
  [{ corsOrigins: "https://ui.example.com" }, "Make it a list."],
  [{ tools: { routines: [] } }, "Did you mean `routine`?"],
  [{ protected: {} }, "Did you mean `protect`?"],
  [{ token: 0 }, "Make it a string."],
])("createApp refuses %o", (options, hint) => {
  expect(problemOf(() => createApp(options))).toMatchObject({ status: 400, errors: [{ hint }] });
});

const lists = (depth) => "[".repeat(depth) + "]".repeat(depth);
const boundless = { limits: { maxDepth: Infinity } };

test.each([
  ["a value", () => validateBundle({ bundle: { ...release, deep: JSON.parse(lists(50_000)) } }, boundless)],
  ["a string of JSON", () => validateBundle({ bundle: `{"deep":${lists(50_000)}}` }, boundless)],
  ["TOML lists", () => importBundle({ runtime: "salvor", files: { a: `deep = ${lists(50_000)}` } }, boundless)],
  ["TOML keys", () => importBundle({ runtime: "salvor", files: { a: `${"a.".repeat(50_000)}a = 1` } }, boundless)],
])("however high maxDepth is, %s past 500 levels is a 413", (_name, ask) => {
  expect(problemOf(ask)).toMatchObject({ status: 413, detail: expect.stringContaining("500 levels") });
});

test("and input just within them is judged", () => {
  const deep = JSON.parse(`${'{"a":'.repeat(490)}1${"}".repeat(490)}`);
  const patch = patchOf(insert("deep", { metadata: deep }), edge("plan", "deep"));
  expect(applyPatch({ bundle: release, patch }, boundless).bundle.workflow.nodes.deep.metadata).toEqual(deep);
  expect(compareBundles({ before: release, after: { ...release, deep } }, boundless).verdict).toBe("widened");
});

test("shared objects cannot unfold past the limit of bytes", () => {
  let laughs = [];
  for (let level = 0; level < 40; level++) laughs = [laughs, laughs];
  const ask = () => validateBundle({ bundle: { ...release, laughs } }, { limits: { maxBytes: 100_000 } });
  expect(problemOf(ask).detail).toContain("--max-bytes");
});
