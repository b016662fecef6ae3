import { isContainer, member } from "./values.js";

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
