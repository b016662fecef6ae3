import fc from "fast-check";
import { expect, test } from "vitest";
import { PatchgateError } from "../../src/index.js";
import { parseJson } from "../../src/util/json/parse.js";
import { stringifyAsWritten } from "../../src/util/json/spelling.js";
import { DEFAULT_LIMITS } from "../../src/util/limits.js";
import { mutatedBytes } from "../support/mutate.js";
import { forAll, scaled } from "../support/property.js";

// JSON as people and other programs write it, and not as JSON.stringify would.

const NUMBERS = ["0", "-0", "7", "1.0", "-1.50", "1e3", "2E-2", "9007199254740993", "0.1", "1e+21"];
const STRINGS = ['""', '"a"', '"\\u0061"', '"1"', '"0"', '"a:b"', '"\\\\"', '"\\""', '"é\\n"', '"[{"', '"__proto__"'];
const gap = fc.constantFrom("", "", " ", "\t", "\r\n");

/** A text, the same without white space, and whether an object in it repeats a key. */
const scalar = fc
  .constantFrom(...NUMBERS, ...STRINGS, "true", "false", "null")
  .map((text) => ({ text, compact: respelt(text), repeatsKey: false }));

/** Numbers keep their spelling, and strings do not. */
const respelt = (token) => (token.startsWith('"') ? JSON.stringify(JSON.parse(token)) : token);

const listOf = ([items, space]) => ({
  text: `[${space}${items.map(({ text }) => text).join(`${space},`)}]`,
  compact: `[${items.map(({ compact }) => compact)}]`,
  repeatsKey: items.some(({ repeatsKey }) => repeatsKey),
});

const objectOf = ([members, space]) => ({
  text: `{${members.map(([key, { text }]) => `${key}${space}:${text}`).join(`,${space}`)}${space}}`,
  compact: `{${members.map(([key, { compact }]) => `${respelt(key)}:${compact}`)}}`,
  repeatsKey:
    new Set(members.map(([key]) => JSON.parse(key))).size < members.length ||
    members.some(([, { repeatsKey }]) => repeatsKey),
});

const { container } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, scalar, tie("container")),
  container: fc.oneof(
    fc.tuple(fc.array(tie("value"), { maxLength: 3 }), gap).map(listOf),
    fc.tuple(fc.array(fc.tuple(fc.constantFrom(...STRINGS), tie("value")), { maxLength: 3 }), gap).map(objectOf),
  ),
}));

/** The value without its spellings, or the message of its refusal. */
function read(text) {
  try {
    return { value: structuredClone(parseJson(text, DEFAULT_LIMITS)) };
  } catch (error) {
    if (error instanceof PatchgateError) return { refusal: error.message };
    throw error;
  }
}

function readNatively(text) {
  try {
    return { value: JSON.parse(text) };
  } catch {
    return undefined;
  }
}

test("the reader gives JSON.parse's value and keeps each spelling, unless a key is repeated", () => {
  const seen = { read: 0, refused: 0 };
  forAll(container, 3000, ({ text, compact, repeatsKey }) => {
    seen[repeatsKey ? "refused" : "read"]++;
    if (repeatsKey) return expect(read(text).refusal).toContain("appears twice");
    expect(read(text)).toStrictEqual(readNatively(text));
    expect(stringifyAsWritten(parseJson(text, DEFAULT_LIMITS))).toBe(compact);
  });
  expect(Math.min(seen.read, seen.refused)).toBeGreaterThan(scaled(200));
});

test("it refuses all that JSON.parse refuses, and beyond that only repeated keys and numbers out of range", () => {
  const seen = { read: 0, refused: 0 };
  const damaged = container.chain(({ text }) => mutatedBytes(text)).map(String);
  forAll(damaged, 5000, (text) => {
    const ours = read(text);
    const native = readNatively(text);
    seen[native ? "read" : "refused"]++;
    if (!native) expect(ours.refusal).toMatch(/^(Not valid JSON|The text is empty)/);
    else if (ours.refusal) expect(ours.refusal).toMatch(/appears twice|out of range/);
    else expect(ours).toStrictEqual(native);
  });
  expect(Math.min(seen.read, seen.refused)).toBeGreaterThan(scaled(100));
});
