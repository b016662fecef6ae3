import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import manifest from "../package.json" with { type: "json" };
import { licencesOf } from "./licences.js";

/** Beside commander, which only the command uses. */
const USED_BY_EVERY_COMMAND = ["@exodus/bytes", "fast-json-patch", "fastest-levenshtein", "smol-toml"];
/** Some versions of Node cannot `require` these. */
const MODULES_ONLY = ["modern-tar", "toml-eslint-parser"];
const BUNDLED = [...USED_BY_EVERY_COMMAND, ...MODULES_ONLY];

const COMMON_JS = { bundle: true, format: "cjs", platform: "node", target: "node20" } as const;

/** The command as one script, and the small program that starts it. */
export async function buildCommand(): Promise<void> {
  const { metafile } = await build({
    ...COMMON_JS,
    entryPoints: ["src/cli/main.ts"],
    outfile: "dist/command.cjs",
    external: Object.keys(manifest.dependencies).filter((name) => !BUNDLED.includes(name)),
    // Only `createRequire` reads it, and that takes a path as well.
    define: { "import.meta.url": "__filename" },
    // Names stay, for the stack in a log.
    minifyWhitespace: true,
    minifySyntax: true,
    metafile: true,
  });
  writeFileSync("dist/command.licences.txt", licencesOf(Object.keys(metafile.inputs)));

  await build({ ...COMMON_JS, entryPoints: ["src/cli/start.ts"], outfile: "dist/cli.cjs" });
  chmodSync("dist/cli.cjs", 0o755);
}

/** n8n's hook as one script that needs no other file. Its owner may want to read it, so it is not minified. */
export async function buildHook(): Promise<void> {
  const entryPoints = ["src/n8n/hook.ts"];
  const { outputFiles, metafile } = await build({ ...COMMON_JS, entryPoints, write: false, metafile: true });
  const licences = [readFileSync("LICENSE", "utf8"), licencesOf(Object.keys(metafile.inputs))].join("\n");
  const title = `// patchgate ${manifest.version}: the hook for n8n. Name this file in EXTERNAL_HOOK_FILES.`;
  writeFileSync("dist/n8n-hook.cjs", `${title}\n${outputFiles[0]?.text}\n${licences.replace(/^/gm, "// ")}\n`);
}
