import { posix } from "node:path";
import { lazy, remember } from "../../util/collections.js";
import { problem } from "../../util/errors.js";
import { showAsSpelt } from "../../util/text.js";

export const LINK_MODE = "120000";
export const SUBMODULE_MODE = "160000";

/** As on Linux. */
const MOST_LINKS_IN_A_PATH = 40;

/** A byte in the name is not UTF-8, so the name as it was decoded opens no file. */
export const isGarbled = (path: string): boolean => path.includes("\uFFFD");

export interface PatternProgress {
  /**
   * How far the pattern has got at a folder. Below two folders with the same progress, it matches the same names.
   * Undefined where that cannot be told.
   */
  progressAt: (folder: string) => boolean[] | undefined;
}

function cannotFollow(path: string) {
  const cause = `Links lead to one folder by several ways, such as ${showAsSpelt(path)}, and a pattern in "bundles" could match a file by any of them`;
  const remedy = "Write it as several patterns, with no ( ) or | in a folder, and no ** in braces.";
  return problem("malformed", `${cause}. ${remedy}`);
}

/** The names in one version of the repository, and where its symbolic links lead. */
export class Listing {
  /** Links are among them. */
  readonly files: ReadonlySet<string>;
  readonly #targets: ReadonlyMap<string, string>;

  constructor(files: Iterable<string>, targets: ReadonlyMap<string, string>) {
    this.files = new Set(files);
    this.#targets = targets;
  }

  /** The path behind every link on the way. Undefined if it leaves the repository, or goes round in a circle. */
  realPathOf(path: string): string | undefined {
    if (posix.isAbsolute(path)) return undefined;
    const ahead = path.split("/");
    const walked: string[] = [];
    let links = 0;
    for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
      if (name === "" || name === ".") continue;
      if (name === "..") {
        if (walked.pop() === undefined) return undefined;
        continue;
      }
      const target = this.#targets.get([...walked, name].join("/"));
      if (target === undefined) walked.push(name);
      else if (posix.isAbsolute(target) || ++links > MOST_LINKS_IN_A_PATH) return undefined;
      else ahead.unshift(...target.split("/"));
    }
    return walked.join("/");
  }

  /** The path behind the links to folders on the way. The last name may still be a link. */
  placeOf(path: string): string | undefined {
    const folder = this.realPathOf(posix.dirname(path));
    return folder === undefined ? undefined : posix.join(folder, posix.basename(path));
  }

  /** Whether the path is a link, and not one to a folder. It may lead nowhere. */
  isLinkToFile(path: string): boolean {
    return this.#targets.has(this.placeOf(path) ?? "") && !this.#namesIn(this.realPathOf(path));
  }

  /** Each file's own path, and enough of those through links to folders that no pattern misses a file. */
  paths(patterns: readonly PatternProgress[]): string[] {
    return [...this.files].flatMap((path) => (this.#targets.has(path) ? this.#behind(path, patterns) : path));
  }

  /** A link may lead to a folder above itself, so a folder is entered again only if a pattern could match more. */
  #behind(link: string, patterns: readonly PatternProgress[]): string[] {
    const entered = new Set<string>();
    const queue = [link];
    const found: string[] = [];
    for (const path of queue) {
      const real = this.realPathOf(path);
      const names = this.#namesIn(real);
      if (!names) {
        found.push(path);
        continue;
      }
      const progress = patterns.map(({ progressAt }) => progressAt(path));
      const visit = JSON.stringify([real, progress]);
      if (entered.has(visit) && progress.includes(undefined)) throw cannotFollow(path);
      if (entered.has(visit)) continue;
      entered.add(visit);
      for (const name of names) queue.push(`${path}/${name}`);
    }
    return found;
  }

  #namesIn(folder: string | undefined): ReadonlySet<string> | undefined {
    return folder === undefined ? undefined : this.#folders().get(folder);
  }

  readonly #folders = lazy(() => {
    const folders = new Map<string, Set<string>>();
    for (const path of this.files) {
      const names = path.split("/");
      for (const [depth, name] of names.entries()) {
        remember(folders, names.slice(0, depth).join("/"), () => new Set()).add(name);
      }
    }
    return folders;
  });
}
