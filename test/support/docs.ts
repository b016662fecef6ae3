import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** The manual's pages, in the working directory. */
export const pagesIn = () => [
  "README.md",
  "CHANGELOG.md",
  "CONTRIBUTING.md",
  ...readdirSync("docs", { recursive: true }).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];

export const read = (page) => readFileSync(page, "utf8");

export const blocks = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, text]) => text);

/** Output as a page shows it. `…` stands for the rest of a line, or alone on its line for any number of lines. */
export function asShown(text) {
  const literal = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(`^${literal.replace(/^…\n/gm, "(.*\\n)*").replaceAll("…", ".*")}$`);
}

export const linksOf = (page) =>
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

const leadsSomewhere = ({ target, anchor }) => existsSync(target) && (!anchor || anchorsOf(target).includes(anchor));

export const brokenLinks = () =>
  pagesIn().flatMap((page) => linksOf(page).flatMap((each) => (leadsSomewhere(each) ? [] : `${page}: ${each.link}`)));
