import { canonical } from "../json/canonical.js";
import type { Type } from "../schema/shapes.js";
import { sorted } from "../support/order.js";
import type { Path } from "../support/pointer.js";
import { unknownKeys } from "./defaults.js";
import type { TextChange } from "./differences.js";

/** Values that have no order, as JSON text, each by a name for its place. */
export type OpaqueValues = Map<string, { keys: Path; text: string }>;

/** Every key at any depth that the format does not define. */
export function unknownValues(value: unknown, type: Type): OpaqueValues {
  const values: OpaqueValues = new Map();
  for (const { path, text } of unknownKeys(value, type)) values.set(canonical(path), { keys: path, text });
  return values;
}

/** A value without an order that differs, and the keys that lead to it from its owner. */
export interface OpaqueChange extends TextChange {
  keys: Path;
}

export function opaqueChanges(before: OpaqueValues, after: OpaqueValues): OpaqueChange[] {
  if (before.size === 0 && after.size === 0) return [];
  return sorted([...before.keys(), ...after.keys()]).flatMap((place) => {
    const was = before.get(place);
    const is = after.get(place);
    return was?.text === is?.text ? [] : { keys: (is ?? was)?.keys ?? [], from: was?.text, to: is?.text };
  });
}
