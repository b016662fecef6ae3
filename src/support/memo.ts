import { remember } from "./collections.js";

// Memos are dropped when a request ends. One lasting WeakMap would not do: V8 keeps a key alive through minor
// collections if its value leads back to it, as most of ours do.

let memos = new Map<unknown, WeakMap<object, unknown>>();

/** Works out each object's value once in a request. */
export function memoized<Key extends object, Value>(make: (key: Key) => Value): (key: Key) => Value {
  return (key) => {
    const known = remember(memos, make, () => new WeakMap());
    const value = known.get(key);
    if (value !== undefined || known.has(key)) return value as Value;
    const made = make(key);
    known.set(key, made);
    return made;
  };
}

export function forgetMemos(): void {
  if (memos.size > 0) memos = new Map();
}
