import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";

const LAYERS = [
  "schema",
  "support",
  "json",
  "input",
  "model",
  "bundle",
  "patch",
  "authority",
  "explain",
  "importers",
  "report",
  "api",
  "render",
  "files",
  "ci",
  "service",
  "mcp",
  "http",
  "cli",
  "web",
  "index",
];
const layerOf = (path) => LAYERS.indexOf(path.split(/[/.]/)[0]);

const imports = readdirSync("src", { recursive: true })
  .filter((file) => file.endsWith(".ts"))
  .flatMap((file) => {
    const statements = readFileSync(join("src", file), "utf8").matchAll(
      /(?:^(?:import|export) (type )?[^;]*?from |import\()"([^"]+)"/gm,
    );
    return [...statements].map(([, isType, target]) => ({
      file,
      isType,
      target,
      local: target.startsWith(".") && posix.join(posix.dirname(file), target),
    }));
  });

test("a folder imports only from those before it", () => {
  expect(imports.filter(({ file }) => layerOf(file) < 0)).toEqual([]);
  expect(imports.filter(({ file, local }) => local && layerOf(local) > layerOf(file))).toEqual([]);
});

test("only the last four touch files, sockets or git", () => {
  expect(
    imports.filter(
      ({ file, target }) => layerOf(file) < layerOf("files") && /^node:(?!crypto|module|path)/.test(target),
    ),
  ).toEqual([]);
});

test("zod is never loaded at run time", () => {
  const usesZod = new Set(
    imports.filter(({ target }) => target === "zod").map(({ file }) => file.replace(".ts", ".js")),
  );
  expect(
    imports.filter(
      ({ file, local, isType }) => usesZod.has(local) && !isType && !usesZod.has(file.replace(".ts", ".js")),
    ),
  ).toEqual([]);
});
