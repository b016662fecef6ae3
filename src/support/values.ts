export type JsonObject = Record<string, unknown>;

export const isContainer = (value: unknown): value is object => typeof value === "object" && value !== null;
export const isObject = (value: unknown): value is JsonObject => isContainer(value) && !Array.isArray(value);
export const isBlank = (text: string | null | undefined): boolean => !text?.trim();

/** Reads an own key only, so that ids such as `constructor` are ordinary. */
export function member<T>(container: Readonly<Record<string, T>> | undefined, key: string): T | undefined;
export function member(container: object | undefined, key: string | number): unknown;
export function member(container: object | undefined, key: string | number): unknown {
  return container && Object.hasOwn(container, key) ? (container as JsonObject)[key] : undefined;
}

/** Writes an own key, even `__proto__`. */
export function setMember<T>(object: Record<string, T>, key: string, value: NoInfer<T>): void {
  if (key !== "__proto__") object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** A copy without these keys. It keeps the spellings of the others. */
export const omit = <T extends object>(object: T, ...keys: string[]): T => pick(object, (key) => !keys.includes(key));

/** A shallow copy. V8 is several times slower to add a key to one made with `...`. */
export const copyOf = <T extends object>(object: T): T => pick(object, () => true);

/** A copy with only the keys that are wanted. */
export function pick<T extends object>(object: T, isWanted: (key: string) => boolean): T {
  const copy: JsonObject = {};
  for (const key in object) if (isWanted(key)) setMember(copy, key, object[key]);
  for (const key of Object.getOwnPropertySymbols(object)) Reflect.set(copy, key, Reflect.get(object, key));
  return copy as T;
}

/** Whether both have the very same member, as they do wherever a patch did not write. Equal numbers may differ in digits. */
export const shareMember = (left: object | undefined, right: object | undefined, key: string): boolean =>
  typeof member(left, key) !== "number" && member(left, key) === member(right, key);

export function keysOfBoth(left: object | undefined, right: object | undefined): string[] {
  return sorted([...Object.keys(left ?? {}), ...Object.keys(right ?? {})]);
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

const FEW = 12;

/** JavaScript's own order, in place. For the few keys of a usual object, insertion is faster than the native sort. */
export function sortByCodeUnit(texts: string[]): string[] {
  if (texts.length > FEW) return texts.sort();
  for (let next = 1; next < texts.length; next++) {
    const text = texts[next] as string;
    let at = next;
    for (; at > 0 && (texts[at - 1] as string) > text; at--) texts[at] = texts[at - 1] as string;
    texts[at] = text;
  }
  return texts;
}

/** Code point order, in place. The two orders are the same where there is no surrogate. */
export function sortTexts(texts: string[]): string[] {
  if (texts.length < 2) return texts;
  return texts.some((text) => SURROGATE.test(text)) ? texts.sort(byCodePoint) : sortByCodeUnit(texts);
}

/** Each text once, in sort order. */
export const sorted = (texts: Iterable<string>): string[] =>
  sortTexts([...texts]).filter((text, index, all) => index === 0 || text !== all[index - 1]);

export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) remember(groups, keyOf(item), () => []).push(item);
  return groups;
}

export function remember<Key, Value>(cache: Map<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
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
