// Looks for the nearest patch that passes, so that an agent has something to send in place of a rejected one.

import { type Graph, ledToFrom } from "../../../graph/graph.js";
import type { Operation, Patch } from "../../../schema/patch.js";
import type { Repair, Report } from "../../../schema/reports.js";
import { VALIDATORS } from "../../../schema/validators.js";
import { unlessProblem } from "../../../util/errors.js";
import { sameJson } from "../../../util/json/spelling.js";
import { withBudget } from "../../../util/limits.js";
import { show } from "../../../util/text.js";
import { pathOf } from "../../../util/values.js";
import type { Judge, Policy } from "../../format.js";
import { type BundleChange, patchedBy } from "../change.js";
import type { Comparison } from "../comparison.js";
import type { BundleFact } from "../facts.js";
import { authorOf } from "./draft.js";
import { excessTools, tighten } from "./tighten.js";

const MOST_OPERATIONS = 50;
const TIGHTENING_ROUNDS = 4;

/** An operation, with its index in the patch as it was sent and what has been given up in it. */
interface RepairStep {
  operation: Operation;
  index: number;
  changes: string[];
}

/** A patch as it was applied, with its verdict. */
type Attempt = BundleChange & { verdict: Report["verdict"]; rejecting: BundleFact[] };

/** The nearest patch that passes: tightened first, then without the operations that still offend. */
export function repair(patch: Patch, rejected: BundleChange, policy: Policy, judge: Judge): Repair | null {
  if ((patch.operations ?? []).length > MOST_OPERATIONS) return null;
  const judged = (change: BundleChange): Attempt => ({ ...change, ...judge(change) });
  const attempt = (next: Patch) => judged(patchedBy(next, rejected.comparison.original, policy));
  // The verdict stands without a repair, so running out of steps here is no reason to refuse the request.
  return unlessProblem(() => withBudget(policy.limits, () => search(patch, judged(rejected), attempt))) ?? null;
}

function search(original: Patch, rejected: Attempt, attempt: (patch: Patch) => Attempt): Repair | null {
  const all = (original.operations ?? []).map((operation, index): RepairStep => ({ operation, index, changes: [] }));
  let steps = all;
  let patch = original;
  let last = rejected;
  // After the rounds of tightening, every round drops an operation or ends the search.
  for (let round = 0; ; round++) {
    const tightened = last.verdict === "widened" && round < TIGHTENING_ROUNDS && tightenAll(steps, last);
    if (!tightened) {
      const unwanted = unwantedIn(steps, last);
      if (unwanted.size === 0) break;
      const operations = steps.map(({ operation }) => operation);
      for (const position of orphanedRemovals(rejected.comparison.original.graph, operations, [...unwanted.keys()])) {
        if (!unwanted.has(position)) unwanted.set(position, "what would take its place is dropped");
      }
      for (const [position, why] of unwanted) drop(steps[position], why);
      steps = steps.filter((_, position) => !unwanted.has(position));
    }
    if (steps.length === 0) return null;
    patch = { ...original, operations: steps.map(({ operation }) => operation) };
    last = attempt(patch);
  }
  if (last.verdict !== "accepted" || !last.hasEffect) return null;
  return { patch, changes: [...new Set(all.flatMap(({ changes }) => changes))] };
}

function tightenAll(steps: RepairStep[], { rejecting, comparison }: Attempt): boolean {
  // Taking a tool away settles the other findings about it, so that comes first.
  const aboutTools = rejecting.filter(({ cause }) => cause && excessTools(cause).length > 0);
  return tightenFor(aboutTools, steps, comparison) || tightenFor(rejecting, steps, comparison);
}

/** Tightens the operation behind each finding, and tells whether any changed. */
function tightenFor(facts: BundleFact[], steps: RepairStep[], comparison: Comparison): boolean {
  let anyChanged = false;
  for (const { cause, op_index } of facts) {
    const step = steps[op_index ?? -1];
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
function unwantedIn(steps: RepairStep[], attempt: Attempt): Map<number, string> {
  const { verdict, applyErrors, validation, rejecting, authors } = attempt;
  const indexOf = ({ op_index }: { op_index: number | null }) => op_index;
  const because = (why: string, positions: (number | null | undefined)[]) =>
    new Map(positions.flatMap((position) => (position == null ? [] : [[position, why] as const])));
  switch (verdict) {
    case "not_applied":
      return because("it depends on a dropped one", applyErrors.map(indexOf));
    case "invalid":
      return because(
        "it depends on a dropped one",
        validation.errors.map(({ pointer }) => authorOf(authors, pathOf(pointer))),
      );
    case "widened":
      return because("it widens", rejecting.map(indexOf));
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

/**
 * The positions of the removals that made room for edges which a repair drops. Kept alone, they would turn "a failed
 * check rolls back, in place of paging someone" into "it pages nobody".
 */
function orphanedRemovals(earlier: Graph, patch: readonly Operation[], dropped: readonly number[]): number[] {
  const operations = underEarlierIds(patch);
  const edges = operations.filter((operation) => operation.op === "add_edge");
  const sources = new Set(edges.filter((edge) => dropped.includes(operations.indexOf(edge))).map(({ from }) => from));
  // A way through new nodes begins at the existing node that leads into them.
  for (const id of sources) {
    if (!earlier.byId.has(id)) for (const { from, to } of edges) if (to === id) sources.add(from);
  }
  const removed = new Set(operations.flatMap((operation) => (operation.op === "remove_node" ? operation.node_id : [])));
  const vertices = [...sources].flatMap((id) => earlier.byId.get(id) ?? []);
  const next = vertices.flatMap(({ outgoing }) => outgoing.map(({ to }) => to).filter(({ id }) => removed.has(id)));
  const ledTo = new Set([...ledToFrom(next, ({ to }) => removed.has(to.id))].map(({ id }) => id));
  return operations.flatMap((operation, position) => {
    if (operation.op === "remove_edge") return sources.has(operation.from) ? position : [];
    return operation.op === "remove_node" && ledTo.has(operation.node_id) ? position : [];
  });
}

/** The operations, with each renamed node under the id that it had at the start. */
function underEarlierIds(operations: readonly Operation[]): Operation[] {
  const earlierIds = new Map<string, string>();
  const earlier = (id: string) => earlierIds.get(id) ?? id;
  return operations.map((operation) => {
    if (operation.op === "rename_node") earlierIds.set(operation.new_id, earlier(operation.node_id));
    if ("from" in operation) return { ...operation, from: earlier(operation.from), to: earlier(operation.to) };
    return operation.op === "remove_node" ? { ...operation, node_id: earlier(operation.node_id) } : operation;
  });
}
