import { expect, test } from "vitest";
import { parseJson } from "../../src/util/json/parse.js";
import { DEFAULT_LIMITS } from "../../src/util/limits.js";
import { freshYaml } from "../../src/util/yaml/print.js";
import { rewriteYaml } from "../../src/util/yaml/rewrite.js";
import { problemOf } from "../support/cases.js";

const fresh = (value) => freshYaml(value, DEFAULT_LIMITS);

test.each(["no", "Yes", "on", "OFF", "y", "null", "~", "1:30", "0o17", "1_000", "e5", "2026-01-01", "<<", "=", ""])(
  "%j is quoted, as a key and as a value",
  (text) => expect(fresh({ [text]: text })).toBe(`"${text}": "${text}"\n`),
);

test.each(["nothing", "Plan it, then stop.", "src/*", "http://a/b#c", "計画"])("%j is left bare", (text) => {
  expect(fresh({ [text]: text })).toBe(`${text}: ${text}\n`);
});

test("numbers keep their digits, in a form that YAML 1.1 reads too", () => {
  const value = parseJson('{"a":[9007199254740993,1.0,1e3,2.5E-7]}', DEFAULT_LIMITS);
  expect(fresh(value)).toBe("a:\n  - 9007199254740993\n  - 1.0\n  - 1.0e+3\n  - 2.5E-7\n");
});

test("invisible characters are written as escapes", () => {
  expect(fresh({ a: "x\u200b\u2028\u{E0041}\ny" })).toBe('a: "x\\u200b\\u2028\\U000e0041\\ny"\n');
});

test.each([
  ["a value, beside its comment", "a:   old    # why\nb: 1\n", { a: "new", b: 1 }, "a:   new    # why\nb: 1\n"],
  ["a value of several lines", "a: old # why\nb: 1\n", { a: "x\ny", b: 1 }, "a: |- # why\n  x\n  y\nb: 1\n"],
  ["a value above an indented comment", "a: old\n    # why\n", { a: "x\ny" }, 'a: "x\\ny"\n    # why\n'],
  [
    "a file indented by four",
    "a:\n    b:\n    -   c: 1\n",
    { a: { b: [{ c: 1 }, { c: 2, d: [3] }], e: { f: 4 } } },
    "a:\n    b:\n    -   c: 1\n    -   c: 2\n        d:\n        -   3\n    e:\n        f: 4\n",
  ],
  [
    "a list with one item a line",
    "a:\n  - {b: 1}\n  # two\n  - {b: 2} # gone\n  - {b: 3}\n",
    { a: [{ b: 1 }, { b: 3 }, { b: 4, c: "no" }] },
    'a:\n  - {b: 1}\n  # two\n  # gone\n  - {b: 3}\n  - {b: 4, c: "no"}\n',
  ],
  ["a list in brackets", "a: [ b, c, d ] # why\n", { a: ["b", "d", "e,f"] }, 'a: [ b, d, "e,f" ] # why\n'],
  ["a tall list in brackets", "a: [\n  b # why\n ]\n", { a: ["b", "c"] }, "a: [\n  b, # why\n  c\n ]\n"],
  ["a value with a tag", "a: !!str 1\n", { a: 1 }, "a: 1\n"],
  ["an empty list", "a: [] # why\n", { a: ["b"] }, "a: # why\n  - b\n"],
  ["a list that empties", "a:\n  - b # why\n", { a: [] }, "a: []\n# why\n"],
  ["the first key of an item", "a:\n  - b: 1\n    c: 2\n", { a: [{ c: 2 }] }, "a:\n  - c: 2\n"],
  ["a map above its own comment", "a:\n  b: 1\n  # c: 2\n", { a: { b: 1 }, d: 3 }, "a:\n  b: 1\n  # c: 2\nd: 3\n"],
  ["Windows line ends", "a: 1\r\n", { a: 1, b: ["x\ny\n"] }, "a: 1\r\nb:\r\n  - |\r\n    x\r\n    y\r\n"],
  ["a file with no last line end", "a: 1\nb: 2", { a: 3, b: 2 }, "a: 3\nb: 2"],
  [
    "an alias, which is written out",
    "a: &x\n  b: 1 # why\nc: *x # same\nd: *x\n",
    { a: { b: 1 }, c: { b: 2 }, d: { b: 1 } },
    "a: &x\n  b: 1 # why\nc: # same\n  b: 2\nd: *x\n",
  ],
  [
    "an anchor, which moves to its first alias",
    "a: &x\n  b: 1 # why\nc: *x # same\nd: *x\n",
    { a: { b: 2 }, c: { b: 1 }, d: { b: 1 } },
    "a:\n  b: 2 # why\nc: &x # same\n  b: 1\nd: *x\n",
  ],
  [
    "a merged key, which is overridden",
    "a: &x {b: 1, c: 1}\nd:\n  <<: *x\n",
    { a: { b: 1, c: 1 }, d: { b: 2, c: 1 } },
    "a: &x {b: 1, c: 1}\nd:\n  <<: *x\n  b: 2\n",
  ],
  [
    "a merged key that goes",
    "a: &x {b: 1, c: 1}\nd:\n  <<: *x # why\n",
    { a: { b: 1, c: 1 }, d: { c: 1 } },
    "a: &x {b: 1, c: 1}\nd:\n  # why\n  c: 1\n",
  ],
  ["a plain << that did not merge", "<<: 1\n", { "<<": { a: 1 } }, '"<<":\n  a: 1\n'],
])("an edit to %s touches no more than it must", (_name, text, after, expected) => {
  expect(rewriteYaml(text, after, DEFAULT_LIMITS)).toBe(expected);
});

test("what could not be read back is not written", () => {
  const limits = { ...DEFAULT_LIMITS, maxYamlBytes: 100 };
  const after = { a: "x".repeat(100) };
  for (const write of [() => freshYaml(after, limits), () => rewriteYaml("a: 1\n", after, limits)]) {
    expect(problemOf(write).detail).toContain("--max-yaml-bytes");
  }
});
