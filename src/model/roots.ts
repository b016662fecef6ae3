import { spend } from "../support/budget.js";
import { COST } from "../support/costs.js";

const DRIVE = /^[A-Za-z]:[\\/]/;
/** Starts that a host may expand to anywhere, so they lie inside no other root. */
const EXPANDED = /^[~$%]/;

/** A root that asks for nothing. An empty list cannot say "no folder", because it means unlimited. */
export const NO_FOLDER = "/dev/null";

export const isRelative = (path: string): boolean => !path.startsWith("/") && !DRIVE.test(path) && !EXPANDED.test(path);

/** Resolves `.`, `..` and extra slashes as text. */
export function normalize(path: string): string {
  spend(COST.match + path.length);
  const [first = "", ...rest] = (DRIVE.test(path) ? path.replaceAll("\\", "/") : path).split("/");
  const anchor = isRelative(path) ? undefined : first;
  const segments: string[] = [];
  for (const segment of anchor === undefined ? [first, ...rest] : rest) {
    if (segment === "" || segment === ".") continue;
    if (segment !== "..") segments.push(segment);
    else if (segments.length > 0 && segments.at(-1) !== "..") segments.pop();
    else if (anchor !== "") segments.push(segment);
  }
  // The leading ./ keeps ./~ from turning into ~.
  if (anchor === undefined) return segments[0] === ".." ? segments.join("/") : [".", ...segments].join("/");
  return [anchor, ...segments].join("/") || "/";
}

const asFolder = (resolved: string) => (resolved.endsWith("/") ? resolved : `${resolved}/`);

/** `path` as seen from `root`, or undefined if it lies outside. Both are normalized. */
function inside(root: string, path: string): string | undefined {
  if (!asFolder(path).startsWith(asFolder(root))) return undefined;
  const rest = path.slice(asFolder(root).length);
  // On Windows, a backslash would separate the two dots.
  return /(^|[\\/])\.\.($|[\\/])/.test(rest) ? undefined : rest;
}

/** Folders. They cover what lies inside them, by whole path segments. */
export class Roots {
  static readonly NONE = new Roots([]);
  /** What having no workspace root covers. */
  static readonly HERE = new Roots(["."]);

  readonly all: readonly string[];
  #index?: { folders: Set<string>; lengths: number[] };

  constructor(all: readonly string[]) {
    this.all = all;
  }

  covers(path: string): boolean {
    return this.relativePaths(path).length > 0;
  }

  /** `path` as seen from each root that contains it. */
  relativePaths(path: string): string[] {
    if (!this.#index) {
      const folders = new Set(this.all.map((root) => asFolder(normalize(root))));
      this.#index = { folders, lengths: [...new Set([...folders].map((folder) => folder.length))] };
    }
    const { folders, lengths } = this.#index;
    const resolved = normalize(path);
    return lengths.flatMap((length) => {
      spend(COST.match + (length >> 2));
      const folder = asFolder(resolved).slice(0, length);
      return folder.length === length && folders.has(folder) ? (inside(folder, resolved) ?? []) : [];
    });
  }
}
