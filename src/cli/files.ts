import type { KeyObject } from "node:crypto";
import { createReadStream, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { naming, parseDocument, STANDARD_INPUT } from "../formats/files.js";
import { sideOf } from "../formats/runtimes.js";
import { type Contents, openSaved } from "../formats/saved.js";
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

async function readInput(path: string, limits: Limits): Promise<Uint8Array> {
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
export const loadPublicKeys = async (paths: string[]): Promise<KeyObject[]> =>
  (await Promise.all(paths.map((path) => loadKey(path, publicKeysIn)))).flat();

/** Where a runtime's files are in a folder, that folder stands for them. */
export async function readFilesOf(
  runtime: string | undefined,
  paths: readonly string[],
  limits: Limits,
): Promise<Contents> {
  const { namesInFolder } = sideOf(runtime);
  const expand = (path: string) =>
    namesInFolder && isFolder(path) ? namesInFolder.map((name) => join(path, name)).filter(existsSync) : [path];
  const contents = new Map<string, Uint8Array>();
  for (const path of paths.flatMap(expand)) contents.set(path, await naming(path, () => readInput(path, limits)));
  return contents;
}

export const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();

/** A workflow's document from its file, or from the files of the runtime that `--from` names. */
export async function loadWorkflow(path: string, runtime: string | undefined, limits: Limits) {
  const contents = await readFilesOf(runtime, [path], limits);
  return { ...(await openSaved(contents, runtime, limits)), contents };
}
