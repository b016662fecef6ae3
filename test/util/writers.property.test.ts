import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { previewBundle } from "../../src/index.js";
import { parseJson } from "../../src/util/json/parse.js";
import { canonical, hashesOf, hashOf, jsonParts, jsonText } from "../../src/util/json/print.js";
import { DEFAULT_LIMITS } from "../../src/util/limits.js";
import { forAll } from "../support/property.js";

function slowCanonical(value) {
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(slowCanonical)}]`;
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${slowCanonical(value[key])}`)}}`;
}

test("canonical JSON and its hash are right wherever a chunk ends", () => {
  const padding = fc.oneof(fc.constant(0), fc.integer({ min: 65_400, max: 65_540 }), fc.constant(140_000));
  const values = fc.tuple(padding, fc.constantFrom("a", "é", "\ud800"), fc.jsonValue({ stringUnit: "binary" }));
  forAll(values, 400, ([length, char, inner]) => {
    const value = [char.padStart(length, "a"), inner];
    const expected = slowCanonical(value);
    expect(canonical(value) === expected).toBe(true);
    expect(hashOf(value)).toBe(`sha256:${createHash("sha256").update(expected).digest("hex")}`);
  });
});

test("an answer's parts add up to its text, with its numbers as they were spelt", () => {
  const numbers = `[${Array.from({ length: 450 }, (_, index) => `${index}.0`)}]`;
  const objects = `[${Array.from({ length: 2500 }, (_, index) => `{"at":${index}.0}`)}]`;
  forAll(fc.json({ stringUnit: "binary" }), 100, (text) => {
    const value = parseJson(
      `{"b":${text},"7":{"a":[${numbers},1e3],"c":${objects},"d":${numbers}},"n":1.50}`,
      DEFAULT_LIMITS,
    );
    const parts = [...jsonParts({ ...value, absent: undefined })];
    expect(parts.join("")).toBe(jsonText(value));
    expect(Math.max(...parts.map(({ length }) => length))).toBeLessThan(objects.length / 4);
  });
});

test("an export's fields are sorted, and are printed as any other value is", () => {
  const pieces = [
    "a",
    "b",
    ".",
    "-",
    " ",
    "/",
    "~",
    "?",
    "é",
    "😀",
    "\uffff",
    "\u202e",
    "prompt",
    '"editable_fields":[]',
    "$&",
  ];
  const id = fc.array(fc.constantFrom(...pieces), { maxLength: 3 }).map((each) => each.join(""));
  const bundles = fc.record({
    schema_version: fc.constant(1),
    workflow: fc.record({ nodes: fc.dictionary(id, fc.record({ task_label: id })) }),
    prompt_capsules: fc.dictionary(id, fc.record({ id, node_id: id })),
    triggers: fc.array(fc.record({ id, node_id: id, kind: fc.constantFrom("github", "cron") })),
    connectors: fc.array(fc.record({ id })),
  });
  forAll(bundles, 400, (bundle) => {
    const { graph } = previewBundle({ bundle });
    expect([...jsonParts(graph)].join("")).toBe(jsonText(graph));
    const ids = graph.editable_fields.map((field) => field.id);
    expect(ids).toEqual(ids.toSorted((left, right) => Buffer.compare(Buffer.from(left), Buffer.from(right))));
  });
});

test("a document and its patched copy each get their own hash", () => {
  const parts = fc.dictionary(fc.string(), fc.jsonValue({ stringUnit: "binary" }), { minKeys: 1 });
  const padding = fc.oneof(fc.constant(0), fc.integer({ min: 65_400, max: 65_540 }));
  forAll(fc.tuple(padding, parts, parts), 400, ([length, shared, own]) => {
    const original = { a: "a".repeat(length), workflow: { nodes: shared, edges: [shared, own] } };
    const copy = { ...original, workflow: { nodes: { ...own, ...shared }, edges: [own, shared, shared] } };
    expect(hashesOf(original, copy)).toEqual([hashOf(original), hashOf(copy)]);
  });
});
