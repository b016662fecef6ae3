import { packTar } from "modern-tar";

/** A zstd frame (RFC 8878) of raw blocks, with a window of 2 ** `windowLog` bytes. */
export function zstdFrame(bytes, windowLog = 17) {
  const blocks = [];
  for (let at = 0; at < bytes.length; at += 65_536) {
    const block = bytes.subarray(at, at + 65_536);
    const header = Buffer.alloc(3);
    header.writeUIntLE((block.length << 3) | Number(at + 65_536 >= bytes.length), 0, 3);
    blocks.push(header, block);
  }
  return Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, (windowLog - 10) << 3]), ...blocks]);
}

export async function harnpack(entries, windowLog?) {
  const tar = await packTar(
    entries.map(([name, body]) => ({ header: { name, size: Buffer.byteLength(body), mtime: new Date(0) }, body })),
  );
  return zstdFrame(tar, windowLog);
}
