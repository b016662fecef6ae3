import { remember } from "./collections.js";
import { COST, spend } from "./limits.js";

/**
 * A set of small whole numbers, as a binary tree with 256 of them in the bits of each leaf. It is never changed, so
 * sets that are made from each other share the parts that agree. Thousands of large sets then cost only their
 * differences.
 */
export type SharedSet = bigint | Fork;

interface Fork {
  readonly low: SharedSet;
  readonly high: SharedSet;
  /** The last thing worked out from it. Sets that are alike ask the same of the parts that they share. */
  last?: { operation: BitOperation; other: SharedSet; result: SharedSet };
}

/** At any depth. */
export const EMPTY_SET = 0n;

const LEAF_SIZE = 256;

type BitOperation = (left: bigint, right: bigint) => bigint;

const EITHER: BitOperation = (left, right) => left | right;
const BOTH: BitOperation = (left, right) => left & right;
const ONLY_LEFT: BitOperation = (left, right) => left & ~right;

export const union = (left: SharedSet, right: SharedSet): SharedSet => combine(EITHER, left, right);
export const intersection = (left: SharedSet, right: SharedSet): SharedSet => combine(BOTH, left, right);
export const without = (left: SharedSet, right: SharedSet): SharedSet => combine(ONLY_LEFT, left, right);

/** A set that is missing counts as empty. */
export const unionOf = (sets: readonly (SharedSet | undefined)[]): SharedSet =>
  sets.reduce<SharedSet>((all, set) => union(all, set ?? EMPTY_SET), EMPTY_SET);

function combine(operation: BitOperation, left: SharedSet, right: SharedSet): SharedSet {
  if (typeof left === "bigint" && typeof right === "bigint") return operation(left, right);
  // Beside a fork, a leaf is the empty set. What becomes of one member then becomes of all.
  if (typeof left === "bigint") return operation(0n, 1n) ? right : EMPTY_SET;
  if (typeof right === "bigint") return operation(1n, 0n) ? left : EMPTY_SET;
  if (left === right) return operation(1n, 1n) ? left : EMPTY_SET;
  if (left.last?.operation === operation && left.last.other === right) return left.last.result;
  spend(COST.fork);
  const low = combine(operation, left.low, right.low);
  const high = combine(operation, left.high, right.high);
  const isSameAs = (fork: Fork) => fork.low === low && fork.high === high;
  const result = low === EMPTY_SET && high === EMPTY_SET ? EMPTY_SET : ([right, left].find(isSameAs) ?? { low, high });
  left.last = { operation, other: right, result };
  return result;
}

/** The span of the sets whose members are all below `count`. Only sets of one span go together. */
export const spanFor = (count: number): number => Math.max(LEAF_SIZE, 2 ** Math.ceil(Math.log2(count)));

export function singleton(member: number, span: number): SharedSet {
  if (span === LEAF_SIZE) return 1n << BigInt(member);
  const half = span / 2;
  const inner = singleton(member % half, half);
  return member < half ? { low: inner, high: EMPTY_SET } : { low: EMPTY_SET, high: inner };
}

/** The least member of a set that has one. */
export function leastOf(set: SharedSet, span: number): number {
  if (typeof set === "bigint") return (set & -set).toString(2).length - 1;
  return set.low === EMPTY_SET ? span / 2 + leastOf(set.high, span / 2) : leastOf(set.low, span / 2);
}

/** Adds up a weight for each member of a set. The parts that sets share are added up once. */
export function summer(span: number, weightOf: (member: number) => bigint): (set: SharedSet) => bigint {
  const known = new Map<Fork, bigint>();
  function sumOf(set: SharedSet, first: number, size: number): bigint {
    if (typeof set !== "bigint") {
      const half = size / 2;
      return remember(known, set, () => sumOf(set.low, first, half) + sumOf(set.high, first + half, half));
    }
    spend(LEAF_SIZE);
    let sum = 0n;
    const bits = set.toString(2);
    for (let at = bits.indexOf("1"); at >= 0; at = bits.indexOf("1", at + 1))
      sum += weightOf(first + bits.length - 1 - at);
    return sum;
  }
  return (set) => sumOf(set, 0, span);
}
