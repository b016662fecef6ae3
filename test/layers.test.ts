import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { filesInCircles, importsIn, SOURCES } from "./support/source.js";

// The order is that of the table for contributors, so the two cannot drift apart.
const ROWS = [...readFileSync("CONTRIBUTING.md", "utf8").matchAll(/^\| `(\w+)(\/|\.ts)` \|.*\| `([\w.]+)` \|$/gm)];
const LAYERS = ROWS.map(([, name]) => name);
const layerOf = (path) => LAYERS.indexOf(path.split(/[/.]/)[0]);

const imports = importsIn(SOURCES);
const sourcesIn = (folder) => [...SOURCES].filter(([file]) => file.startsWith(folder));
const filesMatching = (pattern, sources = [...SOURCES]) =>
  sources.filter(([, text]) => pattern.test(text)).map(([file]) => file);

const withoutComments = ([file, text]) => [file, text.replace(/\/\*.*?\*\/|\/\/[^\n]*/gs, "")];

test("a folder imports only from those before it", () => {
  expect([...SOURCES.keys()].filter((file) => layerOf(file) < 0)).toEqual([]);
  expect(imports.filter(({ file, local }) => local && layerOf(local) > layerOf(file))).toEqual([]);
});

test("each folder's main file opens with what the folder is for", () => {
  const mainFiles = ROWS.map(([, name, ending, main]) => (ending === "/" ? `${name}/${main}` : main));
  expect(mainFiles.filter((file) => !SOURCES.get(file)?.startsWith("// "))).toEqual([]);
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

test("down to report/, nothing touches files, sockets, git or a database", () => {
  const reachesOut = (target) => /^node:(?!crypto$|module$|path$)|^(kysely|libsql|pg)$/.test(target);
  expect(imports.filter(({ file, target }) => layerOf(file) <= layerOf("report") && reachesOut(target))).toEqual([]);
});

test("no other folder looks inside a format", () => {
  const isInside = (file) => /^formats\/\w+\//.test(file);
  expect(imports.filter(({ file, local }) => !file.startsWith("formats/") && isInside(local))).toEqual([]);
  const fields =
    /\.(workflow\??\.(nodes|edges|entry)|prompt_capsules|capability_policy|approval_policy|tool_policy|approval_required)/;
  const outside = [...SOURCES].filter(([file]) => layerOf(file) > layerOf("formats") && !file.startsWith("web/"));
  expect(filesMatching(fields, outside.map(withoutComments))).toEqual([]);
});

test("graph/ knows no field, kind or branch of Harn's", () => {
  const code = sourcesIn("graph/").map(withoutComments);
  const ofHarn = /harn|_policy|node_id|\.spec\b|"(approved?|denied|success|failed|verify_fail|condition|hitl)"/i;
  expect(filesMatching(ofHarn, code)).toEqual([]);
  expect(imports.filter(({ file, local }) => file.startsWith("graph/") && local === "schema/bundle.ts")).toEqual([]);
});

test("a runtime is named only by its own file", () => {
  const runtimes = ["litany", "okbot", "salvor", "smooth-operator"];
  const files = filesMatching(new RegExp(`name: "(${runtimes.join("|")})"|[=!]== "(${runtimes.join("|")})"`));
  expect(files).toEqual(runtimes.map((name) => `formats/imported/${name}.ts`));
});

test("no change to how names are shown can reach a fingerprint", () => {
  expect(
    imports.filter(({ file, local }) => file === "formats/harn/fingerprints.ts" && local === "util/text.ts"),
  ).toEqual([]);
  const wordsInIdentity = /identity: [^\n]*(\bshow\w*\(|`|"\w+ \w)/;
  expect(filesMatching(wordsInIdentity)).toEqual([]);
});

test("bytes become text in one place", () => {
  expect(filesMatching(/TextDecoder/)).toEqual(["util/decode.ts"]);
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
  expect(bundled).toContain("report/render/phrases.ts");
  expect([...bundled].filter((file) => !/^(web|report\/render|util|schema)\//.test(file))).toEqual([]);
});
