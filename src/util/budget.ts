// Work is counted in steps, and not timed, so that every machine refuses the same requests. Any loop that could grow
// faster than its input pays with `spend`.

import { remember } from "./collections.js";
import { DEFAULT_LIMITS, type Limits, pastLimit } from "./limits.js";
import { isObject } from "./values.js";

/** What each piece of work costs in steps, where following one link costs 1. The ratios follow time and memory. */
export const COST = {
  /** Matching one pattern or root. */
  match: 10,
  /** Visiting one link while gathering the passes before a node. */
  gatherLink: 5,
  /** Visiting one link while settling what runs without some passes. */
  settleLink: 10,
  /** Visiting one link while tracing a bypass back to where it starts. */
  traceLink: 20,
  /** Visiting one link while finding the cycles, or the tools, before a node. */
  flowLink: 10,
  /** Making one fork of a shared set. */
  fork: 10,
  /** Copying one pass, or finding its gate. */
  pass: 20,
  /** Comparing a new holder's policy with an earlier holder's. */
  holderPolicy: 500,
  /** Keeping one gain on its node, or comparing it with another. */
  gain: 100,
  /** Wording and keeping one finding, beside its text. */
  finding: 900,
  /** One error or warning of validation, beside its text. */
  diagnostic: 600,
  /** One editable field of the export, beside its id and pointer. */
  editableField: 120,
  /** One character of an imported file. The YAML parser needs a few hundred bytes of memory for each. */
  importedCharacter: 200,
  /** One edge that an importer draws. */
  importedEdge: 1000,
  /** One byte of YAML, with its aliases unfolded. */
  unfoldedByte: 10,
} as const;

// The core is synchronous, so one counter serves the request in hand and the rules need not pass it around.
let stepsLeft = Infinity;
let limitsInForce: Limits = DEFAULT_LIMITS;
let quickStepsLeft = Infinity;

class NotQuick extends Error {}

export function spend(steps: number): void {
  stepsLeft -= steps;
  quickStepsLeft -= steps;
  if (quickStepsLeft < 0) throw new NotQuick();
  if (stepsLeft < 0) throw pastLimit("maxSteps", limitsInForce);
}

/** Pays a step for each character of a value's JSON. An answer may repeat one long id or value many times over. */
export function spendOnText(value: unknown): void {
  if (typeof value === "string") spend(value.length);
  else if (Array.isArray(value)) {
    spend(value.length);
    for (const item of value) spendOnText(item);
  } else if (isObject(value)) {
    for (const key in value) {
      spend(key.length);
      spendOnText(value[key]);
    }
  }
}

/** Runs `work`, which fails with a 413 once it has spent more than `limits.maxSteps`. */
export function withBudget<T>(limits: Limits, work: () => T): T {
  const outerSteps = stepsLeft;
  const outerLimits = limitsInForce;
  stepsLeft = limits.maxSteps;
  limitsInForce = limits;
  try {
    return work();
  } finally {
    stepsLeft = outerSteps;
    limitsInForce = outerLimits;
    if (outerSteps === Infinity) forgetMemos();
  }
}

/** Runs `work` unless it takes more than a few steps. It never changes an answer, only where it is worked out. */
export function ifQuick<T>(steps: number, work: () => T): T | undefined {
  quickStepsLeft = steps;
  try {
    return work();
  } catch (error) {
    if (error instanceof NotQuick) return undefined;
    throw error;
  } finally {
    quickStepsLeft = Infinity;
  }
}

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

function forgetMemos(): void {
  if (memos.size > 0) memos = new Map();
}
