import { problem } from "../../util/errors.js";
import { showAsSpelt } from "../../util/text.js";
import type { Listing } from "./listing.js";

const LFS_POINTER_START = Buffer.from("version https://git-lfs.github.com/spec/");

export const leadsOutside = (path: string) =>
  problem("forbidden", `${showAsSpelt(path)} leads outside the repository, or round a circle of links.`);

/** One version of the files: a commit's, the index's or the working tree's. Links are followed within it. */
export abstract class Tree {
  abstract readonly listing: Listing;
  abstract readonly submodules: readonly string[];
  /** What names it to `git diff`, after the commit that it is compared with. */
  abstract readonly revisions: readonly string[];

  /** A path that leads nowhere is there all the same, and fails when it is read. Otherwise it would pass as deleted. */
  has(path: string): boolean {
    const real = this.listing.realPathOf(path);
    return real === undefined || this.hasFile(real) || this.listing.isLinkToFile(path);
  }

  /** The content as a checkout has it. */
  read(path: string): Uint8Array {
    const real = this.listing.realPathOf(path);
    if (real === undefined) throw leadsOutside(path);
    if (!this.hasFile(real)) throw problem("not_found", `Cannot read ${showAsSpelt(path)}: there is no such file.`);
    const bytes = this.readFile(real);
    if (!LFS_POINTER_START.equals(bytes.subarray(0, LFS_POINTER_START.length))) return bytes;
    const remedy = "Run `git lfs install` and `git lfs pull`.";
    throw problem("not_found", `${showAsSpelt(path)} is a Git LFS pointer whose content was not fetched. ${remedy}`);
  }

  /** The same, with the line ends and the encoding that git stores, whatever this machine has on its disk. */
  readAsStored(path: string): Uint8Array {
    return this.read(path);
  }

  /** Makes these quick to read, by asking git about all of them at once. */
  prepare(paths: readonly string[]): void {
    this.prepareFiles(
      paths.flatMap((path) => this.listing.realPathOf(path) ?? []).filter((real) => this.hasFile(real)),
    );
  }

  /** The paths whose content git would store under the id that is given for each. */
  abstract storedAs(ids: ReadonlyMap<string, string>): Set<string>;

  // These take a path with no link in it.
  abstract conversionsOf(real: string): Conversions;
  protected abstract hasFile(real: string): boolean;
  protected abstract readFile(real: string): Uint8Array;
  protected abstract prepareFiles(reals: string[]): void;
}

/** What git does to a file between its store and a checkout, apart from line ends. */
export interface Conversions {
  filter?: string;
  ident?: string;
  encoding?: string;
}
