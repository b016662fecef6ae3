import { sameJson } from "../json/spelling.js";
import { authorOf } from "../patch/draft.js";
import type { Operation, Patch } from "../schema/patch.js";
import type { Repair } from "../schema/report.js";
import { VALIDATORS } from "../schema/validators.js";
import { withBudget } from "../support/budget.js";
import { pathOf } from "../support/pointer.js";
import { PatchgateError } from "../support/problem.js";
import { show } from "../support/words.js";
import { type Case, type Evaluation, evaluatePatch } from "./evaluate.js";
import { excessTools, tighten } from "./tighten.js";

const MOST_OPERATIONS = 50;
const TIGHTENING_ROUNDS = 4;

/** An operation, with its index in the patch as it was sent and what has been given up in it. */
interface Step {
  operation: Operation;
  index: number;
  changes: string[];
}

/** The nearest patch that passes: tightened first, then without the operations that still offend. */
export function repair(theCase: Case, patch: Patch, rejected: Evaluation): Repair | null {
  if (rejected.verdict !== "widened" || (patch.operations ?? []).length > MOST_OPERATIONS) return null;
  try {
    return withBudget(theCase.settings.limits, () => search(theCase, patch, rejected));
  } catch (error) {
    // The verdict stands without a repair, so running out of steps here is no reason to refuse the request.
    if (error instanceof PatchgateError) return null;
    throw error;
  }
}

function search(theCase: Case, original: Patch, rejected: Evaluation): Repair | null {
  const all = (original.operations ?? []).map((operation, index): Step => ({ operation, index, changes: [] }));
  let steps = all;
  let patch = original;
  let evaluation = rejected;
  // After the rounds of tightening, every round drops an operation or ends the search.
  for (let round = 0; ; round++) {
    const tightened = evaluation.verdict === "widened" && round < TIGHTENING_ROUNDS && tightenAll(steps, evaluation);
    if (!tightened) {
      const unwanted = unwantedIn(steps, evaluation);
      if (unwanted.size === 0) break;
      for (const [position, why] of unwanted) drop(steps[position], why);
      steps = steps.filter((_, position) => !unwanted.has(position));
    }
    if (steps.length === 0) return null;
    patch = { ...original, operations: steps.map(({ operation }) => operation) };
    evaluation = evaluatePatch(theCase, patch);
  }
  if (evaluation.verdict !== "accepted" || !evaluation.hasEffect) return null;
  return { patch, changes: [...new Set(all.flatMap(({ changes }) => changes))] };
}

function tightenAll(steps: Step[], { widening, change }: Evaluation): boolean {
  // Taking a tool away settles the other findings about it, so that comes first.
  const excess = widening.filter(({ gain }) => gain && excessTools(gain).length > 0);
  for (const candidates of [excess, widening]) {
    let anyChanged = false;
    for (const { gain, finding } of candidates) {
      const step = steps[finding.op_index ?? -1];
      const [operation, words] = (step && gain && tighten(step.operation, gain, change)) ?? [];
      if (!step || !operation || !words || sameJson(operation, step.operation)) continue;
      // A bundle may hold unknown keys, which a patch cannot copy back.
      if (!VALIDATORS.Patch({ operations: [operation] })) continue;
      step.operation = operation;
      step.changes.push(words);
      anyChanged = true;
    }
    if (anyChanged) return true;
  }
  return false;
}

/** The positions of the operations to drop, each with the reason. */
function unwantedIn(
  steps: Step[],
  { verdict, errors, validation, widening, authors }: Evaluation,
): Map<number, string> {
  const because = (why: string, positions: (number | null | undefined)[]) =>
    new Map(positions.flatMap((position) => (position == null ? [] : [[position, why] as const])));
  switch (verdict) {
    case "not_applied":
      return because(
        "it depends on a dropped one",
        errors.map(({ op_index }) => op_index),
      );
    case "invalid":
      return because(
        "it depends on a dropped one",
        validation.errors.map(({ pointer }) => authorOf(authors, pathOf(pointer))),
      );
    case "widened":
      return because(
        "it widens",
        widening.map(({ finding }) => finding.op_index),
      );
    case "accepted": {
      const effective = new Set(authors.values());
      const idle = steps.map(({ operation, changes }, position) =>
        changes.length > 0 && operation.op.startsWith("update") && !effective.has(position) ? position : null,
      );
      return because("nothing is left of it", idle);
    }
  }
}

function drop(step: Step | undefined, why: string): void {
  if (step) step.changes = [`Drops operation ${step.index} (${describe(step.operation)}): ${why}.`];
}

function describe(operation: Operation): string {
  if ("from" in operation) return `${operation.op} ${show(operation.from)} → ${show(operation.to)}`;
  if ("node_id" in operation) return `${operation.op} ${show(operation.node_id)}`;
  return "capsule_id" in operation ? `${operation.op} ${show(operation.capsule_id)}` : operation.op;
}
