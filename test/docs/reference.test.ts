import { describe, expect, test } from "vitest";
import { SHAPES } from "../../src/formats/harn/model/shapes.js";
import { validateBundle, validatePatch } from "../../src/index.js";
import { KNOWN_KINDS, LEVELS, SANDBOX_PROFILES, TIERS, TRIGGER_KINDS } from "../../src/schema/orders.js";
import { expectAccepted, judgeEdit, merge, onNode } from "../support/cases.js";
import { blocks, read } from "../support/docs.js";

// What the pages list is what the product has, and their examples are true.

const blog = JSON.parse(read("examples/blog/blog.bundle.json"));

describe("the page on bundles", () => {
  const page = "docs/bundles.md";
  const prose = read(page).replace(/^```.*?^```/gms, "");
  const named = new Set(prose.match(/`[^`]+`/g).flatMap((code) => code.match(/\w+/g)));

  test("has every kind of node, level, tier, sandbox and trigger", () => {
    const values = [...KNOWN_KINDS, ...LEVELS, ...TIERS, ...SANDBOX_PROFILES, ...TRIGGER_KINDS];
    expect(values.filter((value) => !named.has(value))).toEqual([]);
  });

  test("has every field of the policies that carry authority", () => {
    const fields = [SHAPES.capability, SHAPES.approval, SHAPES.policy].flatMap((shape) => [...shape.fields.keys()]);
    expect(fields.filter((field) => !named.has(field))).toEqual([]);
  });

  test("has a bundle that draws no warning", () => {
    expect(validateBundle({ bundle: blocks(page, "json")[0] })).toMatchObject({ errors: [], warnings: [] });
  });
});

test.each(blocks("docs/patches.md", "json"))("each patch on its page passes on the blog (%#)", (patch) => {
  expectAccepted(validatePatch({ bundle: blog, patch }));
});

test("the two approval rules on their page mean the same", () => {
  const rules = JSON.parse(blocks("docs/reference/rules.md", "json")[0]);
  const [one, other] = rules.map((rule) => onNode("draft", { approval_policy: { rules: [rule] } }));
  expectAccepted(judgeEdit(merge(blog, one), other));
  expectAccepted(judgeEdit(merge(blog, other), one));
});

test("the files on the page of runtimes are valid", () => {
  expect(validateBundle({ bundle: blocks("docs/reference/runtimes.md", "json")[0] }).valid).toBe(true);
});

test.each([
  ["README.md", "examples/blog/request.json"],
  ["docs/reference/config.md", "examples/support/patchgate.config.json"],
])("the JSON in %s is that of the file which its commands use", (page, file) => {
  expect(blocks(page, "json")[0]).toBe(read(file));
});

test("the README's request has the blog that it goes on to store", () => {
  expect(JSON.parse(read("examples/blog/request.json")).bundle).toEqual(blog);
});
