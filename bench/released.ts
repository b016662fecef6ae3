import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";

/** The release that today's code must keep up with. It had neither the verdict view nor half of the rules. */
export const RELEASED = "b7077c1";

type Respond = (body: Uint8Array, view: "full" | "brief") => string;

/** That release's own `respond`. The first call builds it from the git history. */
export async function releasedRespond(): Promise<Respond> {
  const folder = resolve(".cache", RELEASED);
  const outfile = join(folder, "measure.js");
  if (!existsSync(outfile)) {
    mkdirSync(folder, { recursive: true });
    execFileSync("tar", ["-x", "-C", folder], {
      input: execFileSync("git", ["archive", RELEASED], { maxBuffer: 2 ** 28 }),
    });
    execFileSync("npm", ["ci", "--no-audit", "--no-fund"], { cwd: folder, stdio: "ignore" });
    const entryPoints = [join(folder, "bench/measure.ts")];
    buildSync({ entryPoints, outfile, bundle: true, packages: "external", platform: "node", format: "esm" });
  }
  return (await import(pathToFileURL(outfile).href)).respond;
}
