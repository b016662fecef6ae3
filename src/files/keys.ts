import { type KeyObject, randomUUID } from "node:crypto";
import { linkSync, rmSync, writeFileSync } from "node:fs";
import { decode } from "../input/decode.js";
import { publicKeyOf, type SigningKey, signingKeyOf } from "../receipts/keys.js";
import { DEFAULT_LIMITS } from "../support/limits.js";
import { diskProblem, readInput } from "./disk.js";
import { naming } from "./document.js";

/** Writes a new file that only its owner can read. It appears whole or not at all. False if the name is taken. */
export function createPrivateFile(path: string, text: string): boolean {
  const draft = `${path}.${randomUUID()}`;
  try {
    writeFileSync(draft, text, { mode: 0o600, flag: "wx", flush: true });
    linkSync(draft, path);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw diskProblem("write", path, error);
  } finally {
    rmSync(draft, { force: true });
  }
}

const loadKey = <Key>(path: string, keyOf: (text: string) => Key): Promise<Key> =>
  naming(path, async () => keyOf(decode(await readInput(path, DEFAULT_LIMITS))));

export const loadSigningKey = (path: string): Promise<SigningKey> => loadKey(path, signingKeyOf);
export const loadPublicKey = (path: string): Promise<KeyObject> => loadKey(path, publicKeyOf);
