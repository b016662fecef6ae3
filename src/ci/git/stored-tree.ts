import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { lazy } from "../../util/collections.js";
import { problem } from "../../util/errors.js";
import { showAsSpelt } from "../../util/text.js";
import { Batched, checkedOutBlob, Git, type Repository, readBlobs } from "./git.js";
import { LINK_MODE, Listing, SUBMODULE_MODE } from "./listing.js";
import { type Conversions, Tree } from "./tree.js";

/** The files of a commit, or of the index. */
export class StoredTree extends Tree {
  /** What a commit made now would hold. */
  static ofIndex(repository: Repository): StoredTree {
    const [id] = repository.git.ask(["write-tree"]) ?? [];
    if (id !== undefined) return new StoredTree(repository, id);
    throw problem("not_found", "Git cannot make a commit of what is staged. Resolve any conflict, and `git add` it.");
  }

  readonly listing: Listing;
  readonly submodules: string[] = [];
  readonly revisions: readonly string[];
  readonly #repository: Repository;
  readonly #id: string;
  readonly #blobIds = new Map<string, string>();
  readonly #blobs = new Batched((ids) => readBlobs(this.#repository.git, ids));
  readonly #conversions = new Batched((paths) => this.#underOwnAttributes((git) => conversionsOf(git, paths)));
  readonly #sharesAttributes = lazy(() => sharesAttributes(this.#repository, this.#id));

  constructor(repository: Repository, id: string) {
    super();
    this.#repository = repository;
    this.#id = id;
    this.revisions = [id];
    const linkIds = new Map<string, string>();
    for (const entry of repository.git.fields(["ls-tree", "-r", "-z", id])) {
      const [, mode, blobId = "", path = ""] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(entry) ?? [];
      if (mode === SUBMODULE_MODE) this.submodules.push(path);
      else (mode === LINK_MODE ? linkIds : this.#blobIds).set(path, blobId);
    }
    this.#blobs.load(linkIds.values());
    const targets = new Map([...linkIds].map(([path, blobId]) => [path, String(this.#blobs.get(blobId) ?? "")]));
    this.listing = new Listing([...this.#blobIds.keys(), ...targets.keys()], targets);
  }

  /** The id of the content that a path leads to. */
  idOf(path: string): string | undefined {
    return this.#blobIds.get(this.listing.realPathOf(path) ?? "");
  }

  /** Those of the paths at which another tree has the same content as this one. */
  unchangedIn(other: Tree, paths: readonly string[]): Set<string> {
    const ids = new Map<string, string>();
    for (const path of paths) {
      const id = this.idOf(path);
      if (id !== undefined) ids.set(path, id);
    }
    return other.storedAs(ids);
  }

  storedAs(ids: ReadonlyMap<string, string>): Set<string> {
    return new Set([...ids.keys()].filter((path) => this.idOf(path) === ids.get(path)));
  }

  conversionsOf(real: string): Conversions {
    return this.#conversions.get(real) ?? {};
  }

  protected hasFile(real: string): boolean {
    return this.#blobIds.has(real);
  }

  /** Line ends and encodings change no meaning, so only a filter is worth a call of its own. */
  protected readFile(real: string): Uint8Array {
    const id = this.#blobIds.get(real) ?? "";
    if (this.conversionsOf(real).filter) return this.#underOwnAttributes((git) => checkedOutBlob(git, id, real));
    const bytes = this.#blobs.get(id);
    if (bytes) return bytes;
    throw problem("not_found", `This clone lacks the stored content of ${showAsSpelt(real)}. Clone without --filter.`);
  }

  protected prepareFiles(reals: string[]): void {
    this.#conversions.load(reals);
    this.#blobs.load(reals.flatMap((real) => this.#blobIds.get(real) ?? []));
  }

  /** A change may edit the attributes, and must not choose how the base is read. */
  #underOwnAttributes<Answer>(ask: (git: Git) => Answer): Answer {
    if (this.#sharesAttributes()) return ask(this.#repository.git);
    const attributeFiles = [...this.#blobIds.keys()].filter((path) => posix.basename(path) === ATTRIBUTES_FILE);
    return underAttributes(this.#repository, { id: this.#id, attributeFiles }, ask);
  }
}

const ATTRIBUTES_FILE = ".gitattributes";

const NAMES = ["filter", "ident", "working-tree-encoding"];
const FIELDS_IN_AN_ANSWER = 3;

export function conversionsOf(git: Git, paths: readonly string[]): Conversions[] {
  const values = git
    .fields(["check-attr", "-z", "--stdin", ...NAMES], paths.map((path) => `${path}\0`).join(""))
    .filter((_, index) => (index + 1) % FIELDS_IN_AN_ANSWER === 0)
    .map((value) => (["unspecified", "unset", ""].includes(value) ? undefined : value));
  return paths.map((_, index) => {
    const [filter, ident, encoding] = values.slice(index * NAMES.length, (index + 1) * NAMES.length);
    return { filter, ident, encoding };
  });
}

function sharesAttributes({ git }: Repository, treeId: string): boolean {
  return git.ask(["diff-index", "--quiet", treeId, "--", `:(glob)**/${ATTRIBUTES_FILE}`]) !== undefined;
}

/** Git reads attributes from the working tree alone, so those of another tree get a working tree of their own. */
function underAttributes<Answer>(
  { gitFolder }: Repository,
  tree: { id: string; attributeFiles: string[] },
  ask: (git: Git) => Answer,
): Answer {
  const scratch = mkdtempSync(join(tmpdir(), "patchgate-"));
  try {
    const folder = join(scratch, "tree");
    mkdirSync(folder);
    const git = new Git(folder, { GIT_DIR: gitFolder, GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(scratch, "index") });
    git.bytes(["read-tree", tree.id]);
    git.bytes(["checkout-index", "-z", "--stdin"], tree.attributeFiles.map((path) => `${path}\0`).join(""));
    return ask(git);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
