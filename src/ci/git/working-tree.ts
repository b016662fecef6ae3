import { lstatSync, readFileSync, readlinkSync, realpathSync, type Stats, statSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { exactText } from "../../util/decode.js";
import { diskProblem, PatchgateError, problem, unlessProblem } from "../../util/errors.js";
import { checkLimit, type Limits } from "../../util/limits.js";
import { show, showAsSpelt } from "../../util/text.js";
import { Batched, checkedOutBlob, hasId, idsOnceStored, type Repository, readBlobs } from "./git.js";
import { isGarbled, LINK_MODE, Listing, SUBMODULE_MODE } from "./listing.js";
import { conversionsOf } from "./stored-tree.js";
import { type Conversions, leadsOutside, Tree } from "./tree.js";

const SKIPPED_TAG = "S";
const ABSENT: unknown[] = ["ENOENT", "ENOTDIR", "ELOOP"];
/** The encodings that patchgate reads. */
const KNOWN_ENCODINGS = /^utf-?(8|16|16le-bom)$/i;

/** The files on disk that git tracks, or would. One that a sparse checkout leaves out is read from the index. */
export class WorkingTree extends Tree {
  readonly listing: Listing;
  readonly submodules: string[] = [];
  readonly revisions = [];
  readonly #repository: Repository;
  readonly #limits: Limits;
  readonly #indexIds = new Map<string, string>();
  readonly #skipped = new Set<string>();
  readonly #conversions = new Batched((paths) => conversionsOf(this.#repository.git, paths));

  constructor(repository: Repository, limits: Limits) {
    super();
    this.#repository = repository;
    this.#limits = limits;
    const untracked = repository.git.fields(["ls-files", "-z", "--others", "--exclude-standard"]);
    const mayBeLinks = [...untracked];
    for (const entry of repository.git.fields(["ls-files", "-z", "-t", "--stage"])) {
      const [, tag, mode, id = "", path = ""] = /^(.) (\d+) (\w+) \d\t(.*)$/s.exec(entry) ?? [];
      if (mode === SUBMODULE_MODE) this.submodules.push(path);
      else this.#indexIds.set(path, id);
      if (mode === LINK_MODE) mayBeLinks.push(path);
      if (tag === SKIPPED_TAG) this.#skipped.add(path);
    }
    const targets = new Map<string, string>();
    for (const path of mayBeLinks) {
      const target = this.#targetOf(path);
      if (target !== undefined) targets.set(path, target);
    }
    this.listing = new Listing([...this.#indexIds.keys(), ...untracked], targets);
  }

  storedAs(ids: ReadonlyMap<string, string>): Set<string> {
    const same = new Set<string>();
    const others = new Map<string, string>();
    for (const [path, id] of ids) {
      const real = this.listing.realPathOf(path);
      if (real === undefined) continue;
      const bytes = unlessProblem(() => this.#readFromDisk(real));
      if (this.#isLeftOut(real) ? this.#indexIds.get(real) === id : bytes && hasId(bytes, id)) same.add(path);
      else if (bytes) others.set(path, real);
    }
    this.#conversions.load(others.values());
    const converted = [...others].filter(([, real]) => this.#disguiseOf(real) === undefined);
    const realPaths = converted.map(([, real]) => real);
    const storedIds = idsOnceStored(this.#repository.git, realPaths);
    for (const [index, [path]] of converted.entries()) if (storedIds[index] === ids.get(path)) same.add(path);
    return same;
  }

  /** Git gives only the id of what it would store, so that picks among the forms that its conversions can give. */
  override readAsStored(path: string): Uint8Array {
    const bytes = this.read(path);
    const real = this.listing.realPathOf(path) ?? "";
    if (hasId(bytes, this.#indexIds.get(real))) return bytes;
    const id = this.#isLeftOut(real) ? this.#indexIds.get(real) : idsOnceStored(this.#repository.git, [real])[0];
    const text = exactText(bytes);
    const forms = [text, text.replaceAll("\r\n", "\n")].map((form) => Buffer.from(form));
    return forms.find((form) => hasId(form, id)) ?? bytes;
  }

  conversionsOf(real: string): Conversions {
    return this.#conversions.get(real) ?? {};
  }

  protected hasFile(real: string): boolean {
    return this.#statsOf(real)?.isDirectory() === false || this.#isLeftOut(real);
  }

  protected readFile(real: string): Uint8Array {
    const disguise = this.#disguiseOf(real);
    if (disguise !== undefined) {
      const why = `has the attribute ${disguise}, by which a checkout can say something other than what git stores`;
      throw problem("forbidden", `${showAsSpelt(real)} ${why}. Take that attribute off it.`);
    }
    if (!this.#isLeftOut(real)) return this.#readFromDisk(real);
    return checkedOutBlob(this.#repository.git, this.#indexIds.get(real) ?? "", real);
  }

  protected prepareFiles(reals: string[]): void {
    this.#conversions.load(reals);
  }

  /** Under such an attribute a wide bundle could be stored as a narrow one, and show when the attribute goes. */
  #disguiseOf(real: string): string | undefined {
    const { ident, encoding } = this.conversionsOf(real);
    if (encoding !== undefined && !KNOWN_ENCODINGS.test(encoding)) return `working-tree-encoding=${show(encoding)}`;
    // A checkout replaces all that is stored from there to the next dollar sign.
    return ident !== undefined && this.#inIndex(real)?.includes("$Id:") ? "ident" : undefined;
  }

  /** Where the disk has no links, git writes a plain file that holds the target. */
  #targetOf(path: string): string | undefined {
    const file = join(this.#repository.root, path);
    const stats = this.#statsOf(path);
    if (stats?.isSymbolicLink()) return readlinkSync(file);
    const id = this.#indexIds.get(path);
    const holdsTarget = id !== undefined && stats?.isFile() && hasId(readFileSync(file), id);
    return holdsTarget || this.#isLeftOut(path) || isGarbled(path) ? this.#inIndex(path)?.toString() : undefined;
  }

  #inIndex(path: string): Buffer | undefined {
    const id = this.#indexIds.get(path);
    return id === undefined ? undefined : readBlobs(this.#repository.git, [id])[0];
  }

  #isLeftOut(path: string): boolean {
    return this.#skipped.has(path) && !this.#statsOf(path);
  }

  #statsOf(path: string): Stats | undefined {
    try {
      return lstatSync(join(this.#repository.root, path));
    } catch (error) {
      // A file in a folder that cannot be entered is not known to be deleted.
      if (ABSENT.includes((error as NodeJS.ErrnoException).code)) return undefined;
      throw diskProblem("read", path, error);
    }
  }

  /** A change could link to a secret of the machine, and have an error quote it. */
  #readFromDisk(path: string): Uint8Array {
    const { root } = this.#repository;
    try {
      const file = realpathSync.native(join(root, path));
      if (!file.startsWith(root + sep) || relative(root, file).split(sep).includes(".git")) throw leadsOutside(path);
      checkLimit("maxBytes", statSync(file).size, this.#limits);
      return readFileSync(file);
    } catch (error) {
      throw error instanceof PatchgateError ? error : diskProblem("read", path, error);
    }
  }
}
