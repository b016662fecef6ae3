// Applies a patch to a copy of a bundle, and notes which operation wrote each part of the result.

import { ledToFrom } from "../../../graph/graph.js";
import type { Operation, PatchOrList } from "../../../schema/patch.js";
import type { ApplyError } from "../../../schema/reports.js";
import { VALIDATORS } from "../../../schema/validators.js";
import type { Fault } from "../../../util/errors.js";
import { Authors, type Write } from "../../../util/json/draft.js";
import { isJsonPatch, JsonPatcher, type JsonPatchOperation, pointersIn } from "../../../util/json/patch.js";
import { checkLimit, type Limits, spendOnText } from "../../../util/limits.js";
import { show } from "../../../util/text.js";
import { listOr, pathOf, pointerTo, valueAt } from "../../../util/values.js";
import {
  type Applier,
  applyAll,
  applyError,
  asPatch,
  type Failure,
  faultsOfResult,
  operationsOf,
} from "../../patching.js";
import type { BundleModel } from "../model/bundle.js";
import { Draft, EDGES, lostEdges, NODES } from "./draft.js";
import { Operations } from "./operations.js";

export interface Application {
  /** The bundle as it was, if there is any error or fault. */
  after: BundleModel;
  errors: ApplyError[];
  /** Why the result cannot be read. */
  faults: Fault[];
  authors: Authors;
  writes: readonly Write[];
  /** The new id of each node that an operation renamed. No rule reads it: they pair nodes from the bundles alone. */
  newIds: ReadonlyMap<string, string>;
}

/** A bundle that no operation made. */
export function asItIs(after: BundleModel, errors: ApplyError[] = []): Application {
  return { after, errors, faults: [], authors: Authors.NONE, writes: [], newIds: new Map() };
}

/** Applies the operations in order to a copy, all or none, and reports every one that fails. */
export function apply(before: BundleModel, patch: PatchOrList, limits: Limits): Application {
  const draft = new Draft(before.spec);
  const errors = applyAll(patch, draft, applierFor(draft, before, asPatch(patch).schema_version, limits), limits);
  if (errors.length > 0) return asItIs(before, errors);

  const { result, newIds } = draft.finish();
  const authors = draft.authors();
  const faults = operationsOf(patch).some(isJsonPatch) ? faultsOfResult(result, "harn", limits) : [];
  if (faults.length > 0) return { ...asItIs(before), faults, authors };
  const applied = { after: before.revised(result), errors, faults, authors, writes: draft.writes, newIds };
  const stranded = strandingErrors(before, applied, patch);
  return stranded.length > 0 ? asItIs(before, stranded) : applied;
}

const UNREADABLE: Failure = {
  code: "unreadable",
  path: "",
  field: [],
  message: "An earlier operation left something that is no bundle, and a named operation needs one.",
  hint: "Mend that operation, or put this one before it.",
};

function applierFor(draft: Draft, before: BundleModel, version: number | undefined, limits: Limits): Applier {
  const patcher = new JsonPatcher(draft, limits);
  const operations = new Operations(draft, before, version);
  /** What JSON Patch has written since the draft was last known to be a bundle, or not to be one. */
  let unchecked: Write[] = [];
  let isBundle = true;

  return {
    jsonPatch(operation) {
      const written = draft.writes.length;
      const failure = applyByPointer(operation, draft, patcher);
      unchecked.push(...draft.writes.slice(written));
      checkLimit("maxNodes", draft.nodeCount, limits, patcher.subject);
      checkLimit("maxEdges", listOr(valueAt(draft.current, EDGES)).length, limits, patcher.subject);
      return failure;
    },
    named(operation) {
      if (unchecked.length > 0) isBundle = (isBundle && unchecked.every(fitsItsPlace)) || fitsSchema(draft.current);
      unchecked = [];
      return isBundle ? operations.apply(operation) : UNREADABLE;
    },
  };
}

function applyByPointer(operation: JsonPatchOperation, draft: Draft, patcher: JsonPatcher): Failure | undefined {
  const edges = `${pointerTo(EDGES)}/`;
  const seesEdges = (pointer: string) => edges.startsWith(`${pointer}/`) || pointer.startsWith(edges);
  if (pointersIn(operation).some(seesEdges)) draft.writeEdges();

  const [id, newId] = operation.op === "move" ? pointersIn(operation).map(nodeIdIn) : [];
  if (id === undefined || newId === undefined) return patcher.apply(operation);
  return draft.noteRename(id, newId, () => patcher.apply(operation));
}

function nodeIdIn(pointer: string): string | undefined {
  const path = pathOf(pointer);
  return pointerTo(path.slice(0, -1)) === pointerTo(NODES) ? path.at(-1) : undefined;
}

function fitsSchema(value: unknown): boolean {
  spendOnText(value);
  return VALIDATORS.Bundle(value);
}

/** Checks one write, as a bundle that holds nothing else. The whole would be too slow to check after each. */
function fitsItsPlace({ path, is }: Write): boolean {
  if (path.length === 0) return false;
  if (is === undefined) return true;
  const alone = path.reduceRight((inner: unknown, key) => (typeof key === "number" ? [inner] : { [key]: inner }), is);
  return fitsSchema({ schema_version: 1, ...(alone as object) });
}

const isNamedRemoval = (operation: Operation | undefined) =>
  operation?.op === "remove_edge" || operation?.op === "remove_node";

/** A named removal may not cut a node off, which is seldom meant. What JSON Patch cuts off is judged as an edit is. */
function strandingErrors(
  before: BundleModel,
  { after, authors, newIds }: Application,
  patch: PatchOrList,
): ApplyError[] {
  const operations = operationsOf(patch);
  const lastRemoval = operations.findLastIndex(isNamedRemoval);
  if (lastRemoval < 0) return [];
  const was = before.graph.search();
  const is = after.graph.search();
  const isCutByName = (id: string) => isNamedRemoval(operations[authors.at(lostEdges("to", id)) ?? -1]);
  const cutOff = ledToFrom(after.graph.vertices.filter(({ id, index }) => !is[index] && isCutByName(id)));
  return before.graph.vertices
    .flatMap(({ id, index }) => (was[index] && after.graph.byId.get(newIds.get(id) ?? id)) || [])
    .filter((vertex) => !is[vertex.index] && cutOff.has(vertex))
    .map(({ id }) => {
      const message = `No start leads to ${show(id)} any more.`;
      const hint = "Add another edge to it, keep the old one, or remove the node too.";
      const failure = { code: "unreachable", path: `workflow.nodes.${id}`, field: [], node: id, message, hint };
      return applyError(failure, patch, lastRemoval);
    });
}
