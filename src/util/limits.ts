// How much one request may ask for: limits on its size, and a budget for its work.

import { remember } from "./collections.js";
import { problem } from "./errors.js";
import { isObject } from "./values.js";

export interface Limits {
  /** Bytes in a request or file. */
  maxBytes: number;
  /** Bytes in a YAML file, whose parser needs a few hundred bytes of memory for each. */
  maxYamlBytes?: number;
  /** Levels of nesting. */
  maxDepth: number;
  maxNodes: number;
  maxEdges: number;
  maxOperations: number;
  /** Bytes unpacked from a `.harnpack`. */
  maxUnpackedBytes: number;
  /** Steps of comparison. They are counted, not timed, so that every machine gives the same answer. */
  maxSteps: number;
}

const MIB = 2 ** 20;

export const DEFAULT_LIMITS: Required<Limits> = {
  maxBytes: 16 * MIB,
  maxYamlBytes: MIB,
  maxDepth: 64,
  maxNodes: 50_000,
  maxEdges: 200_000,
  maxOperations: 5_000,
  maxUnpackedBytes: 64 * MIB,
  maxSteps: 200_000_000,
};

export const LIMIT_UNITS: Record<keyof Limits, string> = {
  maxBytes: "bytes",
  maxYamlBytes: "bytes of YAML",
  maxDepth: "levels of nesting",
  maxNodes: "nodes",
  maxEdges: "edges",
  maxOperations: "operations",
  maxUnpackedBytes: "unpacked bytes",
  maxSteps: "steps of comparison",
};

/** The highest that `maxDepth` goes. Deeper input could overflow the stack. */
export const DEEPEST = 500;

/** The most faults that one error lists. */
export const MAX_FAULTS = 100;

export const flagOf = (limit: string): string => `--${limit.replace(/[A-Z]/g, "-$&").toLowerCase()}`;

const amountOf = (limit: keyof Limits, limits: Limits) => limits[limit] ?? DEFAULT_LIMITS[limit];

export function pastLimit(limit: keyof Limits, limits: Limits, subject = "The input"): Error {
  const detail = `${subject} is past the limit of ${amountOf(limit, limits)} ${LIMIT_UNITS[limit]} (${flagOf(limit)}).`;
  return problem("too_large", detail);
}

export function checkLimit(limit: keyof Limits, amount: number, limits: Limits, subject?: string): void {
  if (amount > amountOf(limit, limits)) throw pastLimit(limit, limits, subject);
}

// Work is counted in steps, and not timed, so that every machine refuses the same requests. Any loop that could grow
// faster than its input pays with `spend`.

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
  /** One character of JavaScript that is parsed. */
  scriptCharacter: 40,
  /** Reading one node of a workflow, or one of its parameters. */
  parameter: 100,
  /** Following one field back through one node. */
  traceField: 40,
  /** One character of a value that JSON Patch copies. */
  copiedCharacter: 10,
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
