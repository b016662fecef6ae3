// Applies a patch to a copy of a bundle, and notes which operation wrote each part of the result.

import type { Operation, Patch } from "../../../schema/patch.js";
import type { ApplyError } from "../../../schema/reports.js";
import { checkLimit, type Limits } from "../../../util/limits.js";
import { show } from "../../../util/text.js";
import { isBlank, type Path, pointerTo } from "../../../util/values.js";
import type { BundleModel } from "../model/bundle.js";
import type { NewIds } from "../renames.js";
import { type Authors, Draft } from "./draft.js";
import { type Failure, Operations } from "./operations.js";

export interface Application {
  /** The bundle as it was, if there is any error. */
  after: BundleModel;
  errors: ApplyError[];
  authors: Authors;
  /** The new id of each node that an operation renamed. No rule reads it: they pair nodes from the bundles alone. */
  newIds: ReadonlyMap<string, string>;
}

/** A bundle that no operation made. */
export function asItIs(after: BundleModel, errors: ApplyError[] = []): Application {
  return { after, errors, authors: new Map(), newIds: new Map() };
}

function applyError(failure: Failure, op_index: number | null = null, op: string | null = null): ApplyError {
  const { code, path, field, message, node = null, hint = null } = failure;
  const place: Path = op_index === null ? field : ["operations", op_index, ...field];
  return { severity: "error", code, op_index, op, path, pointer: pointerTo(place), message, node_id: node, hint };
}

function envelopeErrors({ schema_version, id, operations = [] }: Patch): ApplyError[] {
  const errors: ApplyError[] = [];
  const fail = (code: string, field: string, message: string, hint: string) =>
    errors.push(applyError({ code, path: "patch", field: [field], message, hint }));
  if (schema_version !== 1 && schema_version !== 2) {
    const message = `The patch's schema_version is ${schema_version ?? "missing"}.`;
    fail("unknown_version", "schema_version", message, "Use 1, or 2 to remove or rename.");
  }
  if (isBlank(id)) fail("blank", "id", "The patch's id is blank.", "Give it any name.");
  if (operations.length === 0) fail("missing", "operations", "The patch has no operations.", "Add at least one.");
  return errors;
}

/** A removal may not cut a node off: the next patch would find it unprotected. */
function strandingErrors(
  before: BundleModel,
  after: BundleModel,
  operations: Operation[],
  newIds: NewIds,
): ApplyError[] {
  const lastRemoval = operations.findLastIndex(({ op }) => op === "remove_edge" || op === "remove_node");
  if (lastRemoval < 0) return [];
  const was = before.graph.search();
  const is = after.graph.search();
  return before.graph.vertices
    .flatMap(({ id, index }) => (was[index] && after.graph.byId.get(newIds.get(id) ?? id)) || [])
    .filter(({ index }) => !is[index])
    .map(({ id }) => {
      const message = `No start leads to ${show(id)} any more.`;
      const hint = "Add another edge to it, keep the old one, or remove the node too.";
      const failure = { code: "unreachable", path: `workflow.nodes.${id}`, field: [], node: id, message, hint };
      return applyError(failure, lastRemoval, operations[lastRemoval]?.op);
    });
}

/** Applies the operations in order to a copy, all or none, and reports every one that fails. */
export function apply(before: BundleModel, patch: Patch, limits: Limits): Application {
  const { operations = [] } = patch;
  checkLimit("maxOperations", operations.length, limits);
  const draft = new Draft(before.spec);
  const applier = new Operations(draft, before, patch.schema_version);
  const errors = envelopeErrors(patch);
  for (const [index, operation] of operations.entries()) {
    draft.author = index;
    const failure = applier.apply(operation);
    if (failure) errors.push(applyError(failure, index, operation.op));
  }
  if (errors.length > 0) return asItIs(before, errors);
  const { bundle, authors, newIds } = draft.finish();
  const after = before.revised(bundle);
  const stranded = strandingErrors(before, after, operations, newIds);
  return stranded.length > 0 ? asItIs(before, stranded) : { after, errors, authors, newIds };
}
