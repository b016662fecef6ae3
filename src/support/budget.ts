import { DEFAULT_LIMITS, type Limits, pastLimit } from "./limits.js";
import { isObject } from "./values.js";

// The core is synchronous, so one counter serves the request in hand and the rules need not pass it around.
let stepsLeft = Infinity;
let current: Limits = DEFAULT_LIMITS;
let patienceLeft = Infinity;

class Impatience extends Error {}

/** What matching one pattern costs, where following one edge costs 1. */
export const MATCH = 10;

/** What one finding costs to word and keep. */
export const FINDING = 1000;

export function spend(steps: number): void {
  stepsLeft -= steps;
  patienceLeft -= steps;
  if (patienceLeft < 0) throw new Impatience();
  if (stepsLeft < 0) throw pastLimit("maxSteps", current);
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
  const outerLimits = current;
  stepsLeft = limits.maxSteps;
  current = limits;
  try {
    return work();
  } finally {
    stepsLeft = outerSteps;
    current = outerLimits;
  }
}

/** Runs `work` unless it takes more than a few steps. It never changes an answer, only where it is worked out. */
export function ifQuick<T>(steps: number, work: () => T): T | undefined {
  patienceLeft = steps;
  try {
    return work();
  } catch (error) {
    if (error instanceof Impatience) return undefined;
    throw error;
  } finally {
    patienceLeft = Infinity;
  }
}
