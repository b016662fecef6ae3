import type { KeyObject } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { decode } from "../input/decode.js";
import { publicKeysIn, type SigningKey, signingKeyOf } from "../receipts/keys.js";
import { DEFAULT_LIMITS } from "../support/limits.js";
import { diskProblem, readInput } from "./disk.js";
import { naming } from "./document.js";

/** Writes a new file that only its owner can read. False if the name is taken. */
export function createPrivateFile(path: string, text: string): boolean {
  try {
    writeFileSync(path, text, { mode: 0o600, flag: "wx", flush: true });
    return true;
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === "EEXIST") return false;
    // A full disk would leave an empty file, which no later try could replace.
    if (syscall !== "open") rmSync(path, { force: true });
    throw diskProblem("write", path, error);
  }
}

const loadKey = <Key>(path: string, keyOf: (text: string) => Key): Promise<Key> =>
  naming(path, async () => keyOf(decode(await readInput(path, DEFAULT_LIMITS))));

export const loadSigningKey = (path: string): Promise<SigningKey> => loadKey(path, signingKeyOf);
export const loadPublicKeys = (path: string): Promise<KeyObject[]> => loadKey(path, publicKeysIn);
