import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { PAGES, read } from "../support/docs.js";

const linksOf = (page) =>
  [...read(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g)].map(([link, path, anchor]) => ({
    link,
    anchor,
    target: path ? join(dirname(page), path) : page,
  }));

const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every link leads to a file and a heading that exist", () => {
  const holds = ({ target, anchor }) => existsSync(target) && (!anchor || anchorsOf(target).includes(anchor));
  const broken = PAGES.flatMap((page) => linksOf(page).flatMap((each) => (holds(each) ? [] : `${page}: ${each.link}`)));
  expect(broken).toEqual([]);
});

test("the README lists every page", () => {
  const listed = linksOf("README.md").map(({ target }) => target);
  expect(PAGES.filter((page) => page !== "README.md" && !listed.includes(page))).toEqual([]);
});

/** Words that a programmer would not know, or would take for something else. */
const OWN_WORDS =
  "bypass capsule ceiling exemption fingerprint gate holder host receipt revision terms tier unranked waiver widening witness".split(
    " ",
  );
const FOR_NEWCOMERS = [
  "walkthrough",
  "widening",
  "bundles",
  "patches",
  "agents",
  "reviewers",
  "repositories",
  "operators",
  "security",
];

test.each(["README.md", ...FOR_NEWCOMERS.map((name) => `docs/${name}.md`)])(
  "%s defines or links each of our own words where it first uses it",
  (page) => {
    const prose = read(page).replace(/^```.*?^```|`[^`]+`|\]\([^)]*\)|^#[^\n]*/gms, (text) =>
      text[0] === "]" ? "]" : "",
    );
    const unexplained = OWN_WORDS.filter((word) => {
      const first = prose.search(new RegExp(`\\b${word}s?\\b`, "i"));
      const before = prose.slice(0, first);
      const isBold = before.split("**").length % 2 === 0;
      return first >= 0 && !isBold && before.lastIndexOf("[") <= before.lastIndexOf("]");
    });
    expect(unexplained).toEqual([]);
  },
);

const sourceFilesIn = (folder) =>
  readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    return entry.isDirectory() ? (entry.name === "node_modules" ? [] : sourceFilesIn(path)) : path;
  });

describe("the page on architecture", () => {
  const page = "docs/architecture.md";

  test("names only files that exist", () => {
    const files = ["src", "test", "scripts"].flatMap(sourceFilesIn);
    const named = [...read(page).matchAll(/`([\w/.-]+(?<!\.d)\.tsx?)`/g)].map(([, name]) => name);
    expect(named.filter((name) => !files.some((file) => `/${file}`.endsWith(`/${name}`)))).toEqual([]);
  });

  test("quotes only lines that are in the code", () => {
    const code = ["src/formats", "test/formats"].flatMap(sourceFilesIn).map(read).join("");
    const quoted = [...read(page).matchAll(/```ts\n(.*?)```/gs)].flatMap(([, text]) => text.split("\n"));
    expect(quoted.filter((line) => !code.includes(line.trim()))).toEqual([]);
  });
});
