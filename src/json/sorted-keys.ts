// Most objects have the keys of an earlier one. Sorting each afresh costs a fifth of a large request.

interface KeyOrder {
  keys: readonly string[];
  sorted: readonly string[];
}

// These bound what is remembered, to about a megabyte.
const MOST_KEYS = 24;
const LONGEST_KEY = 40;
const MOST_FIRST_KEYS = 64;
const MOST_WITH_ONE_FIRST_KEY = 8;

const byFirstKey = new Map<string | undefined, KeyOrder[]>();

function areSame(one: readonly string[], other: readonly string[]): boolean {
  if (one.length !== other.length) return false;
  for (let index = 0; index < one.length; index++) if (one[index] !== other[index]) return false;
  return true;
}

/** An object's keys in JavaScript's sort order, which is that of RFC 8785. */
export function sortedKeysOf(object: object): readonly string[] {
  const keys = Object.keys(object);
  if (keys.length < 2) return keys;
  const known = byFirstKey.get(keys[0]) ?? [];
  for (const order of known) if (areSame(order.keys, keys)) return order.sorted;
  const sorted = keys.toSorted();
  if (keys.length > MOST_KEYS || keys.some(({ length }) => length > LONGEST_KEY)) return sorted;
  if (byFirstKey.size === MOST_FIRST_KEYS) byFirstKey.clear();
  byFirstKey.set(keys[0], [{ keys, sorted }, ...known].slice(0, MOST_WITH_ONE_FIRST_KEY));
  return sorted;
}
