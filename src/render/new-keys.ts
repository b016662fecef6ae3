import type { Bundle } from "../schema/bundle.js";

/** The key that a member of an edited object now has, so that its text can stay. Undefined if another took its key. */
export type NewKeyOf = (edited: object, key: string) => string | undefined;

export const SAME_KEYS: NewKeyOf = (_edited, key) => key;

export function keysOfRenamedNodes(result: Bundle, newIds: ReadonlyMap<string, string>): NewKeyOf {
  const taken = new Set(newIds.values());
  return (edited, key) => {
    if (edited !== result.workflow?.nodes) return key;
    return newIds.get(key) ?? (taken.has(key) ? undefined : key);
  };
}
