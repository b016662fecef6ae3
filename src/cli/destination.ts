// Where `patch apply` writes: a file, standard output, or the folder of a runtime that has several files.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { contentOf, encodeLike, STANDARD_INPUT } from "../formats/files.js";
import { sideOf } from "../formats/runtimes.js";
import type { BareReview } from "../report/review.js";
import type { RuntimeFiles } from "../schema/document.js";
import { isUtf16 } from "../util/decode.js";
import { diskProblem, problem } from "../util/errors.js";
import { jsonText } from "../util/json/print.js";
import type { Limits } from "../util/limits.js";
import { showAll, showAsSpelt } from "../util/text.js";
import { member } from "../util/values.js";
import { isFolder, type loadWorkflow } from "./files.js";
import { OutFile } from "./out-file.js";
import { write } from "./output.js";

type Loaded = Awaited<ReturnType<typeof loadWorkflow>>;

interface Destination {
  save(original: Loaded, patched: BareReview, limits: Limits): Promise<void>;
}

/** Call this before reading the inputs, since it notes what the files hold, and they may be among them. */
export async function destinationOf({
  bundle,
  from,
  out,
}: {
  bundle: string;
  from?: string;
  out: string;
}): Promise<Destination> {
  const names = isFolder(bundle) ? sideOf(from).namesInFolder : undefined;
  if (names && out !== STANDARD_INPUT) return folderAt(out, names);
  const file = out === STANDARD_INPUT ? undefined : await OutFile.see(out);
  return {
    async save(original, patched, limits) {
      const result = patched.result as RuntimeFiles;
      const content = original.file
        ? await contentOf(original.file, patched, out, limits)
        : names
          ? Buffer.from(`${jsonText(result, "  ")}\n`)
          : onlyFileOf(original, result);
      await (file ? file.replace(content) : write(process.stdout, content, { readerMayLeave: false }));
    },
  };
}

/** A text has its own byte order mark, unless it came from UTF-16. */
function bytesOf({ contents, value }: Loaded, name: string, text: string): Uint8Array {
  const names = Object.keys((value as RuntimeFiles).files);
  const original = [...contents.values()][names.indexOf(name)];
  return original && isUtf16(original) ? encodeLike(original, text) : Buffer.from(text);
}

function onlyFileOf(original: Loaded, { files }: RuntimeFiles): Uint8Array {
  const [only, other] = Object.entries(files);
  if (only && !other) return bytesOf(original, ...only);
  throw problem(
    "malformed",
    `The result has the files ${showAll(Object.keys(files))}. Give --bundle and --out as folders.`,
  );
}

async function folderAt(folder: string, names: readonly string[]): Promise<Destination> {
  const outFiles = await Promise.all(names.map(async (name) => [name, await OutFile.see(join(folder, name))] as const));
  return {
    async save(original, { result }) {
      const { files } = result as RuntimeFiles;
      const stray = Object.keys(files).find((name) => !names.includes(name));
      if (stray !== undefined) throw problem("malformed", `${showAsSpelt(stray)} would not be in the folder itself.`);
      const earlier = (original.value as RuntimeFiles).files;
      for (const [name, file] of outFiles) {
        if (file.exists && member(files, name) === undefined && member(earlier, name) === undefined) {
          throw problem(
            "forbidden",
            `${showAsSpelt(join(folder, name))} was not judged, and would be run with the result. Name another folder.`,
          );
        }
      }
      try {
        mkdirSync(folder, { recursive: true });
      } catch (error) {
        throw diskProblem("write", folder, error);
      }
      // The files were judged together, so none is written unless all can be.
      for (const [, file] of outFiles) await file.checkWritable();
      for (const [name, file] of outFiles) {
        const text = member(files, name);
        await (text === undefined ? file.remove() : file.replace(bytesOf(original, name, text)));
      }
    },
  };
}
