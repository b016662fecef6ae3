// What it takes to read another runtime's files as a Harn bundle. Each runtime has one file beside this.

import { posix } from "node:path";
import type { Imported } from "../../schema/reports.js";
import { fault, malformed } from "../../util/errors.js";
import type { Section } from "./section.js";
import type { Translation } from "./translation.js";

export type Syntax = "json" | "toml" | "yaml";

/** All that patchgate knows of another runtime. */
export interface RuntimeDescriptor<Files = unknown> {
  name: string;
  syntax: Syntax;
  /** Its files, and how they are found. */
  side: Side<Files>;
  /** Reads those files into `out`, and finishes it. */
  importer(out: Translation, files: Files): Imported;
}

/** How the files of one side of a comparison are found. */
export interface Side<Files> {
  /** The files that a folder stands for, if a side is a folder. */
  namesInFolder?: readonly string[];
  /** Whether a pattern of the config takes in a file. */
  isTakenIn(path: string, matchesPattern: (path: string) => boolean): boolean;
  /** The side that a file belongs to. */
  around(path: string): { name: string; paths: string[] };
  /** Opens the files that make the side, among those that were sent. */
  open(runtime: string, sent: readonly string[], openFile: (name: string) => Section): Files;
}

/** A side is one file, of any name. */
export const ONE_FILE: Side<Section> = {
  isTakenIn: (path, matchesPattern) => matchesPattern(path),
  around: (path) => ({ name: path, paths: [path] }),
  open(runtime, sent, openFile) {
    const [name] = sent;
    if (name !== undefined && sent.length === 1) return openFile(name);
    throw malformed([fault(["files"], `${runtime} has one file, and ${sent.length} were given.`, "Send exactly one.")]);
  },
};

/** A side is a folder with files of these names, of which some may be missing. They are opened in this order. */
export function folderOf(names: readonly string[]): Side<(Section | undefined)[]> {
  return {
    namesInFolder: names,
    // A pattern may name the folder, or the files in it.
    isTakenIn: (path, matchesPattern) =>
      names.includes(posix.basename(path)) && (matchesPattern(path) || matchesPattern(posix.dirname(path))),
    around(path) {
      const folder = posix.dirname(path);
      return { name: folder, paths: names.map((name) => posix.join(folder, name)) };
    },
    open(runtime, sent, openFile) {
      const files = names.map((wanted) => {
        const [name, twin] = sent.filter((path) => path.split(/[\\/]/).at(-1) === wanted);
        if (twin) throw malformed([fault(["files", twin], `There are two files named ${wanted}.`, "Send one.")]);
        return name === undefined ? undefined : openFile(name);
      });
      if (files.some(Boolean)) return files;
      const message = `${names.length === 2 ? "Neither" : "None"} of ${runtime}'s files was given.`;
      throw malformed([fault(["files"], message, `Name them ${names.join(" and ")}.`)]);
    },
  };
}
