import fc from "fast-check";

const TOKENS = [
  "{",
  "}",
  "[",
  "]",
  '"',
  ",",
  ":",
  "\\",
  "\\u0000",
  "\\ud800",
  "null",
  "-",
  "1e999",
  "9007199254740993",
  "1.0",
  "/*",
  "\n",
  "\t",
  "&a ",
  "*a",
  "<<: ",
  "- ",
  "!!x ",
  "[[",
  "= ",
  "\0",
  "\u00ff",
];

/** A few cuts, copies and insertions in the bytes. */
export const mutatedBytes = (original) =>
  fc
    .array(
      fc.tuple(
        fc.noBias(fc.nat(original.length)),
        fc.nat(12),
        fc.oneof(fc.constantFrom(...TOKENS), fc.nat(original.length)),
      ),
      { minLength: 1, maxLength: 3 },
    )
    .map((edits) =>
      edits.reduce((bytes, [at, cut, insert]) => {
        const inserted =
          typeof insert === "string" ? Buffer.from(insert, "latin1") : bytes.subarray(insert, insert + cut);
        return Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + cut)]);
      }, Buffer.from(original)),
    );

const VALUES = [
  undefined,
  null,
  true,
  0,
  7,
  1.5,
  "",
  " ",
  "*",
  "a*b{c,d}[e]?",
  "../..",
  "__proto__",
  "constructor",
  "plan",
  "deploy",
  "approval",
  "join",
  "condition",
  [],
  [null],
  ["*"],
  [{}],
  {},
  { name: "*" },
  JSON.parse('{"__proto__": {}}'),
  { patchgate: { budgets: 1, backends: [1], opaque: [] } },
];

const pathsOf = (value, path = []) =>
  Object.entries(typeof value === "object" && value ? value : {}).flatMap(([key, inner]) => [
    [...path, key],
    ...pathsOf(inner, [...path, key]),
  ]);

const KEYS = [
  "metadata",
  "tools",
  "kind",
  "entry",
  "capability_policy",
  "tool_annotations",
  "rules",
  "policy",
  "annotations",
  "branch",
  "__proto__",
];

/** A few values replaced or added, so that the text is still JSON and gets past the reader. */
export const mutatedValues = (original) =>
  fc
    .array(
      fc.tuple(
        fc.noBias(fc.constantFrom(...pathsOf(original))),
        fc.option(fc.constantFrom(...KEYS), { freq: 2 }),
        fc.noBias(fc.constantFrom(...VALUES)),
      ),
      { minLength: 1, maxLength: 2 },
    )
    .map((edits) => {
      const copy = structuredClone(original);
      for (const [path, otherKey, value] of edits) {
        const parent = path.slice(0, -1).reduce((inner, key) => inner?.[key], copy);
        const key = Array.isArray(parent) ? path.at(-1) : (otherKey ?? path.at(-1));
        if (typeof parent === "object" && parent)
          Object.defineProperty(parent, key, {
            value: structuredClone(value),
            enumerable: true,
            configurable: true,
            writable: true,
          });
      }
      return JSON.stringify(copy);
    });
