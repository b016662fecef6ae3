import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { filesInCircles, importsIn, SOURCES } from "./support/source.js";

// The order is that of the table in the docs, so the two cannot drift apart.
const LAYERS = [...readFileSync("docs/architecture.md", "utf8").matchAll(/^\| `(\w+)(?:\/|\.ts)` \|/gm)].map(
  ([, name]) => name,
);
const layerOf = (path) => LAYERS.indexOf(path.split(/[/.]/)[0]);

const imports = importsIn(SOURCES);
const sourcesIn = (folder) => [...SOURCES].filter(([file]) => file.startsWith(folder));
const filesMatching = (pattern, sources = [...SOURCES]) =>
  sources.filter(([, text]) => pattern.test(text)).map(([file]) => file);

test("a folder imports only from those before it", () => {
  expect([...SOURCES.keys()].filter((file) => layerOf(file) < 0)).toEqual([]);
  expect(imports.filter(({ file, local }) => local && layerOf(local) > layerOf(file))).toEqual([]);
});

test("no files import each other in a circle", () => {
  expect(filesInCircles(imports)).toEqual([]);
});

test("a circle is found when only a type or a lazy import closes it", () => {
  const sources = new Map([
    ["a.ts", 'import { b } from "./in/b.js";'],
    ["in/b.ts", 'const c = await import("./c.js");'],
    ["in/c.ts", 'import type {\n  A,\n} from "../a.js";\nexport { d } from "../d.js";'],
    ["d.ts", ""],
    ["e.ts", 'import "./a.js";'],
  ]);
  expect(filesInCircles(importsIn(sources))).toEqual(["a.ts", "in/b.ts", "in/c.ts"]);
});

test("down to render/, nothing touches files, sockets or git", () => {
  const reachesOut = (target) => /^node:(?!crypto$|module$|path$)/.test(target);
  expect(imports.filter(({ file, target }) => layerOf(file) <= layerOf("render") && reachesOut(target))).toEqual([]);
});

test("service/ knows neither HTTP nor MCP", () => {
  expect(filesMatching(/\b(https?|mcp|hono|headers|modelcontextprotocol)\b|\/v1\//i, sourcesIn("service/"))).toEqual(
    [],
  );
});

test("authority/ holds no English", () => {
  const code = sourcesIn("authority/").map(([file, text]) => [file, text.replace(/\/\*.*?\*\/|\/\/[^\n]*/gs, "")]);
  const hasWords = (text) => text.match(/"[^"\n]*"|`[^`]*`/g)?.some((literal) => /\w \w/.test(literal));
  expect(code.filter(([, text]) => hasWords(text) || text.includes("/words.js")).map(([file]) => file)).toEqual([]);
});

test("a runtime is named only by its descriptor", () => {
  expect(filesMatching(/"(litany|okbot|salvor|smooth-operator)"/)).toEqual(
    sourcesIn("importers/runtimes/").map(([file]) => file),
  );
});

test("bytes become text in one place", () => {
  expect(filesMatching(/TextDecoder/)).toEqual(["input/decode.ts"]);
});

test("no two types share a name", () => {
  const declaration =
    /^\s*(?:export )?(?:declare )?(?:abstract )?(?:type|interface|class|enum) (\w+)(?=[ <])(?! as )/gm;
  const names = [...SOURCES.values()].flatMap((text) => [...text.matchAll(declaration)].map(([, name]) => name));
  expect(names).toContain("Gain");
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});

test("zod is never loaded at run time", () => {
  const usesZod = new Set(imports.filter(({ target }) => target === "zod").map(({ file }) => file));
  expect(imports.filter(({ file, local, isType }) => usesZod.has(local) && !isType && !usesZod.has(file))).toEqual([]);
});

test("no rule reaches the browser", () => {
  const bundled = new Set(["web/main.tsx"]);
  for (const from of bundled) {
    for (const { file, local, isType } of imports) if (file === from && local && !isType) bundled.add(local);
  }
  expect(bundled).toContain("render/holders.ts");
  expect([...bundled].filter((file) => !/^(web|render|support|schema)\/|^input\/decode/.test(file))).toEqual([]);
});
