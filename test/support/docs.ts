import { readdirSync, readFileSync } from "node:fs";

export const PAGES = [
  "README.md",
  "CHANGELOG.md",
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
