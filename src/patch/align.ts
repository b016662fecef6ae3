import { remember } from "../support/collections.js";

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
