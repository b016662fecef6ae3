import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { brokenLinks, linksOf, pagesIn, read } from "../support/docs.js";

const PAGES = pagesIn();

test("every link leads to a file and a heading that exist", () => expect(brokenLinks()).toEqual([]));

test("the README lists every page", () => {
  const listed = linksOf("README.md").map(({ target }) => target);
  expect(PAGES.filter((page) => page !== "README.md" && !listed.includes(page))).toEqual([]);
});

test("the manual is short", () => {
  expect(PAGES.map(read).join(" ").split(/\s+/).length).toBeLessThan(22_000);
});

const proseOf = (page) =>
  read(page).replace(/^```.*?^```|`[^`]+`|\]\([^)]*\)|^#[^\n]*/gms, (text) => (text[0] === "]" ? "]" : ""));

test("it speaks of steps that have tools, and of approvals, in plain words", () => {
  const found = PAGES.flatMap(
    (page) => proseOf(page).match(/\b(holders?|bypass(es)?|unheld|holds? (a|the|no) tools?)\b/gi) ?? [],
  );
  expect(found).toEqual([]);
});

/** Words that a programmer would not know, or would take for something else. */
const OWN_WORDS = "capsule ceiling exemption fingerprint gate receipt revision waiver widening witness".split(" ");

test.each(PAGES.filter((page) => /^(README|docs\/[\w-]+)\.md$/.test(page)))(
  "%s defines or links each of our own words where it first uses it",
  (page) => {
    const prose = proseOf(page);
    const unexplained = OWN_WORDS.filter((word) => {
      const first = prose.search(new RegExp(`\\b${word}s?\\b`, "i"));
      const before = prose.slice(0, first);
      const isBold = before.split("**").length % 2 === 0;
      return first >= 0 && !isBold && before.lastIndexOf("[") <= before.lastIndexOf("]");
    });
    expect(unexplained).toEqual([]);
  },
);

test("the page for contributors names only files that exist", () => {
  const files = ["src", "test"].flatMap((folder) =>
    readdirSync(folder, { recursive: true }).map((file) => `/${folder}/${file}`),
  );
  const named = [...read("CONTRIBUTING.md").matchAll(/`([\w/.-]+\.tsx?)`/g)].map(([, name]) => name);
  expect(named.filter((name) => !files.some((file) => file.endsWith(`/${name}`)))).toEqual([]);
});
