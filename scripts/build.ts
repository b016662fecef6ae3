import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import { buildCommand, buildHook } from "./build-command.js";
import { licencesOf } from "./licences.js";
import { validatorsSource } from "./validators.js";

writeFileSync("src/schema/validators.js", validatorsSource());
rmSync("dist", { recursive: true, force: true });

await build({
  entryPoints: { index: "src/index.ts", worker: "src/server/worker.ts" },
  outdir: "dist",
  bundle: true,
  splitting: true,
  packages: "external",
  format: "esm",
  platform: "node",
  target: "node20",
});

// The `imports` of package.json name these, so that they are read only for an n8n workflow.
for (const table of ["types", "versions"]) cpSync(`src/formats/n8n/table/${table}.json`, `dist/n8n-${table}.json`);

await buildCommand();
await buildHook();

const page = await build({
  entryPoints: [
    { in: "src/web/main.tsx", out: "page" },
    { in: "src/web/styles/app.css", out: "page" },
  ],
  outdir: "dist",
  bundle: true,
  format: "esm",
  minify: true,
  metafile: true,
});
writeFileSync("dist/page.licences.txt", licencesOf(Object.keys(page.metafile.inputs)));

const tsc = join(dirname(createRequire(import.meta.url).resolve("typescript/package.json")), "bin", "tsc");
execFileSync(process.execPath, [tsc, "--project", "tsconfig.build.json"], { stdio: "inherit" });

// tsc declares every module. The package takes only those that the library's types refer to.
const declarations = new Set(["index.d.ts"]);
for (const file of declarations) {
  cpSync(join(".cache/types", file), join("dist/types", file));
  for (const [, target] of readFileSync(join("dist/types", file), "utf8").matchAll(/"(\.[^"]+)\.js"/g)) {
    declarations.add(join(dirname(file), `${target}.d.ts`));
  }
}
