// Looks for the nearest patch that passes, so that an agent has something to send in place of a rejected one.

import type { Operation, Patch, PatchOrList } from "../schema/patch.js";
import type { Repair, Report } from "../schema/reports.js";
import { groupBy } from "../util/collections.js";
import { unlessProblem } from "../util/errors.js";
import type { Authors, Write } from "../util/json/draft.js";
import { isJsonPatch, pointersIn } from "../util/json/patch.js";
import { type Limits, withBudget } from "../util/limits.js";
import { show, showAsSpelt } from "../util/text.js";
import { pathOf } from "../util/values.js";
import type { Facts, Judge } from "./format.js";
import { asPatch } from "./patching.js";

const MOST_OPERATIONS = 50;
const TIGHTENING_ROUNDS = 4;
const DEPENDS = "it depends on a dropped one";

/** What the search needs to know of a patch that was applied. */
export interface Patched extends Facts {
  authors: Authors;
  writes: readonly Write[];
  hasEffect: boolean;
}

/** A patch as it was applied, with its verdict. */
export type Attempt<Own extends Patched> = Own & { verdict: Report["verdict"]; rejecting: Own["gains"] };

/** An operation, with its index and its writes in the patch as it was sent, and what has been given up in it. */
export interface RepairStep {
  operation: Operation;
  index: number;
  writes: readonly Write[];
  changes: string[];
}

/** A format's part in the search. */
export interface Repairer<Own extends Patched> {
  apply(patch: Patch): Own;
  /** Takes gains out of the steps behind them, and tells whether any changed. */
  tighten?(steps: RepairStep[], attempt: Attempt<Own>): boolean;
  /** The steps that make no sense without those at these positions, each with the reason. */
  orphans?(steps: readonly RepairStep[], dropped: readonly number[]): Iterable<[position: number, why: string]>;
}

/** The nearest patch that passes: tightened first, then without the operations that still offend. */
export function repair<Own extends Patched>(
  sent: PatchOrList,
  rejected: Own,
  repairer: Repairer<Own>,
  judge: Judge,
  limits: Limits,
): Repair | null {
  const patch = asPatch(sent);
  if ((patch.operations ?? []).length > MOST_OPERATIONS) return null;
  // The verdict stands without a repair, so running out of steps here is no reason to refuse the request.
  return unlessProblem(() => withBudget(limits, () => search(patch, rejected, repairer, judge))) ?? null;
}

function search<Own extends Patched>(original: Patch, rejected: Own, repairer: Repairer<Own>, judge: Judge) {
  const judged = (change: Own): Attempt<Own> => ({ ...change, ...judge(change) });
  const writes = groupBy(rejected.writes, ({ author }) => author);
  const all = (original.operations ?? []).map(
    (operation, index): RepairStep => ({ operation, index, writes: writes.get(index) ?? [], changes: [] }),
  );
  let steps = all;
  let patch = original;
  let last = judged(rejected);
  // After the rounds of tightening, every round drops an operation or ends the search.
  for (let round = 0; ; round++) {
    const tightened = last.verdict === "widened" && round < TIGHTENING_ROUNDS && repairer.tighten?.(steps, last);
    if (!tightened) {
      const unwanted = unwantedIn(steps, last);
      if (unwanted.size === 0) break;
      for (const [position, why] of repairer.orphans?.(steps, [...unwanted.keys()]) ?? []) {
        if (!unwanted.has(position)) unwanted.set(position, why);
      }
      steps = without(steps, unwanted);
    }
    if (steps.length === 0) return null;
    patch = { ...original, operations: steps.map(({ operation }) => operation) };
    last = judged(repairer.apply(patch));
  }
  if (last.verdict !== "accepted" || !last.hasEffect) return null;
  return { patch, changes: [...new Set(all.flatMap(({ changes }) => changes))] };
}

/** The positions of the operations to drop, each with the reason. */
function unwantedIn(steps: RepairStep[], attempt: Attempt<Patched>): Map<number, string> {
  const { verdict, applyErrors, validation, rejecting, authors } = attempt;
  const indexOf = ({ op_index }: { op_index: number | null }) => op_index;
  const because = (why: string, positions: (number | null | undefined)[]) =>
    new Map(positions.flatMap((position) => (position == null ? [] : [[position, why] as const])));
  switch (verdict) {
    case "not_applied":
      return because(DEPENDS, applyErrors.map(indexOf));
    case "invalid":
      return because(
        DEPENDS,
        validation.errors.map(({ op_index, pointer }) => op_index ?? authors.of(pathOf(pointer))),
      );
    case "widened":
      return because("it widens", rejecting.map(indexOf));
    case "accepted": {
      const idle = steps.map(({ operation, changes }, position) =>
        changes.length > 0 && operation.op.startsWith("update") && !authors.all.has(position) ? position : null,
      );
      return because("nothing is left of it", idle);
    }
  }
}

/** The steps that are kept. A pointer that was written for a dropped step's result would now name something else. */
function without(steps: RepairStep[], unwanted: ReadonlyMap<number, string>): RepairStep[] {
  const undone: Write[] = [];
  return steps.filter((step, position) => {
    const { operation, index, writes } = step;
    const paths = isJsonPatch(operation) ? pointersIn(operation).map(pathOf) : [];
    const depends = paths.some((path) => undone.some((write) => reliesOn(path, write)));
    const why = unwanted.get(position) ?? (depends && DEPENDS);
    if (!why) return true;
    step.changes = [`Drops operation ${index} (${describe(operation)}): ${why}.`];
    undone.push(...writes);
    return false;
  });
}

/** Whether the path leads into what was written, or through an index that the write shifted. */
function reliesOn(path: readonly string[], { op, path: written }: Write): boolean {
  return written.every((key, depth) => {
    const isShifted = typeof key === "number" && op !== "replace" && depth === written.length - 1;
    return isShifted ? Number(path[depth]) >= key : path[depth] === String(key);
  });
}

function describe(operation: Operation): string {
  if (isJsonPatch(operation)) return `${operation.op} ${showAsSpelt(operation.path)}`;
  if ("from" in operation) return `${operation.op} ${show(operation.from)} → ${show(operation.to)}`;
  if ("node_id" in operation) return `${operation.op} ${show(operation.node_id)}`;
  return "capsule_id" in operation ? `${operation.op} ${show(operation.capsule_id)}` : operation.op;
}
