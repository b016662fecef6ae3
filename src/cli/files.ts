import type { KeyObject } from "node:crypto";
import { closeSync, openSync, readSync } from "node:fs";
import { naming, type ParsedFile, parseDocument, STANDARD_INPUT } from "../formats/files.js";
import { publicKeysIn, type SigningKey, signingKeyOf } from "../receipts/keys.js";
import type { InputFormat, Inputs } from "../schema/read.js";
import { decode } from "../util/decode.js";
import { diskProblem, problem } from "../util/errors.js";
import { checkLimit, DEFAULT_LIMITS, type Limits } from "../util/limits.js";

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

export async function loadDocument<F extends InputFormat>(
  format: F,
  path: string,
  limits: Limits,
): Promise<ParsedFile<Inputs[F]>> {
  return parseDocument(format, path, await naming(path, () => readInput(path, limits)), limits);
}

const loadKey = <Key>(path: string, keyOf: (text: string) => Key): Promise<Key> =>
  naming(path, async () => keyOf(decode(await readInput(path, DEFAULT_LIMITS))));

export const loadSigningKey = (path: string): Promise<SigningKey> => loadKey(path, signingKeyOf);
export const loadPublicKeys = (path: string): Promise<KeyObject[]> => loadKey(path, publicKeysIn);
