// Only `exact`, `*`, `prefix*` and `*suffix` mean the same in every Harn release. Any other pattern surely matches
// only itself, and may match whatever a glob would.

import { COST, spend } from "../util/limits.js";

const SPECIAL = /[*?[{]/;

export const isExact = (pattern: string): boolean => !SPECIAL.test(pattern);

function prefixOf(pattern: string): string | undefined {
  return pattern.endsWith("*") && isExact(pattern.slice(0, -1)) ? pattern.slice(0, -1) : undefined;
}

function suffixOf(pattern: string): string | undefined {
  return pattern.startsWith("*") && isExact(pattern.slice(1)) ? pattern.slice(1) : undefined;
}

/** It means the same in every release. */
export const isPlain = (pattern: string): boolean =>
  isExact(pattern) || (prefixOf(pattern) ?? suffixOf(pattern)) !== undefined;

/**
 * One name for each set of prefixes and suffixes among these that can match together. For `a*` and `*z` the names are
 * `*`, `*z`, `a*` and `a*z`: the star in one keeps any longer prefix or suffix from matching it.
 */
export function samplesOf(patterns: readonly string[]): string[] {
  const prefixes = new Set(["", ...patterns.flatMap((pattern) => prefixOf(pattern) ?? [])]);
  const suffixes = new Set(["", ...patterns.flatMap((pattern) => suffixOf(pattern) ?? [])]);
  spend(COST.match * prefixes.size * suffixes.size);
  return [...prefixes].flatMap((prefix) => [...suffixes].map((suffix) => `${prefix}*${suffix}`));
}

/** Whether `pattern` matches `name` in every Harn release. */
export function surelyMatches(pattern: string, name: string): boolean {
  spend(COST.match + (pattern.length >> 4));
  if (pattern === name) return true;
  const prefix = prefixOf(pattern);
  if (prefix !== undefined) return name.startsWith(prefix);
  const suffix = suffixOf(pattern);
  return suffix !== undefined && name.endsWith(suffix);
}

/** Whether `pattern` matches `name` in any Harn release. */
export function mayMatch(pattern: string, name: string): boolean {
  if (surelyMatches(pattern, name)) return true;
  return !isExact(pattern) && prefixOf(pattern) === undefined && globMayMatch(pattern, name);
}

/** Whether `limit` surely matches all that `wanted` may match. */
export function covers(limit: string, wanted: string): boolean {
  if (!surelyMatches(limit, wanted)) return coversSubtree(limit, wanted);
  return limit === wanted || prefixOf(limit) !== undefined || isExact(wanted) || suffixOf(wanted) !== undefined;
}

/** `src/**` covers `src/lib/**`, whichever way a release reads the two stars. */
function coversSubtree(limit: string, wanted: string): boolean {
  if (!limit.endsWith("/**") || !wanted.endsWith("/**")) return false;
  const folder = wanted.slice(0, -2);
  return folder.startsWith(limit.slice(0, -2)) && isExact(folder) && !folder.includes("..");
}

const headOf = (pattern: string) => pattern.slice(0, pattern.search(SPECIAL));
const tailOf = (pattern: string) =>
  pattern.slice(Math.max(...[..."*?[]{}/"].map((mark) => pattern.lastIndexOf(mark))) + 1);

/** Whether some name may match both. */
export function overlap(left: string, right: string): boolean {
  if (isExact(left)) return mayMatch(right, left);
  if (isExact(right)) return mayMatch(left, right);
  spend(4 * COST.match + ((left.length + right.length) >> 4));
  const leftHead = headOf(left);
  const rightHead = headOf(right);
  const leftTail = tailOf(left);
  const rightTail = tailOf(right);
  const headsAgree = leftHead.startsWith(rightHead) || rightHead.startsWith(leftHead);
  return headsAgree && (leftTail.endsWith(rightTail) || rightTail.endsWith(leftTail));
}

/** A name that the pattern matches, for a witness. */
export const exampleOf = (pattern: string): string => (pattern === "*" ? "anything" : pattern.replace(/\*+|\?/g, "x"));

const SHORT_LIST = 8;

/** A list of patterns that answers without reading all of them. */
export class Patterns {
  static readonly NONE = new Patterns([]);

  static of(all?: readonly string[]): Patterns {
    return all?.length ? new Patterns(all) : Patterns.NONE;
  }

  readonly all: readonly string[];
  #index?: { members: Set<string>; lengths: number[]; odd: string[] };

  constructor(all: readonly string[]) {
    this.all = all;
  }

  get isEmpty(): boolean {
    return this.all.length === 0;
  }

  covers(wanted: string): boolean {
    if (this.#index?.members.has(wanted)) {
      spend(COST.match);
      return true;
    }
    return this.#near(wanted).some((pattern) => covers(pattern, wanted));
  }

  covering(wanted: string): string[] {
    return this.#near(wanted).filter((pattern) => covers(pattern, wanted));
  }

  matches(name: string): boolean {
    return this.#near(name).some((pattern) => surelyMatches(pattern, name));
  }

  mayMatch(name: string): boolean {
    return this.#near(name).some((pattern) => mayMatch(pattern, name));
  }

  overlapping(other: string): string[] {
    return (isExact(other) ? this.#near(other) : this.all).filter((pattern) => overlap(pattern, other));
  }

  overlaps(other: string): boolean {
    return this.overlapping(other).length > 0;
  }

  /** The members that could match `text`: itself, its starts and ends with a star, and the odd ones. */
  #near(text: string): readonly string[] {
    if (this.all.length <= SHORT_LIST) return this.all;
    this.#index ??= indexOf(this.all);
    const { members, lengths, odd } = this.#index;
    if (lengths.length === 0 && odd.length === 0) return members.has(text) ? [text] : [];
    const guesses = new Set([text, ...odd]);
    for (const length of lengths) {
      spend(COST.match + (length >> 2));
      if (length <= text.length) guesses.add(`${text.slice(0, length)}*`).add(`*${text.slice(text.length - length)}`);
    }
    return [...guesses].filter((guess) => members.has(guess));
  }
}

/** The part of `pattern` that lies among `tools`, or more than that where patterns cannot say it. */
export function partAmong(pattern: string, tools: Patterns | undefined): string[] {
  if (!tools || tools.covers(pattern)) return [pattern];
  return tools.overlapping(pattern).map((tool) => (covers(pattern, tool) ? tool : pattern));
}

function indexOf(all: readonly string[]) {
  const members = new Set(all);
  const wild = [...members].filter((pattern) => !isExact(pattern));
  const lengths = [...new Set(wild.filter(isPlain).map((pattern) => pattern.length - 1))];
  return { members, lengths, odd: wild.filter((pattern) => !isPlain(pattern)) };
}

const MOST_ALTERNATIVES = 64;

/** `a{b,c}` as `ab` and `ac`. Past a few dozen alternatives a group becomes a star, which matches more, never less. */
function expandBraces(pattern: string): string[] {
  let expanded = [pattern];
  while (expanded.some((each) => /\{[^{}]*\}/.test(each))) {
    const isCrowded = expanded.length > MOST_ALTERNATIVES;
    expanded = expanded.flatMap((each) => {
      spend(each.length);
      const group = /\{([^{}]*)\}/.exec(each);
      if (!group) return [each];
      const choices = (group[1] ?? "").split(",");
      const head = each.slice(0, group.index);
      const tail = each.slice(group.index + group[0].length);
      return (isCrowded || choices.length > MOST_ALTERNATIVES ? ["*"] : choices).map((choice) => head + choice + tail);
    });
  }
  return expanded;
}

/** Matches `*` and `?` without a regular expression, which a hostile pattern could make run for ever. */
function wildcardMatches(pattern: string[], name: string[]): boolean {
  let inPattern = 0;
  let inName = 0;
  let lastStar = -1;
  let resumeAt = 0;
  while (inName < name.length) {
    spend(1);
    const token = pattern[inPattern];
    if (token === "*") [lastStar, resumeAt] = [inPattern++, inName];
    else if (token === "?" || token === name[inName]) [inPattern, inName] = [inPattern + 1, inName + 1];
    else if (lastStar >= 0) [inPattern, inName] = [lastStar + 1, ++resumeAt];
    else return false;
  }
  return pattern.slice(inPattern).every((token) => token === "*");
}

/** Whether the most generous reading of a glob matches: stars cross slashes, and a class is any character. */
function globMayMatch(pattern: string, name: string): boolean {
  spend(pattern.length + name.length);
  const simplified = pattern.replace(/\[[^[\]]+\]/g, "?").replaceAll("**/", "*");
  return expandBraces(simplified).some((each) => wildcardMatches([...each], [...name]));
}
