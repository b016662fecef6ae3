import { createHash, hash } from "node:crypto";
import { constants, createReadStream, existsSync, lstatSync, realpathSync, type Stats, statSync } from "node:fs";
import { access, chown, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { lock } from "proper-lockfile";
import writeFileAtomic from "write-file-atomic";
import { diskProblem, PatchgateError, problem } from "../util/errors.js";
import { show } from "../util/text.js";

/** A lock goes stale 10 seconds after its holder is killed, and these tries outlast that. */
const LOCK_TRIES = { retries: 80, minTimeout: 10, maxTimeout: 250, randomize: true };
const WRITE_BITS = 0o222;

// Node ignores the signal for a file that grows too large, and both libraries would undo that to tidy up on it.
process.on("SIGXFSZ", () => {});

/** Undefined where there is no ordinary file. */
async function contentHashOf(path: string): Promise<string | undefined> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
  const hashing = createHash("sha256");
  for await (const chunk of createReadStream(path)) hashing.update(chunk);
  return hashing.digest("hex");
}

/** A file that is replaced whole or not at all, and only if it is still as it was when first seen. */
export class OutFile {
  readonly #path: string;
  readonly #seen: string | undefined;

  private constructor(path: string, seen: string | undefined) {
    this.#path = path;
    this.#seen = seen;
  }

  /** Call this before reading the inputs, since the file may be one of them. */
  static async see(path: string): Promise<OutFile> {
    const seen = await contentHashOf(path).catch((error) => Promise.reject(diskProblem("write", path, error)));
    return new OutFile(path, seen);
  }

  get exists(): boolean {
    return this.#seen !== undefined;
  }

  /** Whether it had this content when it was seen. */
  holds(content: Uint8Array): boolean {
    return this.#seen === hash("sha256", content);
  }

  /** Throws what `replace` would, as far as that can be told beforehand. */
  async checkWritable(): Promise<void> {
    await this.#writing(async () =>
      this.#checkUnchanged(await this.#target(statSync(this.#path, { throwIfNoEntry: false }))),
    );
  }

  async remove(): Promise<void> {
    await this.#writing(() => rm(this.#path, { force: true }));
  }

  async replace(content: Uint8Array): Promise<void> {
    await this.#writing(async () => {
      const existing = statSync(this.#path, { throwIfNoEntry: false });
      // Renaming over a device or a pipe, such as /dev/null, would replace it.
      if (existing && !existing.isFile()) await writeFile(this.#path, content);
      else await this.#replaceUnderLock(await this.#target(existing), existing, content);
    });
  }

  async #writing(work: () => Promise<void>): Promise<void> {
    await work().catch((error) => {
      throw error instanceof PatchgateError ? error : diskProblem("write", this.#path, error);
    });
  }

  async #checkUnchanged(target: string): Promise<void> {
    if ((await contentHashOf(target)) === this.#seen) return;
    throw problem("stale_bundle", `${show(this.#path)} changed while this command ran. Run it again.`);
  }

  #refusal(cause: string): PatchgateError {
    return problem("forbidden", `Cannot write ${show(this.#path)}: ${cause}.`);
  }

  /** The file behind any links. A rename needs no right to the file itself, so that is checked here. */
  async #target(existing: Stats | undefined): Promise<string> {
    if (lstatSync(this.#path, { throwIfNoEntry: false })?.isSymbolicLink() && !existsSync(this.#path))
      throw this.#refusal("it is a link to a file that does not exist");
    if (existing && (existing.mode & WRITE_BITS) === 0) throw this.#refusal("it is read-only");
    const target = existing ? realpathSync(this.#path) : this.#path;
    for (const path of existing ? [target, dirname(target)] : [dirname(target)]) await access(path, constants.W_OK);
    return target;
  }

  async #replaceUnderLock(target: string, existing: Stats | undefined, content: Uint8Array): Promise<void> {
    // The library takes a short write for a whole one, and a lost owner for no fault, so its file is filled here.
    const fill = async (temporary: string) => {
      await writeFile(temporary, content);
      if (existing) await this.#keepOwner(temporary, existing);
      await this.#checkUnchanged(target);
    };
    const lockfilePath = `${target}.patchgate-lock`;
    const unlock = await lock(target, { realpath: false, lockfilePath, retries: LOCK_TRIES });
    try {
      await writeFileAtomic(target, "", { tmpfileCreated: fill });
    } finally {
      await unlock();
    }
  }

  async #keepOwner(temporary: string, { uid, gid }: Stats): Promise<void> {
    const made = statSync(temporary);
    if (made.uid === uid && made.gid === gid) return;
    await chown(temporary, uid, gid).catch(() =>
      Promise.reject(this.#refusal("its owner and group could not be kept")),
    );
  }
}
