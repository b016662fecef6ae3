export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) addTo(groups, keyOf(item), item);
  return groups;
}

export function addTo<Key, T>(groups: Map<Key, T[]>, key: Key, item: T): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

interface Cache<Key, Value> {
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

export function remember<Key, Value>(cache: Cache<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
  const known = cache.get(key);
  if (known !== undefined) return known;
  const value = make();
  cache.set(key, value);
  return value;
}

/** A value that is worked out when it is first asked for. */
export function lazy<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => {
    made ??= { value: make() };
    return made.value;
  };
}

const SURROGATE = /[\ud800-\udfff]/;

/** Unicode code point order, with null first. JavaScript's own order puts emoji before U+E000 to U+FFFF. */
export function byCodePoint(left: string | null, right: string | null): number {
  if (left === right) return 0;
  if (left === null || right === null) return left === null ? -1 : 1;
  const shared = Math.min(left.length, right.length);
  let at = 0;
  while (at < shared && left.charCodeAt(at) === right.charCodeAt(at)) at++;
  return (left.codePointAt(at) ?? -1) - (right.codePointAt(at) ?? -1);
}

/** Code point order, in place. The two orders are the same where there is no surrogate. */
export function sortTexts<Text extends string>(texts: Text[]): Text[] {
  if (texts.length < 2) return texts;
  return texts.some((text) => SURROGATE.test(text)) ? texts.sort(byCodePoint) : texts.sort();
}

/** Each text once, in sort order. */
export function sortedUnique<Text extends string>(texts: Iterable<Text>): Text[] {
  const all = sortTexts([...texts]);
  return all.length < 2 ? all : all.filter((text, index) => index === 0 || text !== all[index - 1]);
}

/** Each key once, in no set order. */
export function keysOfEither(left: object | undefined, right: object | undefined): string[] {
  const keys = Object.keys(left ?? {});
  for (const key of Object.keys(right ?? {})) if (!left || !Object.hasOwn(left, key)) keys.push(key);
  return keys;
}

/** Each key once, in sort order. */
export const keysOfBoth = (left: object | undefined, right: object | undefined): string[] =>
  sortTexts(keysOfEither(left, right));

/** For each item of `after`, the index of an equal item of `before`, or -1. Each is matched at most once. */
export function matchItems<T>(before: readonly T[], after: readonly T[], keyOf: (item: T) => string): number[] {
  let shared = 0;
  while (shared < before.length && shared < after.length && before[shared] === after[shared]) shared++;
  const unmatched = new Map<string, number[]>();
  for (let index = before.length - 1; index >= shared; index--) {
    remember(unmatched, keyOf(before[index] as T), () => []).push(index);
  }
  return after.map((item, index) => {
    if (index < shared) return index;
    return unmatched.size === 0 ? -1 : (unmatched.get(keyOf(item))?.pop() ?? -1);
  });
}

/** The items that are only in `after`, and those that are only in `before`. */
export function difference<T>(before: readonly T[], after: readonly T[], keyOf: (item: T) => string) {
  const matches = matchItems(before, after, keyOf);
  const isKept = new Uint8Array(before.length);
  for (const match of matches) if (match >= 0) isKept[match] = 1;
  return {
    added: after.filter((_, index) => matches[index] === -1),
    removed: before.filter((_, index) => !isKept[index]),
  };
}
