import { distance } from "fastest-levenshtein";

// GitHub Actions reads `##[` anywhere in a log line as a command.
const HIDDEN = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\u115f\u1160\u3164\uffa0]|(?<=##)\[/gu;
const PLAIN_NAME = /^[\p{L}\p{M}\p{N}_*./:@~+-]+$/u;
const LONGEST_NAME = 100;

/** Spells out control, invisible and direction-changing characters, so that text cannot hide or rearrange anything. */
export function visible(text: string): string {
  return text.replace(HIDDEN, (char) => {
    if (char === "\n") return "\\n";
    const hex = (char.codePointAt(0) ?? 0).toString(16);
    return hex.length > 4 ? `\\u{${hex}}` : `\\u${hex.padStart(4, "0")}`;
  });
}

export const shorten = (text: string, longest: number): string =>
  text.length > longest ? `${text.slice(0, longest - 1).replace(/[\ud800-\udbff]$/, "")}…` : text;

/** A value from the input, inside a sentence of ours. All but a plain name is quoted, so it cannot pass for our words. */
export function show(value: unknown): string {
  if (typeof value !== "string") return visible(shorten(JSON.stringify(value) ?? "nothing", LONGEST_NAME));
  const short = shorten(value, LONGEST_NAME);
  return visible(PLAIN_NAME.test(short) ? short : JSON.stringify(short));
}

export const isCutWhenShown = (name: string): boolean => name.length > LONGEST_NAME;

/** "a, b and 4 more" */
export function showAll(names: readonly string[], most = 3): string {
  const shown = names.slice(0, most).map(show);
  if (names.length > most) shown.push(`${names.length - most} more`);
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : (shown[0] ?? "");
}

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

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

/** For where other names are valid too: a known name one letter away, or two if it has over five letters. */
export function nearMissOf(name: string, known: readonly string[]): string | undefined {
  const within = (edits: number) => (candidate: string) =>
    Math.abs(candidate.length - name.length) <= edits && distance(name, candidate) <= edits;
  return known.find(within(1)) ?? known.filter(({ length }) => length > 5).find(within(2));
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
