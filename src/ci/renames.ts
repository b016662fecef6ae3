import { parseDocument } from "../files/document.js";
import { PatchgateError } from "../support/problem.js";
import { type Checkout, type Subject, subjectAt } from "./checkout.js";
import { hasId } from "./git.js";

const MAY_BE_CONFIG = /\.(json|ya?ml|toml|harnpack)$/i;

/** A bundle that moved is compared with its old self, even outside the patterns, or moving it would be a way out. */
export async function followRenames(checkout: Checkout, subjects: Map<string, Subject>, arrivals: string[]) {
  const gone = [...subjects.values()].filter(({ now }) => now.length === 0);
  if (gone.length === 0 || arrivals.length === 0) return;
  const renames = checkout.repository.renamesSince(checkout.base);
  const finder = new SuccessorFinder(checkout, arrivals);
  // What the files themselves say counts for more than git's guess from similar lines.
  const guesses = [(path: string) => finder.successorOf(path), async (path: string) => renames.get(path)];
  for (const guess of guesses) {
    for (const subject of gone.filter(({ name }) => subjects.has(name))) {
      const path = await guess(subject.old[0] ?? "");
      const moved = path === undefined ? undefined : subjectAt(checkout, path, subject.from);
      const rival = moved && subjects.get(moved.name);
      if (!moved || moved.now.length === 0 || (rival && (rival.old.length > 0 || rival.from !== subject.from)))
        continue;
      subjects.delete(subject.name);
      subjects.set(moved.name, { ...moved, old: subject.old, oldName: subject.name });
    }
  }
}

/** Finds the new file with the same content or the same bundle id. Git misses one that is untracked or much edited. */
class SuccessorFinder {
  readonly #checkout: Checkout;
  readonly #arrivals: string[];
  readonly #ids = new Map<string, string | undefined>();

  constructor(checkout: Checkout, arrivals: string[]) {
    this.#checkout = checkout;
    this.#arrivals = arrivals;
  }

  async successorOf(oldPath: string): Promise<string | undefined> {
    const { repository, base, baseFiles, config, limits } = this.#checkout;
    const isListed = (path: string) => config.patterns.some(({ matches }) => matches(path));
    const candidates = this.#arrivals
      .filter((path) => MAY_BE_CONFIG.test(path) || isListed(path))
      .sort((left, right) => Number(isListed(right)) - Number(isListed(left)));
    const oldId = await this.#idOf(oldPath, () => repository.readAt(base, [oldPath]).get(oldPath));
    for (const path of candidates) {
      const read = () => repository.read(path, limits);
      const isSame =
        oldId === undefined
          ? await unlessUnreadable(async () => hasId(read(), baseFiles.get(oldPath)))
          : oldId === (await this.#idOf(path, read));
      if (isSame) return path;
    }
    return undefined;
  }

  async #idOf(path: string, read: () => Uint8Array | undefined): Promise<string | undefined> {
    if (!this.#ids.has(path)) {
      const parse = async () =>
        (await parseDocument("Bundle", path, read() ?? new Uint8Array(), this.#checkout.limits)).value;
      const bundle = await unlessUnreadable(parse);
      this.#ids.set(path, bundle?.workflow && bundle.id);
    }
    return this.#ids.get(path);
  }
}

async function unlessUnreadable<T>(read: () => Promise<T>): Promise<T | undefined> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof PatchgateError) return undefined;
    throw error;
  }
}
