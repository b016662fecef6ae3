import { createPrivateKey, createPublicKey, generateKeyPairSync, hash, type KeyObject } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { diskProblem, problem } from "../util/errors.js";

export interface SigningKey {
  privateKey: KeyObject;
  verifyingKey: KeyObject;
  keyid: string;
  /** The same, as PEM. */
  publicKey: string;
}

const spkiOf = (key: KeyObject): Buffer => key.export({ type: "spki", format: "der" });

/** A new key as PEM, and its public half as one line. */
export function newKey(): { pem: string; publicLine: string } {
  const { privateKey, publicKey } = generateKeyPairSync("ed25519");
  return {
    pem: String(privateKey.export({ type: "pkcs8", format: "pem" })),
    publicLine: spkiOf(publicKey).toString("base64"),
  };
}

function ed25519(read: () => KeyObject, wanted: string): KeyObject {
  try {
    const key = read();
    if (key.asymmetricKeyType === "ed25519") return key;
  } catch {
    // OpenSSL's own message tells a user nothing.
  }
  throw problem("malformed", `This is not ${wanted}.`);
}

export function signingKeyOf(pem: string): SigningKey {
  const privateKey = ed25519(() => createPrivateKey(pem), "an Ed25519 private key in PEM, as patchgate keygen writes");
  const publicKey = createPublicKey(privateKey);
  return {
    privateKey,
    verifyingKey: publicKey,
    keyid: hash("sha256", spkiOf(publicKey)),
    publicKey: String(publicKey.export({ type: "spki", format: "pem" })),
  };
}

/** From PEM, or the line that `keygen` prints. */
export function publicKeyOf(text: string): KeyObject {
  const read = () =>
    text.includes("-----BEGIN")
      ? createPublicKey(text)
      : createPublicKey({ key: Buffer.from(text, "base64"), format: "der", type: "spki" });
  return ed25519(read, "an Ed25519 public key, in PEM or as the line that patchgate keygen printed");
}

/** A block of PEM, or a line of base64 as long as a key's. A line with anything before it is a comment. */
const ONE_KEY = /(?<=^[ \t\uFEFF]*|-----)-----BEGIN[^-]*-----[^-]*-----END[^-]*-----|(?<=^[ \t\uFEFF]*)[\w+/]{50,}=*/gm;

/** Every key in a text, each in either form. */
export const publicKeysIn = (text: string): KeyObject[] => (text.match(ONE_KEY) ?? [""]).map(publicKeyOf);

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
