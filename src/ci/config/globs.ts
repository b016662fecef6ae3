import { posix } from "node:path";
import picomatch from "picomatch";

// Links can give one folder endless names. To know which to try, a walk asks how far a glob has got at each: under
// `flows/prod/*.json`, the folder `flows` matches the start `flows`, and `flows/prod` the next.

type PathTest = (path: string) => boolean;

/** Without the flag, `**` would stop at a line break in a folder's name. */
const GLOB_OPTIONS = { dot: true, flags: "s" };

const globOf = (pattern: string) => posix.normalize(pattern).replace(/^\/|\/$/g, "") || ".";
export const matcherOf = (pattern: string): PathTest => picomatch(globOf(pattern), GLOB_OPTIONS);

/** The patterns without a list in braces that together match what this one does. */
function withoutBraces(glob: string): string[] {
  const [list, items = ""] = /\{([^{}]*,[^{}]*)\}/.exec(glob) ?? [];
  if (list === undefined) return [glob];
  return [...new Set(items.split(",").flatMap((item) => withoutBraces(glob.replace(list, () => item))))];
}

/** Before its last name it has only names and wildcards, so how far it has got shows in which of its starts match. */
function goesNameByName(glob: string): boolean {
  const folders = glob.slice(0, glob.lastIndexOf("/") + 1);
  const lastName = glob.slice(folders.length);
  const hasStrayBar = lastName.replace(/\([^()]*\)/g, "").includes("|");
  return !/[(){}|\\"]|\[[^\]]*\//.test(folders) && !hasStrayBar && !/\(.*\*\*/.test(lastName);
}

const hasGlobstarInBraces = (glob: string) =>
  [...glob.matchAll(/\*\*/g)].some(
    ({ index }) => glob.slice(0, index).split("{").length > glob.slice(0, index).split("}").length,
  );

/** One for each start of the patterns that ends with a whole name. Undefined if those would not tell all. */
export function matchersOfStarts(patterns: string[]): PathTest[] | undefined {
  const globs = patterns.map(globOf).flatMap(withoutBraces);
  // Inside braces, `**` means something else than it would without them.
  if (!globs.every(goesNameByName) || patterns.some(hasGlobstarInBraces)) return undefined;
  const starts = globs.flatMap((glob) => glob.split("/").map((_, index, names) => names.slice(0, index + 1).join("/")));
  return [...new Set(starts)].filter(Boolean).map((start) => picomatch(start, GLOB_OPTIONS));
}
