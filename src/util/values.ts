export type JsonObject = Record<string, unknown>;

export const isContainer = (value: unknown): value is object => typeof value === "object" && value !== null;
export const isObject = (value: unknown): value is JsonObject => isContainer(value) && !Array.isArray(value);
export const listOr = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const isBlank = (text: string | null | undefined): boolean => !text?.trim();

/** Reads an own key only, so that ids such as `constructor` are ordinary. */
export function member<T>(container: Readonly<Record<string, T>> | undefined, key: string): T | undefined;
export function member(container: object | undefined, key: string | number): unknown;
export function member(container: object | undefined, key: string | number): unknown {
  return container && Object.hasOwn(container, key) ? (container as JsonObject)[key] : undefined;
}

/** Writes an own key, even `__proto__`. */
export function setMember<T>(object: Record<string, T>, key: string | number, value: NoInfer<T>): void {
  if (key !== "__proto__") object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** V8 keeps an object of more keys than this as a hash table, which a spread rebuilds five times slower than a loop. */
const MANY_KEYS = 128;

/** A copy of its members, to which more will be added. V8 is several times slower at that after a plain spread. */
export function shallowCopy<T extends object>(object: T): T {
  const keys = Object.keys(object);
  if (keys.length < MANY_KEYS) return { __proto__: Object.prototype, ...object };
  const copy = Object.create(null);
  for (const key of keys) copy[key] = object[key as keyof T];
  return Object.setPrototypeOf(copy, Object.prototype);
}

/** A copy without these keys. It keeps the spellings of the others. */
export const omit = <T extends object>(object: T, ...keys: string[]): T => pick(object, (key) => !keys.includes(key));

/** A copy with only the keys that are wanted. */
export function pick<T extends object>(object: T, isWanted: (key: string) => boolean): T {
  const copy: JsonObject = {};
  for (const key in object) if (isWanted(key)) setMember(copy, key, object[key]);
  for (const key of Object.getOwnPropertySymbols(object)) Reflect.set(copy, key, Reflect.get(object, key));
  return copy as T;
}

/** Whether both have the very same member, as wherever a patch did not write. Huge numbers may differ in digits. */
export function shareMember(left: object | undefined, right: object | undefined, key: string): boolean {
  const value = member(left, key);
  return value === member(right, key) && (typeof value !== "number" || Number.isSafeInteger(value));
}

/** The keys that lead to a place in a JSON value. */
export type Path = readonly (string | number)[];

const NEEDS_ESCAPE = /[~/]/;

/** One step of a JSON Pointer (RFC 6901). */
export function pointerStep(key: string | number): string {
  if (typeof key === "number" || !NEEDS_ESCAPE.test(key)) return `/${key}`;
  return `/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

export const pointerTo = (path: Path): string => path.reduce<string>((pointer, key) => pointer + pointerStep(key), "");

export const pathOf = (pointer: string): string[] =>
  pointer
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));

/** A path as people write it: `triggers[0].id`. */
export const dotted = (path: Path): string =>
  path.map((key, index) => (typeof key === "number" ? `[${key}]` : index > 0 ? `.${key}` : key)).join("");

export const valueAt = (root: unknown, path: Path): unknown =>
  path.reduce((value, key) => (isContainer(value) ? member(value, key) : undefined), root);

/** The longest start of `path` that exists, so that a deleted field still has a place. */
export function nearest(root: unknown, path: Path): Path {
  let value = root;
  for (const [depth, key] of path.entries()) {
    value = isContainer(value) ? member(value, key) : undefined;
    if (value === undefined) return path.slice(0, depth);
  }
  return path;
}
