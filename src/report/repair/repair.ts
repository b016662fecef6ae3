import type { Comparison } from "../../authority/comparison.js";
import { sameJson } from "../../json/spelling.js";
import { authorOf } from "../../patch/authors.js";
import type { Operation, Patch } from "../../schema/patch.js";
import type { Repair } from "../../schema/report.js";
import { VALIDATORS } from "../../schema/validators.js";
import { withBudget } from "../../support/budget.js";
import { pathOf } from "../../support/pointer.js";
import { PatchgateError } from "../../support/problem.js";
import { show } from "../../support/words.js";
import { type Case, type Evaluation, evaluatePatch, type TracedFinding } from "../evaluate.js";
import { excessTools } from "./fields.js";
import { orphanedRemovals } from "./removals.js";
import { tighten } from "./tighten.js";

const MOST_OPERATIONS = 50;
const TIGHTENING_ROUNDS = 4;

/** An operation, with its index in the patch as it was sent and what has been given up in it. */
interface RepairStep {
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
  const all = (original.operations ?? []).map((operation, index): RepairStep => ({ operation, index, changes: [] }));
  let steps = all;
  let patch = original;
  let evaluation = rejected;
  // After the rounds of tightening, every round drops an operation or ends the search.
  for (let round = 0; ; round++) {
    const tightened = evaluation.verdict === "widened" && round < TIGHTENING_ROUNDS && tightenAll(steps, evaluation);
    if (!tightened) {
      const unwanted = unwantedIn(steps, evaluation);
      if (unwanted.size === 0) break;
      const operations = steps.map(({ operation }) => operation);
      for (const position of orphanedRemovals(theCase.before.graph, operations, [...unwanted.keys()])) {
        if (!unwanted.has(position)) unwanted.set(position, "what would take its place is dropped");
      }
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

function tightenAll(steps: RepairStep[], { widening, comparison }: Evaluation): boolean {
  // Taking a tool away settles the other findings about it, so that comes first.
  const aboutTools = widening.filter(({ cause }) => cause && excessTools(cause).length > 0);
  return tightenFor(aboutTools, steps, comparison) || tightenFor(widening, steps, comparison);
}

/** Tightens the operation behind each finding, and tells whether any changed. */
function tightenFor(findings: TracedFinding[], steps: RepairStep[], comparison: Comparison): boolean {
  let anyChanged = false;
  for (const { cause, finding } of findings) {
    const step = steps[finding.op_index ?? -1];
    const tightened = step && cause && tighten(step.operation, cause, comparison);
    if (!step || !tightened || sameJson(tightened.value, step.operation)) continue;
    // A bundle may hold unknown keys, which a patch cannot copy back.
    if (!VALIDATORS.Patch({ operations: [tightened.value] })) continue;
    step.operation = tightened.value;
    step.changes.push(tightened.givesUp);
    anyChanged = true;
  }
  return anyChanged;
}

/** The positions of the operations to drop, each with the reason. */
function unwantedIn(
  steps: RepairStep[],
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

function drop(step: RepairStep | undefined, why: string): void {
  if (step) step.changes = [`Drops operation ${step.index} (${describe(step.operation)}): ${why}.`];
}

function describe(operation: Operation): string {
  if ("from" in operation) return `${operation.op} ${show(operation.from)} → ${show(operation.to)}`;
  if ("node_id" in operation) return `${operation.op} ${show(operation.node_id)}`;
  return "capsule_id" in operation ? `${operation.op} ${show(operation.capsule_id)}` : operation.op;
}
