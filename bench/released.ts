import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import type { View } from "../src/schema/orders.js";

/** The releases that today's code must keep up with. The first had neither the verdict view nor half of the rules. */
export const RELEASES = { first: "b7077c1", last: "060aba6" };

type Respond = (body: Uint8Array, view: View) => string;

/** A release's own `respond`. The first call builds it from the git history. */
export async function releasedRespond(commit: string): Promise<Respond> {
  const folder = resolve(".cache", commit);
  const outfile = join(folder, "measure.js");
  if (!existsSync(outfile)) {
    mkdirSync(folder, { recursive: true });
    execFileSync("tar", ["-x", "-C", folder], {
      input: execFileSync("git", ["archive", commit], { maxBuffer: 2 ** 28 }),
    });
    execFileSync("npm", ["ci", "--no-audit", "--no-fund"], { cwd: folder, stdio: "ignore" });
    const entryPoints = [join(folder, "bench/measure.ts")];
    buildSync({ entryPoints, outfile, bundle: true, packages: "external", platform: "node", format: "esm" });
  }
  return (await import(pathToFileURL(outfile).href)).respond;
}
