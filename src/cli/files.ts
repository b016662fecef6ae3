import type { KeyObject } from "node:crypto";
import { createReadStream } from "node:fs";
import { naming, parseDocument, STANDARD_INPUT } from "../formats/files.js";
import { publicKeysIn, type SigningKey, signingKeyOf } from "../receipts/keys.js";
import type { InputFormat } from "../schema/read.js";
import { decode } from "../util/decode.js";
import { diskProblem, PatchgateError, problem } from "../util/errors.js";
import { checkLimit, DEFAULT_LIMITS, type Limits } from "../util/limits.js";

/** Stops at the limit, since a pipe or a device has no size to check first. */
async function bytesFrom(stream: AsyncIterable<Buffer>, limits: Limits): Promise<Uint8Array> {
  const chunks: Buffer[] = [];
  let total = 0;
  for await (const chunk of stream) {
    total += chunk.length;
    checkLimit("maxBytes", total, limits);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export const readBytes = (path: string, limits: Limits): Promise<Uint8Array> =>
  bytesFrom(createReadStream(path), limits).catch((error) => {
    throw error instanceof PatchgateError ? error : diskProblem("read", path, error);
  });

let hasReadStandardInput = false;

export async function readInput(path: string, limits: Limits): Promise<Uint8Array> {
  if (path !== STANDARD_INPUT) return readBytes(path, limits);
  if (hasReadStandardInput) throw problem("malformed", "Only one file can come from standard input.");
  hasReadStandardInput = true;
  return bytesFrom(process.stdin, limits);
}

export async function loadDocument<F extends InputFormat>(format: F, path: string, limits: Limits) {
  return parseDocument(format, path, await naming(path, () => readInput(path, limits)), limits);
}

const loadKey = <Key>(path: string, keyOf: (text: string) => Key): Promise<Key> =>
  naming(path, async () => keyOf(decode(await readInput(path, DEFAULT_LIMITS))));

export const loadSigningKey = (path: string): Promise<SigningKey> => loadKey(path, signingKeyOf);
export const loadPublicKeys = (path: string): Promise<KeyObject[]> => loadKey(path, publicKeysIn);
