import { DEFAULT_LIMITS, type Limits, pastLimit } from "./limits.js";

// The core is synchronous, so one counter serves the request in hand and the rules need not pass it around.
let stepsLeft = Infinity;
let current = DEFAULT_LIMITS;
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

/** Runs `work`, which fails with a 413 once it has spent more than `limits.maxSteps`. */
export function withBudget<T>(limits: Limits, work: () => T): T {
  const [outerSteps, outerLimits] = [stepsLeft, current];
  [stepsLeft, current] = [limits.maxSteps, limits];
  try {
    return work();
  } finally {
    [stepsLeft, current] = [outerSteps, outerLimits];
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
