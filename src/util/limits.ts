import { problem } from "./errors.js";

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
