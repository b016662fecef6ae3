import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";

/** The text of each source file, by its path from src/. */
export const SOURCES = new Map(
  readdirSync("src", { recursive: true })
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => [file, readFileSync(join("src", file), "utf8")]),
);

const IMPORT = /(?:^(?:import|export) (type )?[^;]*?from |^import |import\()"([^"]+)"/gm;

/** Every import, of types and lazy ones too. `local` is the imported file, if it is one of ours. */
export function importsIn(sources) {
  return [...sources].flatMap(([file, text]) =>
    [...text.matchAll(IMPORT)].map(([, isType, target]) => {
      const stem = target.startsWith(".") && posix.join(posix.dirname(file), target).replace(/\.js$/, "");
      return {
        file,
        isType,
        target,
        local: stem && [`${stem}.ts`, `${stem}.tsx`, `${stem}.d.ts`].find((name) => sources.has(name)),
      };
    }),
  );
}

/** The files that lie on a circle of imports, or between two. */
export function filesInCircles(imports) {
  let left = imports.filter(({ local }) => local);
  for (let count = -1; count !== left.length; ) {
    count = left.length;
    const importers = new Set(left.map(({ file }) => file));
    const imported = new Set(left.map(({ local }) => local));
    left = left.filter(({ file, local }) => imported.has(file) && importers.has(local));
  }
  return [...new Set(left.map(({ file }) => file))].sort();
}
