import { posix } from "node:path";
import { Decompress } from "fzstd";
import { unpackTar } from "modern-tar";
import { fault, malformed, PatchgateError } from "../../util/errors.js";
import { checkLimit, type Limits } from "../../util/limits.js";
import { shorten, visible } from "../../util/text.js";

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
    const message = error instanceof RangeError ? "it is cut off" : (error as Error).message;
    const cause = visible(shorten(message, 200)).replace(/\.$/, "");
    throw malformed([fault([], `Not a readable .harnpack: ${cause}.`, "Pack it again with Harn.")]);
  }
}

const FRAME = 0xfd2fb528;
const SKIPPABLE = 0x184d2a50;
const LARGEST_BLOCK = 128 * 1024;
/** fzstd moves its whole window for each block, so the product of the two bounds its time. */
const MOST_BYTES_MOVED = 64 * 2 ** 30;

/**
 * Walks every frame's header (RFC 8878) before anything is unpacked: fzstd allocates whatever window a frame claims,
 * and a file of 1 KB can claim a gigabyte.
 */
function checkFrames(bytes: Buffer, limits: Limits): void {
  let moved = 0;
  for (let at = 0; at < bytes.length; ) {
    const magic = bytes.readUInt32LE(at);
    if (magic >>> 4 === SKIPPABLE >>> 4) {
      at += 8 + bytes.readUInt32LE(at + 4);
      continue;
    }
    if (magic !== FRAME) throw new Error("it is not zstd");
    const flags = bytes.readUInt8(at + 4);
    const isSingleSegment = (flags & 0x20) !== 0;
    const hasChecksum = (flags & 4) !== 0;
    at += 5;
    const descriptor = isSingleSegment ? 0 : bytes.readUInt8(at++);
    at += (1 << (flags & 3)) >> 1;
    const width = flags >> 6 ? 1 << (flags >> 6) : Number(isSingleSegment);
    const size =
      width === 8 ? Number(bytes.readBigUInt64LE(at)) : width && bytes.readUIntLE(at, width) + (width === 2 ? 256 : 0);
    const window = isSingleSegment ? size : 2 ** (10 + (descriptor >> 3)) * (1 + (descriptor & 7) / 8);
    checkLimit("maxUnpackedBytes", Math.max(window, size), limits);
    at += width;
    for (let isLast = false; !isLast; ) {
      const header = bytes.readUIntLE(at, 3);
      const isRun = ((header >> 1) & 3) === 1;
      const length = header >> 3;
      moved += window + LARGEST_BLOCK;
      if (length > LARGEST_BLOCK || moved > MOST_BYTES_MOVED) throw new Error("its blocks are too large or too many");
      isLast = (header & 1) === 1;
      at += 3 + (isRun ? 1 : length);
    }
    if (hasChecksum) at += 4;
  }
}

function decompress(bytes: Uint8Array, limits: Limits): Uint8Array {
  checkFrames(Buffer.from(bytes), limits);
  const chunks: Uint8Array[] = [];
  let total = 0;
  new Decompress((chunk) => {
    total += chunk.length;
    checkLimit("maxUnpackedBytes", total, limits);
    chunks.push(chunk);
  }).push(bytes, true);
  return Buffer.concat(chunks);
}
