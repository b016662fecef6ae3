// Which files the config's `bundles` take in.

import { posix } from "node:path";
import picomatch from "picomatch";
import { sideOf } from "../formats/runtimes.js";
import { ceilingsNamedIn } from "../formats/settings.js";
import type { Config, PatternEntry } from "../schema/config.js";
import { lazy } from "../util/collections.js";
import type { PatternProgress } from "./git/listing.js";

type PathTest = (path: string) => boolean;

/** Without the flag, `**` would stop at a line break in a folder's name. */
const GLOB_OPTIONS = { dot: true, flags: "s" };

const globOf = (pattern: string) => posix.normalize(pattern).replace(/^\/|\/$/g, "") || ".";
const matcherOf = (pattern: string): PathTest => picomatch(globOf(pattern), GLOB_OPTIONS);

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
function matchersOfStarts(patterns: string[]): PathTest[] | undefined {
  const globs = patterns.map(globOf).flatMap(withoutBraces);
  // Inside braces, `**` means something else than it would without them.
  if (!globs.every(goesNameByName) || patterns.some(hasGlobstarInBraces)) return undefined;
  const starts = globs.flatMap((glob) => glob.split("/").map((_, index, names) => names.slice(0, index + 1).join("/")));
  return [...new Set(starts)].filter(Boolean).map((start) => picomatch(start, GLOB_OPTIONS));
}

export const CONFIG_FILE = "patchgate.config.json";
export const RECEIPT_SUFFIX = ".receipt.json";
const DEFAULT_PATTERN = "**/*.bundle.json";

export interface BundlePattern extends PatternEntry, PatternProgress {
  matches: (path: string) => boolean;
  /** It is from the change's own config. What it takes in at the base was never checked, and vouches for nothing. */
  isProposed?: boolean;
}

export const isReceiptName = (path: string): boolean => path.endsWith(RECEIPT_SUFFIX);

export const ceilingPathsOf = (config: Config): string[] => ceilingsNamedIn(config).map(posix.normalize);

export const patternEntriesOf = ({ bundles = [DEFAULT_PATTERN] }: Config): PatternEntry[] =>
  bundles.map((entry) => (typeof entry === "string" ? { pattern: entry } : entry));

/** The patterns that take files in. None takes what another excludes, a receipt, or the config's own files. */
export function patternsOf(config: Config): BundlePattern[] {
  const entries = patternEntriesOf(config);
  const ownFiles = [CONFIG_FILE, ...ceilingPathsOf(config)];
  const excluded = entries.flatMap(({ pattern }) => (pattern.startsWith("!") ? pattern.slice(1) : []));
  const exclusions = excluded.map(matcherOf);
  const isLeftOut = (path: string) =>
    ownFiles.includes(path) || isReceiptName(path) || exclusions.some((excludes) => excludes(path));
  return entries
    .filter(({ pattern }) => !pattern.startsWith("!"))
    .map((entry) => {
      const isMatch = matcherOf(entry.pattern);
      const starts = lazy(() => matchersOfStarts([entry.pattern, ...excluded]));
      return {
        ...entry,
        matches: (path) => sideOf(entry.from).isTakenIn(path, isMatch) && !isLeftOut(path),
        progressAt: (folder) => starts()?.map((isStart) => isStart(folder)),
      };
    });
}

export type BundlePatterns = readonly BundlePattern[];

/** Whether the base's config takes a file in, as this runtime's or else as Harn's. */
export function isCheckedAtBase(patterns: BundlePatterns, path: string, from?: string): boolean {
  const pattern = patternFor(patterns, path);
  return pattern !== undefined && !pattern.isProposed && pattern.from === from;
}

/** The first pattern that takes a file in says how it is read. */
export const patternFor = (patterns: BundlePatterns, path: string): BundlePattern | undefined =>
  patterns.find(({ matches }) => matches(path));
