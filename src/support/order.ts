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
export function sortTexts(texts: string[]): string[] {
  if (texts.length < 2) return texts;
  return texts.some((text) => SURROGATE.test(text)) ? texts.sort(byCodePoint) : texts.sort();
}

/** Each text once, in sort order. */
export function sorted(texts: Iterable<string>): string[] {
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
