import { canonical } from "../json/canonical.js";
import { ANY_JSON, type Field, type Shape, type Type } from "../schema/shapes.js";
import { keysOfEither, sorted, sortTexts } from "../support/order.js";
import type { Path } from "../support/pointer.js";
import { isObject, type JsonObject, member, setMember, shareMember } from "../support/values.js";

// Writing out a default changes nothing, and nor does reordering one of the format's lists.

const entriesText = (entries: [key: string, text: string][]) =>
  `{${sorted(entries.map(([key, text]) => `${JSON.stringify(key)}:${text}`)).join(",")}}`;

/** JSON text that two values share exactly when they mean the same. */
export function normalForm(value: unknown, type: Type, container?: object, key?: string | number): string {
  if (type.is === "list" && Array.isArray(value)) {
    return `[${sorted(value.map((item, index) => normalForm(item, type.of, value, index))).join(",")}]`;
  }
  if (type.is === "map" && isObject(value)) {
    return entriesText(Object.entries(value).map(([name, inner]) => [name, normalForm(inner, type.of, value, name)]));
  }
  if (type.is === "shape" && isObject(value)) return entriesText([...fieldsSetIn(value, type)]);
  return canonical(value, container, key);
}

const defaultForms = new Map<Field, string>();

/** The normal form of one field of a shape, or undefined if it is left out or is its default. */
export function fieldForm(object: object | undefined, shape: Shape, key: string): string | undefined {
  const value = member(object, key);
  if (value === undefined) return undefined;
  const field = shape.fields.get(key);
  const text = normalForm(value, field?.type ?? ANY_JSON, object, key);
  if (field && !defaultForms.has(field)) defaultForms.set(field, normalForm(field.fallback, field.type));
  return field && text === defaultForms.get(field) ? undefined : text;
}

/** The fields that an object really sets, each in its normal form. */
export function fieldsSetIn(
  object: object | undefined,
  shape: Shape,
  except?: ReadonlySet<string>,
): Map<string, string> {
  const settings = new Map<string, string>();
  for (const key of Object.keys(object ?? {})) {
    const text = except?.has(key) ? undefined : fieldForm(object, shape, key);
    if (text !== undefined) settings.set(key, text);
  }
  return settings;
}

/** The keys, known or not, whose meaning differs. */
export function changedKeys(
  before: object | undefined,
  after: object | undefined,
  shape: Shape,
  matters: (key: string) => boolean = () => true,
): string[] {
  if (before === after) return [];
  const isChanged = (key: string) =>
    matters(key) && !shareMember(before, after, key) && fieldDiffers(before, after, shape, key);
  return sortTexts(keysOfEither(before, after).filter(isChanged));
}

/** Two shapes are compared a field at a time, since the first difference settles it. */
function fieldDiffers(before: object | undefined, after: object | undefined, shape: Shape, key: string): boolean {
  const type = shape.fields.get(key)?.type;
  const was = member(before, key);
  const is = member(after, key);
  if (type?.is === "shape" && isObject(was) && isObject(is)) {
    return keysOfEither(was, is).some((inner) => fieldDiffers(was, is, type, inner));
  }
  return fieldForm(before, shape, key) !== fieldForm(after, shape, key);
}

/** An object with its left-out fields written, one level deep. */
export function withDefaults<T extends object>(object: T | undefined, shape: Shape): T {
  const full: JsonObject = {};
  for (const { name, fallback } of shape.fields.values()) {
    setMember(full, name, member(object, name) ?? structuredClone(fallback));
  }
  return full as T;
}

export interface UnknownKey {
  path: Path;
  /** The value, as canonical JSON. */
  text: string;
  /** The shape that does not know it. */
  shape: Shape;
}

/** Every key at any depth that the format does not define. */
export function unknownKeys(value: unknown, type: Type, path: Path = [], found: UnknownKey[] = []): UnknownKey[] {
  if (type.is === "list" && Array.isArray(value) && isStructured(type.of)) {
    for (const [index, item] of value.entries()) unknownKeys(item, type.of, [...path, index], found);
  } else if (type.is === "map" && isObject(value) && isStructured(type.of)) {
    for (const [key, inner] of Object.entries(value)) unknownKeys(inner, type.of, [...path, key], found);
  } else if (type.is === "shape" && isObject(value)) {
    for (const key in value) {
      const field = type.fields.get(key);
      if (!field) found.push({ path: [...path, key], text: canonical(value[key], value, key), shape: type });
      else if (isStructured(field.type)) unknownKeys(value[key], field.type, [...path, key], found);
    }
  }
  return found;
}

const isStructured = (type: Type): boolean => type.is === "shape" || ("of" in type && isStructured(type.of));
