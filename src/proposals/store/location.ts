// What `--store` names. Anything but a plain folder may hold a password, so no message quotes it.

import { chmodSync, existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { diskProblem, type PatchgateError, problem } from "../../util/errors.js";
import { showAll, showAsSpelt } from "../../util/text.js";

const DATABASE = "patchgate.db";
export const KEY_FILE = "signing.pem";
export const PUBLIC_KEY_FILE = "signing.pub";
export const tokenFileOf = (role: string): string => `${role}.token`;

/** A new folder makes a token for each of these. */
export const FIRST_ROLES = ["agent", "reviewer"] as const;

const SECRETS = [KEY_FILE, ...FIRST_ROLES.map(tokenFileOf)];
const JOURNALS = ["journal", "wal", "shm"].map((suffix) => `${DATABASE}-${suffix}`);
/** What a folder may hold before it is set up: nothing, or what was restored from a backup. */
const OWN_FILE = /^patchgate\.db|\.(pem|pub|token)$|^lost\+found$/;

export const isPostgresUrl = (location: string): boolean => /^postgres(ql)?:\/\//i.test(location);

const CONNECTION_STRING_SIGNS = [
  /:\/\//,
  /^\W*(jdbc|postgres(ql)?|sqlite3?|file):/i,
  /(^|[\s;"'])(host|hostaddr|server|service|dbname|database|user|password)\s*=/i,
  // user:password@host
  /:[^/\\]*@/,
];

/** Read as it stands, the URL's host and database would be pieces of its password, and an error would show them. */
const hasUnescapedPassword = (url: string) => /^\w+:\/\/[^/?#]*([/#][^?]*|\?[^=]*)@/.test(url);

export function refuseMangledLocation(location: string): void {
  if (isPostgresUrl(location)) {
    if (!hasUnescapedPassword(location)) return;
    const remedy = "Percent-encode any / ? # in the password, or put it in PGPASSWORD.";
    throw problem("malformed", `The URL of --store has an @ after its host. ${remedy}`);
  }
  if (!CONNECTION_STRING_SIGNS.some((sign) => sign.test(location))) return;
  const remedy = "Give a folder, or postgres://USER@HOST/DATABASE with no quote, space or prefix before it.";
  throw problem("malformed", `--store looks like a connection string, but is no postgres:// URL. ${remedy}`);
}

export function noStoreAt(location: string): PatchgateError {
  const where = isPostgresUrl(location) ? "in this database" : `at ${showAsSpelt(location)}`;
  return problem("not_found", `There is no store ${where}. Give the --store that the service has.`);
}

const filesAmong = (folder: string, names: string[]) => names.filter((name) => existsSync(join(folder, name)));

/** The key and tokens in a folder. They are made after the tables, so they show that a store was there. */
export const secretsIn = (location: string): string[] => (isPostgresUrl(location) ? [] : filesAmong(location, SECRETS));

export function lostDatabase(folder: string, traces: string[]): PatchgateError {
  const cause = `${showAsSpelt(folder)} has ${showAll(traces)}, but its ${DATABASE} is gone or empty.`;
  return problem("store_damaged", `${cause} Restore that from a backup, or give --store a new folder to start afresh.`);
}

/** The path of a folder's database. The folder and the file are made on first use, if that is allowed. */
export function databaseIn(folder: string, mayCreate: boolean): string {
  const database = join(folder, DATABASE);
  // Before SQLite sees the folder, since it deletes a journal whose database is empty.
  const traces = filesAmong(folder, [...SECRETS, ...JOURNALS]);
  const isThere = onDisk(folder, () => statSync(database, { throwIfNoEntry: false })?.size);
  if (!isThere && traces.length > 0) throw lostDatabase(folder, traces);
  if (!isThere && !mayCreate) throw noStoreAt(folder);
  if (isThere) return database;
  onDisk(folder, () => {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(database, "", { mode: 0o600, flag: "a" });
  });
  return database;
}

/** Closes a folder to other users, and hides it from git. Our files are private even where it is not ours to close. */
export function makePrivate(folder: string): void {
  onDisk(folder, () => {
    if (!readdirSync(folder).every((name) => OWN_FILE.test(name))) return;
    writeFileSync(join(folder, ".gitignore"), "*\n");
    if (statSync(folder).uid === process.getuid?.()) chmodSync(folder, 0o700);
  });
}

function onDisk<T>(folder: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw diskProblem("keep a store in", folder, error);
  }
}
