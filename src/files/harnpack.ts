import { posix } from "node:path";
import { unpackTar } from "modern-tar";
import type { Limits } from "../support/limits.js";
import { fault, malformed, PatchgateError } from "../support/problem.js";
import { shorten, visible } from "../support/words.js";
import { decompress } from "./zstd.js";

const MANIFEST = "harnpack.json";

/** The bundle inside a `.harnpack`, which is a zstd-compressed tar. Nothing is written to disk. */
export async function manifestOf(bytes: Uint8Array, limits: Limits): Promise<Uint8Array> {
  try {
    const filter = ({ name }: { name: string }) => posix.normalize(`/${name}`).toLowerCase() === `/${MANIFEST}`;
    const [entry, twin] = await unpackTar(decompress(bytes, limits), { strict: true, filter });
    if (twin) throw new Error(`it holds ${MANIFEST} twice, so two readers could find two bundles`);
    if (entry?.header.type !== "file" || !entry.data) throw new Error(`it holds no file ${MANIFEST}`);
    return entry.data;
  } catch (error) {
    if (error instanceof PatchgateError) throw error;
    const cause =
      error instanceof RangeError
        ? "it is cut off"
        : visible(shorten((error as Error).message, 200)).replace(/\.$/, "");
    throw malformed([fault([], `Not a readable .harnpack: ${cause}.`, "Pack it again with Harn.")]);
  }
}
