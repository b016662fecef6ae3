import { closeSync, openSync, readSync } from "node:fs";
import { checkLimit, type Limits } from "../support/limits.js";
import { type PatchgateError, problem } from "../support/problem.js";
import { showAsSpelt } from "../support/words.js";

export const STANDARD_INPUT = "-";

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file or folder",
  EISDIR: "it is a folder",
  ENOTDIR: "a part of its path is not a folder",
  EACCES: "permission is denied",
  EROFS: "the disk is read-only",
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "it is larger than this system allows",
  EPIPE: "its reader has gone",
  ELOCKED: "another program holds its lock",
};

export function diskProblem(action: string, path: string, error: unknown): PatchgateError {
  const { code = "" } = error as NodeJS.ErrnoException;
  return problem("not_found", `Cannot ${action} ${showAsSpelt(path)}: ${CAUSES[code] ?? code}.`);
}

/** Stops at the limit, since a pipe or a device has no size to check first. */
export function readBytes(path: string, limits: Limits): Uint8Array {
  const chunks: Buffer[] = [];
  let descriptor = -1;
  let total = 0;
  try {
    descriptor = openSync(path, "r");
    for (let length = -1; length !== 0 && total <= limits.maxBytes; total += length) {
      const chunk = Buffer.allocUnsafe(1 << 16);
      length = readSync(descriptor, chunk);
      chunks.push(chunk.subarray(0, length));
    }
  } catch (error) {
    throw diskProblem("read", path, error);
  } finally {
    if (descriptor >= 0) closeSync(descriptor);
  }
  checkLimit("maxBytes", total, limits);
  return Buffer.concat(chunks);
}

let hasReadStandardInput = false;

export async function readInput(path: string, limits: Limits): Promise<Uint8Array> {
  if (path !== STANDARD_INPUT) return readBytes(path, limits);
  if (hasReadStandardInput) throw problem("malformed", "Only one file can come from standard input.");
  hasReadStandardInput = true;
  const chunks: Buffer[] = [];
  let total = 0;
  for await (const chunk of process.stdin) {
    total += chunk.length;
    checkLimit("maxBytes", total, limits);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
