import { DEFAULT_LIMITS, type Limits, pastLimit } from "./limits.js";
import { forgetMemos } from "./memo.js";
import { isObject } from "./values.js";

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
