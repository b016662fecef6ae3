import { shorten, showWhole, visible } from "../support/words.js";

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
export function shortNames(names: Iterable<string>, longest: number): (name: string) => string {
  const inOrder = [...new Set(names)]
    .map((name) => ({ name, text: showWhole(name) }))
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
