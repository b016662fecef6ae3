import { expect, test } from "vitest";
import { importBundle } from "../../src/index.js";
import { stringifyAsWritten } from "../../src/util/json/spelling.js";
import { DEFAULT_LIMITS } from "../../src/util/limits.js";
import { YamlFile } from "../../src/util/yaml/parse.js";
import { problemOf } from "../support/cases.js";

const read = (text, limits = {}) => new YamlFile(text, { ...DEFAULT_LIMITS, ...limits }, { merges: true }).toJson();
const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("\n");

/** Each makes a value that is this many levels deep. */
const NESTINGS = {
  "flow lists": (depth) => "[".repeat(depth) + "]".repeat(depth),
  "flow maps": (depth) => `${"{a: ".repeat(depth)}1${"}".repeat(depth)}`,
  "pairs in flow lists": (depth) => `${"[a: ".repeat(depth >> 1)}${depth % 2 ? "[]" : 1}${"]".repeat(depth >> 1)}`,
  "block lists": (depth) => `${"- ".repeat(depth)}a`,
  "block maps": (depth) => lines(Math.min(depth, 1000), (level) => `${" ".repeat(level)}a:`),
  aliases: (depth) => `- &a0 1\n${lines(depth - 1, (level) => `- &a${level + 1} [*a${level}]`)}`,
};

test.each(Object.entries(NESTINGS))("%s are read to the limit of depth, and no further", (_name, nested) => {
  for (const maxDepth of [64, 500]) {
    expect(read(nested(maxDepth), { maxDepth })).toBeTypeOf("object");
    for (const depth of [maxDepth + 1, 20_000]) {
      expect(problemOf(() => read(nested(depth), { maxDepth })).detail).toContain("--max-depth");
    }
  }
});

test.each(["[".repeat(100_000), "? ".repeat(100_000), "a: &a {<<: *a}"])("an endless import is a 413 (%#)", (text) => {
  const ask = () =>
    importBundle({ runtime: "litany", files: { "workflow.yaml": text } }, { limits: { maxDepth: 1e9 } });
  expect([problemOf(ask).status, problemOf(ask).status]).toEqual([413, 413]);
});

test.each([
  ["a value", (long) => `a: &a ${long}`],
  ["a key", (long) => `a: &a\n  ? ${long}\n  : 1`],
  ["an anchored key", (long) => `? &a ${long}\n: 1`],
])("the bytes of %s count for each alias to it", (_name, anchored) => {
  const repeated = (count) => `${anchored("x".repeat(100_000))}\nb: [${Array(count).fill("*a")}]`;
  expect(read(repeated(100)).b).toHaveLength(100);
  expect(problemOf(() => read(repeated(200))).detail).toContain("--max-bytes");
});

test("a YAML file has a size limit of its own", () => {
  const text = `a: ${"é".repeat(2 ** 19)}`;
  expect(problemOf(() => read(text)).detail).toContain("--max-yaml-bytes");
  expect(read(text, { maxYamlBytes: 2 ** 21 }).a).toHaveLength(2 ** 19);
});

test.each([`[${",".repeat(50_000)}]`, "]".repeat(50_000), "---\n".repeat(50_000), "...\n".repeat(50_000)])(
  "a flood of faults is cut short (%#)",
  (text) => {
    expect(problemOf(() => read(text)).errors.length).toBeLessThanOrEqual(100);
  },
);

test.each([
  ["<<: {a: 1, b: 2}\nb: 3", '{"b":3,"a":1}'],
  ["<<: [{a: 1.0}, {a: 2, b: 9007199254740993}]", '{"a":1.0,"b":9007199254740993}'],
  ["!!merge <<: {a: 1}", '{"a":1}'],
  ['"<<": {a: 1}', '{"<<":{"a":1}}'],
  ["'<<': {a: 1}", '{"<<":{"a":1}}'],
  ["!!str <<: {a: 1}", '{"<<":{"a":1}}'],
  ['"": 1', '{"":1}'],
  ["<<: 1", '{"<<":1}'],
  ["- &a 1\n- &b [*a]\n- &a 2\n- [*a, *b]", "[1,[1],2,[2,[1]]]"],
  ["# an old line end\ra: 1", '{"a":1}'],
])("%j is read as %s", (text, json) => {
  expect(stringifyAsWritten(read(text))).toBe(json);
});

test.each([
  ['!!merge "<<": {a: 1}', "only a plain << merges"],
  ["a: [1]: 2", "a colon has no key"],
  ["a: one\n  : two", "a colon has no key"],
  ["a: !!omap [b: 1]", "an ordered map"],
  [`a: ${"9".repeat(400)}`, "JSON cannot hold"],
  [`%YAML 1.1\n---\na: 1${":1".repeat(300)}`, "JSON cannot hold"],
  ["a: *b\nb: &b 1", "line 1, column 4: an alias has no anchor"],
])("%j is refused", (text, cause) => {
  expect(problemOf(() => read(text)).detail).toContain(cause);
});

test.each([
  ["```yaml\na: 1\n```\n", "between the two ``` lines"],
  ["a:\u00a01\nb: 2\n", "no-break space"],
])("%j, as pasted, gets a hint that names the cause", (text, hint) => {
  expect(problemOf(() => read(text)).errors[0].hint).toContain(hint);
});
