// How a name or a value from the input is put into a sentence of ours, so that it stays text and cannot pass for
// another.

import { distance } from "fastest-levenshtein";

const PICTOGRAPH = String.raw`\p{Extended_Pictographic}[\p{Emoji_Modifier}\ufe0e\ufe0f]?`;
const EMOJI = String.raw`${PICTOGRAPH}(?:\u200d${PICTOGRAPH})*|[\d#*]\ufe0f\u20e3`;
// GitHub Actions reads `##[` anywhere in a log line as a command.
const HIDDEN = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]|(?<=##)\[/u;
const EMOJI_OR_HIDDEN = new RegExp(`(${EMOJI})|${HIDDEN.source}`, "gu");
const PLAIN_NAME = /^[\p{L}\p{M}\p{N}_*./:@~+-]+$/u;
const LONGEST_NAME = 100;

function escaped(char: string): string {
  if (char === "\n") return "\\n";
  const hex = (char.codePointAt(0) ?? 0).toString(16);
  return hex.length > 4 ? `\\u{${hex}}` : `\\u${hex.padStart(4, "0")}`;
}

/**
 * Spells out control, invisible and direction-changing characters, so that text cannot hide or rearrange anything. An
 * emoji keeps the joiners and the variation selectors that are part of it.
 */
export const visible = (text: string): string =>
  HIDDEN.test(text) ? text.replace(EMOJI_OR_HIDDEN, (char, emoji) => emoji ?? escaped(char)) : text;

const FOREIGN_LETTERS = /(?!\p{Script=Latin})\p{L}/gu;
/** The scripts whose letters pass for each other's, and all the rest as one: Japanese alone is written in three. */
const SCRIPTS = [
  /\p{Script=Latin}/u,
  /\p{Script=Greek}/u,
  /\p{Script=Cyrillic}/u,
  /(?![\p{Script=Latin}\p{Script=Greek}\p{Script=Cyrillic}\p{Lm}])\p{L}/u,
];

/** In a name that mixes scripts, spells out the letters that are not Latin, so that it cannot pass for another. */
function unmixed(text: string): string {
  if (text.search(FOREIGN_LETTERS) < 0) return text;
  const mixes = (name: string) => SCRIPTS.filter((script) => script.test(name)).length > 1;
  return text.replace(/[^\s"]+/g, (name) => (mixes(name) ? name.replace(FOREIGN_LETTERS, escaped) : name));
}

export const shorten = (text: string, longest: number): string =>
  text.length > longest ? `${text.slice(0, longest - 1).replace(/[\ud800-\udbff]$/, "")}…` : text;

/** All but a plain name is quoted, so it cannot pass for our words. */
const quotedName = (name: string) => (PLAIN_NAME.test(name) ? name : JSON.stringify(name));

function quoted(value: unknown): string {
  if (typeof value !== "string") return shorten(JSON.stringify(value) ?? "nothing", LONGEST_NAME);
  return quotedName(shorten(value, LONGEST_NAME));
}

/** Most names are such, and need none of the slower tests. */
const isOrdinaryName = (value: unknown): value is string =>
  typeof value === "string" && value.length <= LONGEST_NAME && /^[\w.-]+$/.test(value);

/** A value from the input, inside a sentence of ours. */
export const show = (value: unknown): string => (isOrdinaryName(value) ? value : visible(unmixed(quoted(value))));

/** As `show`, however long the name is. */
export const showWhole = (name: string): string => visible(unmixed(quotedName(name)));

/** Brackets are left out, since a picture says in brackets what became of a step. */
const WORDS = /^[^\s"\\()]+( [^\s"\\()]+)*$/;

/** A name that stands alone in a box needs no quotes to set it off, unless its spaces or marks could mislead. */
export const showAlone = (name: string): string => (WORDS.test(name) ? visible(unmixed(name)) : showWhole(name));

/** With every letter as it is: for files and pointers, which are partly Latin anyway. */
export const showAsSpelt = (value: unknown): string => visible(quoted(value));

const LONGEST_QUOTATION = 1_000;

/** Someone's own words, such as a reason. */
export const showWords = (words: string): string => visible(JSON.stringify(shorten(words, LONGEST_QUOTATION)));

/** In a command to copy, where a shell would read a name that is not plain. */
export const showInCommand = (name: string, placeholder: string): string =>
  /^[\p{L}\p{N}_+][\p{L}\p{N}_./:@~+-]*$/u.test(name) ? visible(name) : placeholder;

/** "a, b and 4 more" */
export const showAll = (names: readonly string[], most = 3): string => joined(names, most, show);

/** The same for phrases of our own. */
export function joined(phrases: readonly string[], most = 3, textOf = (phrase: string) => phrase): string {
  const shown = phrases.slice(0, most).map((phrase) => textOf(phrase));
  if (phrases.length > most) shown.push(`${phrases.length - most} more`);
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : (shown[0] ?? "");
}

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** How much is kept of a long name's start, and of what comes before the place where it differs. */
const CONTEXT = 12;

function sharedLength(one: string, other = ""): number {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}

function cut(text: string, shared: number, longest: number): string {
  if (text.length <= longest || shared < longest - 1) return shorten(text, longest);
  const room = longest - CONTEXT - 1;
  const rest = text.slice(Math.min(shared - Math.floor(room / 2), text.length - room));
  return visible(`${text.slice(0, CONTEXT)}…${shorten(rest, room)}`);
}

/** Shortens names so that no two read the same. A long one keeps the place where it differs from its nearest. */
export function shortNames(names: Iterable<string>, longest: number, textOf = showWhole): (name: string) => string {
  const inOrder = [...new Set(names)]
    .map((name) => ({ name, text: textOf(name) }))
    .sort((one, other) => (one.text < other.text ? -1 : 1));
  const labels = new Map<string, string>();
  const taken = new Set<string>();
  for (const [index, { name, text }] of inOrder.entries()) {
    const shared = Math.max(sharedLength(text, inOrder[index - 1]?.text), sharedLength(text, inOrder[index + 1]?.text));
    const short = cut(text, shared, longest);
    const label = taken.has(short) ? `${short} (${index + 1})` : short;
    taken.add(label);
    labels.set(name, label);
  }
  return (name) => labels.get(name) ?? "";
}

/** Any text as a label that parses and stays text: all but letters, digits and a few marks become entity codes. */
export function escapeLabel(text: string): string {
  const escaped = visible(text).replace(/[^\p{L}\p{M}\p{N} .,/-]|[\ufb02]/gu, (char) => `#${char.codePointAt(0)};`);
  return escaped.replace(/(direction) /g, "$1#32;").trim() || "#32;";
}

// "Did you mean …?"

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
