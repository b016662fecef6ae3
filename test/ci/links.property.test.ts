import fc from "fast-check";
import { expect, test } from "vitest";
import { Listing } from "../../src/ci/git/listing.js";
import { patternsOf } from "../../src/ci/patterns.js";
import { unlessProblem } from "../../src/util/errors.js";
import { forAll, scaled } from "../support/property.js";

// Links give a file endless names, and `check` tries only some. The model tries every name of up to six folders.

const NAMES = ["a", "b", "c"];
const FOLDERS = ["", "a/", "a/a/", "a/b/"];
const FILES = FOLDERS.map((folder) => `${folder}x.json`);

const name = fc.constantFrom(...NAMES, "*", "?", "[ab]");
const names = fc.array(name, { minLength: 1, maxLength: 3 }).map((each) => each.join("/"));
const alternatives = fc.array(fc.oneof(names, fc.constant("**")), { minLength: 2, maxLength: 3 });
const part = fc.oneof(
  { weight: 4, arbitrary: name },
  { weight: 2, arbitrary: fc.constant("**") },
  { weight: 3, arbitrary: alternatives.map((each) => `{${each}}`) },
  fc
    .tuple(fc.constantFrom("@", "?", "+", "*", "!", ""), alternatives)
    .map(([kind, each]) => `${kind}(${each.join("|")})`),
);
const glob = fc
  .tuple(fc.array(part, { minLength: 1, maxLength: 3 }), fc.constantFrom("*.json", "x.@(json|yaml)", "**"))
  .map(([parts, last]) => [...parts, last].join("/"));

const links = fc.array(
  fc.tuple(fc.constantFrom("b", "c", "a/c", "a/a/b", "a/b/c"), fc.constantFrom(".", "a", "..", "a/b", "../b")),
  { minLength: 1, maxLength: 4 },
);

function everyName(listing) {
  const folders = [""];
  for (const folder of folders) {
    const inside = NAMES.map((each) => `${folder}${each}/`);
    const exists = (path) => listing.files.has(listing.realPathOf(`${path}x.json`));
    if (folder.length < 12) folders.push(...inside.filter(exists));
  }
  return folders.map((folder) => `${folder}x.json`);
}

test("no pattern lets a link hide a file that it matches by some name", () => {
  let reached = 0;
  forAll(fc.tuple(glob, fc.option(glob), links), 6000, ([pattern, excluded, targets]) => {
    const patterns = patternsOf({ bundles: [pattern, ...(excluded ? [`!${excluded}`] : [])] });
    const listing = new Listing([...FILES, ...targets.map(([link]) => link)], new Map(targets));
    const matched = (paths) =>
      paths.filter((path) => patterns[0]?.matches(path)).map((path) => listing.realPathOf(path));
    const tried = unlessProblem(() => listing.paths(patterns));
    if (!tried) return expect(`${pattern}${excluded}`).toMatch(/\(.*\/|\{[^}]*\*\*/);
    const wanted = matched(everyName(listing));
    expect(matched(tried)).toEqual(expect.arrayContaining(wanted));
    if (wanted.some((file) => !matched(FILES).includes(file))) reached++;
  });
  expect(reached).toBeGreaterThan(scaled(150));
});
