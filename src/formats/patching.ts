// What applying a patch is for every format: its envelope, its errors, and a result that cannot be read.

import type { WorkflowDocument } from "../schema/document.js";
import type { NamedOperation, Operation, Patch, PatchOrList } from "../schema/patch.js";
import { check } from "../schema/read.js";
import type { ApplyError, Diagnostic } from "../schema/reports.js";
import { runtimeOf } from "../schema/runtime-of.js";
import { type Fault, fault, faultsOf, malformed } from "../util/errors.js";
import { Authors, JsonDraft } from "../util/json/draft.js";
import { isJsonPatch, isOutdated, JsonPatcher, type JsonPatchOperation } from "../util/json/patch.js";
import { checkLimit, type Limits } from "../util/limits.js";
import { dotted, isBlank, type Path, pathOf, pointerTo } from "../util/values.js";
import type { Change, Validation } from "./format.js";

const JSON_PATCH_VERSION = 3;
const VERSIONS: unknown[] = [1, 2, JSON_PATCH_VERSION];

export const asPatch = (sent: PatchOrList): Patch =>
  Array.isArray(sent) ? { schema_version: JSON_PATCH_VERSION, id: "json-patch", operations: sent } : sent;

export const operationsOf = (sent: PatchOrList): Operation[] => asPatch(sent).operations ?? [];

export const pathOfOperation = (sent: PatchOrList, index: number): Path =>
  Array.isArray(sent) ? [index] : ["operations", index];

/** Why an operation failed. `path` and `node` are in the document; `field` is the operation's own. */
export interface Failure {
  code: string;
  path: string;
  field: string[];
  message: string;
  node?: string;
  hint?: string;
}

/** Without an index, the failure is the whole patch's. */
export function applyError(failure: Failure, patch: PatchOrList, op_index: number | null = null): ApplyError {
  const { code, path, field, message, node = null, hint = null } = failure;
  const pointer = pointerTo(op_index === null ? field : [...pathOfOperation(patch, op_index), ...field]);
  const op = operationsOf(patch)[op_index ?? -1]?.op ?? null;
  return { severity: "error", code, op_index, op, path, pointer, message, node_id: node, hint };
}

function envelopeFailures({ schema_version, id, operations = [] }: Patch): Failure[] {
  const failures: Failure[] = [];
  const fail = (code: string, field: string, message: string, hint: string) =>
    failures.push({ code, path: "patch", field: [field], message, hint });
  if (!VERSIONS.includes(schema_version)) {
    const message = `The patch's schema_version is ${schema_version ?? "missing"}.`;
    fail("unknown_version", "schema_version", message, "Use 3, which has every operation.");
  }
  if (isBlank(id)) fail("blank", "id", "The patch's id is blank.", "Give it any name.");
  if (operations.length === 0 && schema_version !== JSON_PATCH_VERSION) {
    fail("missing", "operations", "The patch has no operations.", "Add at least one.");
  }
  return failures;
}

/** How a format applies each sort of operation to its draft. */
export interface Applier {
  jsonPatch(operation: JsonPatchOperation): Failure | undefined;
  named(operation: NamedOperation): Failure | undefined;
}

/** Applies the operations in order, and reports every one that fails. */
export function applyAll(sent: PatchOrList, draft: JsonDraft, applier: Applier, limits: Limits): ApplyError[] {
  const patch = asPatch(sent);
  const { schema_version: version, operations = [] } = patch;
  checkLimit("maxOperations", operations.length, limits);

  function apply(operation: Operation): Failure | undefined {
    if (!isJsonPatch(operation)) return applier.named(operation);
    if (version !== 1 && version !== 2) return applier.jsonPatch(operation);
    const message = `A version ${version} patch cannot hold ${operation.op}, which is JSON Patch.`;
    const hint = `Set the patch's schema_version to ${JSON_PATCH_VERSION}.`;
    return { code: "unknown_version", path: operation.path, field: ["op"], message, hint };
  }

  const errors = envelopeFailures(patch).map((failure) => applyError(failure, sent));
  for (const [index, operation] of operations.entries()) {
    draft.author = index;
    const failure = apply(operation);
    if (failure) errors.push(applyError(failure, sent, index));
  }
  return errors;
}

/** JSON Patch can make anything of a document. These are the reasons why a result is no longer this runtime's. */
export function faultsOfResult(result: unknown, runtime: string, limits: Limits): Fault[] {
  let found = runtime;
  const faults = faultsOf(() => {
    found = runtimeOf(check("WorkflowDocument", result ?? null, limits));
  });
  if (found === runtime) return faults;
  return [fault([], `The result is ${found}'s, and the workflow is ${runtime}'s.`, "Start another workflow for it.")];
}

/** Applies a patch to a document that has no operations of its own. `hint` is for whoever sends one of Harn's. */
export function applyJsonPatch<Doc extends WorkflowDocument>(
  patch: PatchOrList,
  document: Doc,
  hint: string,
  limits: Limits,
) {
  const runtime = runtimeOf(document);
  const draft = new JsonDraft(document);
  const patcher = new JsonPatcher(draft, limits);

  function refuse({ op }: NamedOperation): never {
    const message = `${op} edits a Harn workflow, and this document is ${runtime}'s.`;
    throw malformed([fault(["patch", ...pathOfOperation(patch, draft.author), "op"], message, hint)]);
  }

  const applyErrors = applyAll(patch, draft, { jsonPatch: (each) => patcher.apply(each), named: refuse }, limits);
  const isApplied = applyErrors.length === 0;
  return {
    /** It is a `Doc` only if there are no errors and no misfits. */
    result: draft.current,
    applyErrors,
    misfits: isApplied ? faultsOfResult(draft.current, runtime, limits) : [],
    authors: isApplied ? draft.authors() : Authors.NONE,
    writes: draft.writes,
  };
}

export const jsonPatchOverwrites = (patch: PatchOrList, base: unknown, current: unknown): boolean =>
  isOutdated(operationsOf(patch).filter(isJsonPatch), base, current);

/** A result that cannot be read is invalid, and there is nothing to compare. */
export function withUnreadResult<Unchanged extends Change<unknown>>(
  unchanged: Unchanged,
  faults: readonly (Fault & Pick<Diagnostic, "location">)[],
  authors: Authors,
): Unchanged {
  const errors = faults.map(({ pointer, message, hint, location }): Diagnostic => {
    const path = pathOf(pointer);
    const place = { path: dotted(path), pointer, node_id: null, ...(location && { location }) };
    return { severity: "error", code: "unreadable", message, hint, ...place, op_index: authors.behind(path) ?? null };
  });
  const report = () => ({ ...unchanged.validation.report(), valid: false, errors, warnings: [] });
  return {
    ...unchanged,
    hasResult: false,
    gains: [],
    notices: [],
    validation: { ...unchanged.validation, valid: false, errors, report },
  };
}

/** A deleted document's stand-in is never run, so nothing in it is a fault. */
export function asValid({ id, report }: Validation): Validation {
  return { id, valid: true, errors: [], report: () => ({ ...report(), valid: true, errors: [], warnings: [] }) };
}
