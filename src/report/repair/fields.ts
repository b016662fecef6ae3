import { askOf } from "../../authority/parent-ceiling.js";
import type { Cause } from "../../explain/causes.js";
import { sameJson } from "../../json/spelling.js";
import { isObject, type JsonObject, listOr, omit, setMember } from "../../support/values.js";

/** Part of a patch with one gain taken out. */
export interface Tightened<T> {
  value: T;
  /** What that gives up, in words. */
  givesUp: string;
}

/** The tools that no copied terms could make harmless. */
export function excessTools({ gain, tools = [] }: Cause): string[] {
  if (gain.rule === "holder_skips_gate" || gain.rule === "holder_unlisted") return tools;
  const ask = askOf(gain);
  return ask?.kind === "tool" && gain.rule !== "limit_lifted" ? [ask.value] : [];
}

/** A copy with one key set, or left out if the value is undefined. */
export function withMember(object: unknown, key: string, value: unknown): JsonObject {
  const copy = isObject(object) ? { ...object } : {};
  if (value === undefined) return omit(copy, key);
  setMember(copy, key, value);
  return copy;
}

/** The items of both lists, each once. */
export function itemsOfBoth(earlier: unknown, own: unknown): unknown[] {
  const first = listOr(earlier);
  return [...first, ...listOr(own).filter((item) => !first.some((other) => sameJson(item, other)))];
}
