// "Did you mean …?"

import { distance } from "fastest-levenshtein";
import { LONGEST_NAME, show } from "./text.js";

const squash = (name: string) => name.toLowerCase().replace(/[-_ ]/g, "");

/** The valid name that `name` most likely misspells. */
export function nearestName(name: string, valid: Iterable<string>): string | undefined {
  if (name.length > LONGEST_NAME) return undefined;
  const wanted = squash(name);
  let best: string | undefined;
  let fewestEdits = Math.max(2, Math.floor(wanted.length / 3)) + 1;
  for (const candidate of valid) {
    if (Math.abs(candidate.length - name.length) > 8) continue;
    const edits = distance(wanted, squash(candidate));
    if (edits < fewestEdits && edits < Math.max(wanted.length, candidate.length)) {
      best = candidate;
      fewestEdits = edits;
    }
  }
  return best;
}

const lettersOf = (name: string) => [...name].sort().join("");

/**
 * For where other names are valid too: a known name one letter away, or with two letters swapped, as in `egdes`; or two
 * letters away if it has over five.
 */
export function nearMissOf(given: string, known: readonly string[]): string | undefined {
  const name = given.toLowerCase();
  const within = (edits: number) => (candidate: string) =>
    Math.abs(candidate.length - name.length) <= edits && distance(name, candidate) <= edits;
  return (
    known.find(within(1)) ??
    known.filter(within(2)).find((each) => each.length > 5 || lettersOf(each) === lettersOf(name))
  );
}

export function didYouMean(name: unknown, valid: Iterable<string>): string | undefined {
  const meant = typeof name === "string" ? nearestName(name, valid) : undefined;
  return meant === undefined ? undefined : `Did you mean \`${show(meant)}\`?`;
}

/** A hint for a name that is not one of a fixed few. */
export const chooseFrom = (name: unknown, valid: readonly string[]): string =>
  didYouMean(name, valid) ?? `Use one of: ${valid.join(", ")}.`;

const MOST_SUGGESTIONS = 20;

/** Suggests ids for the first few misses only: each search reads every id. */
export function suggester(ids: () => Iterable<string>): (id: string) => string | undefined {
  let left = MOST_SUGGESTIONS;
  return (id) => (left-- > 0 ? didYouMean(id, ids()) : undefined);
}
