import { createHash } from "node:crypto";
import type { Git } from "./git.js";

const SHA_256_DIGITS = 64;

/** The content of each blob, in one call. Undefined for one that this clone lacks. */
export function readBlobs(git: Git, ids: readonly string[]): (Buffer | undefined)[] {
  if (ids.length === 0) return [];
  const output = git.bytes(["cat-file", "--batch"], ids.map((id) => `${id}\n`).join(""));
  let at = 0;
  return ids.map(() => {
    const start = output.indexOf("\n", at) + 1;
    const [, type, size] = output.toString("utf8", at, start - 1).split(" ");
    at = size === undefined ? start : start + Number(size) + 1;
    return type === "blob" ? output.subarray(start, at - 1) : undefined;
  });
}

/** A blob as a checkout would write it at this path. */
export const checkedOutBlob = (git: Git, id: string, path: string): Buffer =>
  git.bytes(["cat-file", "--filters", `--path=${path}`, id]);

/** Whether git gives these very bytes this id. It is worked out here, so no flag in the index can hide a change. */
export function hasId(bytes: Uint8Array, id: string | undefined): boolean {
  const hash = createHash(id?.length === SHA_256_DIGITS ? "sha256" : "sha1");
  return hash.update(`blob ${bytes.length}\0`).update(bytes).digest("hex") === id;
}

const quotedForGit = (path: string) => `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"\n`;

/** The id under which git would store each file, after its conversions and filters. None, if a filter fails. */
export function idsOnceStored(git: Git, paths: readonly string[]): string[] {
  if (paths.length === 0) return [];
  return git.ask(["hash-object", "--stdin-paths"], paths.map(quotedForGit).join("")) ?? [];
}
