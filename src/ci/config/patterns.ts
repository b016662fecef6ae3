import { posix } from "node:path";
import { sideOf } from "../../importers/registry.js";
import type { Config, PatternEntry } from "../../schema/config.js";
import { lazy } from "../../support/collections.js";
import type { PatternProgress } from "../git/listing.js";
import { matcherOf, matchersOfStarts } from "./globs.js";

export const CONFIG_FILE = "patchgate.config.json";
export const RECEIPT_SUFFIX = ".receipt.json";
const DEFAULT_PATTERN = "**/*.bundle.json";

export interface BundlePattern extends PatternEntry, PatternProgress {
  matches: (path: string) => boolean;
  /** It is from the change's own config. What it takes in at the base was never checked, and vouches for nothing. */
  isProposed?: boolean;
}

export const isReceiptName = (path: string): boolean => path.endsWith(RECEIPT_SUFFIX);

export const ceilingPathOf = ({ ceiling }: Config): string | undefined =>
  ceiling === undefined ? undefined : posix.normalize(ceiling);

export const patternEntriesOf = ({ bundles = [DEFAULT_PATTERN] }: Config): PatternEntry[] =>
  bundles.map((entry) => (typeof entry === "string" ? { pattern: entry } : entry));

/** The patterns that take files in. None takes what another excludes, a receipt, or the config's own files. */
export function patternsOf(config: Config): BundlePattern[] {
  const entries = patternEntriesOf(config);
  const ownFiles = [CONFIG_FILE, ceilingPathOf(config)];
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

/** Whether the base's config takes a file in, as this runtime's or else as Harn's. */
export function isCheckedAtBase(patterns: readonly BundlePattern[], path: string, from?: string): boolean {
  const pattern = patternFor(patterns, path);
  return pattern !== undefined && !pattern.isProposed && pattern.from === from;
}

/** The first pattern that takes a file in says how it is read. */
export const patternFor = (patterns: readonly BundlePattern[], path: string): BundlePattern | undefined =>
  patterns.find(({ matches }) => matches(path));
