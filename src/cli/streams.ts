import { fstatSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { diskProblem } from "../files/disk.js";

export type StandardStream = typeof process.stdout | typeof process.stderr;

export const hasReaderLeft = (error: unknown): boolean => (error as NodeJS.ErrnoException).code === "EPIPE";

/** Writes all of it, or throws. A reader such as `head` may leave a report early, since the verdict is the same. */
export async function write(
  stream: StandardStream,
  content: string | Uint8Array,
  { readerMayLeave = true } = {},
): Promise<void> {
  try {
    // Into a file, Node's own stream drops whatever one call to the system did not take.
    if (fstatSync(stream.fd).isFile()) writeFileSync(stream.fd, content);
    else await promisify<string | Uint8Array>(stream.write.bind(stream))(content);
  } catch (error) {
    if (readerMayLeave && (hasReaderLeft(error) || hasReaderLeft(stream.errored ?? {}))) return;
    throw diskProblem("write", stream === process.stdout ? "stdout" : "stderr", error);
  }
}
