import { chmodSync, existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { diskProblem } from "../files/disk.js";
import { problem } from "../support/problem.js";
import { showAsSpelt } from "../support/words.js";

const DATABASE = "patchgate.db";
/** What a folder may hold before it is set up: nothing, or what was restored from a backup. */
const OWN_FILE = /^patchgate\.db|\.(pem|token)$|^lost\+found$/;

export const isPostgresUrl = (location: string): boolean => /^postgres(ql)?:\/\//i.test(location);

/** For what only reads or revokes, where a mistyped folder must not become a new, empty store. */
export function refuseMissingStore(location: string): void {
  if (location.includes("://") || existsSync(join(location, DATABASE))) return;
  throw problem("not_found", `There is no store at ${showAsSpelt(location)}. Give the --store that the service has.`);
}

/** Makes a store's folder on first use, and gives the path of its database. */
export function prepareFolder(folder: string): string {
  // The rest of a URL may hold a password.
  const [scheme] = /^\w[\w+]+:\/\//.exec(folder) ?? [];
  if (scheme) throw problem("malformed", `A store is a folder or a postgres:// URL, not ${showAsSpelt(scheme)}.`);
  const database = join(folder, DATABASE);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    // A folder that holds other things is not ours to close or to hide from git. Our files are private all the same.
    if (readdirSync(folder).every((name) => OWN_FILE.test(name))) {
      writeFileSync(join(folder, ".gitignore"), "*\n");
      chmodSync(folder, 0o700);
    }
    if (!existsSync(database)) writeFileSync(database, "", { mode: 0o600, flag: "a" });
    return database;
  } catch (error) {
    throw diskProblem("keep a store in", folder, error);
  }
}
