// Reads and checks the bodies that propose a change, or decide on one.

import { formatFor, idOf } from "../formats/index.js";
import { read } from "../schema/read.js";
import type { ProposalRequest, StateRequest } from "../schema/requests.js";
import { runtimeOf } from "../schema/runtime-of.js";
import { fault, faultsOf, malformed } from "../util/errors.js";
import { hashOf, jsonText } from "../util/json/print.js";
import type { Limits } from "../util/limits.js";
import { show, showAll } from "../util/text.js";
import type { ProposedChange } from "./judge.js";
import { checkLength, checkTokenName, checkWorkflowId, LAST_REVISION } from "./limits.js";

const CHANGE_KINDS = ["patch", "bundle", "revision"] as const;

type ChangeKind = (typeof CHANGE_KINDS)[number];

/** A request to propose, once it is checked. Its change stays text, so that only whoever judges it has to read it. */
export interface Submission {
  workflow: string;
  kind: ChangeKind;
  /** Only if the change is a whole document. */
  runtime: string | null;
  change: string;
  baseRevision: number | null;
  note: string | null;
  /** The `request_id` as the store keeps it. */
  requestKey: string | null;
  /** Of the whole request. */
  hash: string;
  changeHash: string;
}

export interface ReviewerInput {
  reason: string | null;
  /** Only an approval has one. */
  reviewHash?: string;
}

export type StateInput = Pick<StateRequest, "state" | "reason">;

export interface BulkInput {
  author: string;
  workflow?: string;
  reason: string;
}

const refuse = (path: string[], message: string, hint: string) => malformed([fault(path, message, hint)]);

/** The one change that a request has, of these kinds. */
export function changeIn(
  request: Pick<ProposalRequest, ChangeKind>,
  kinds: readonly ChangeKind[],
  workflow: string,
  limits: Limits,
): ProposedChange {
  const [kind, other] = kinds.filter((each) => request[each] != null);
  if (!kind || other) {
    const message = kind ? `The request has both ${kind} and ${other}.` : "The request has no change.";
    throw refuse([], message, `Send exactly one of ${showAll(kinds)}.`);
  }
  const { bundle } = request;
  if (bundle && idOf(bundle, { id: workflow }) !== workflow) {
    throw refuse(["bundle", "id"], `The bundle's id is not ${show(workflow)}.`, "Make it the same as workflow.");
  }
  const faults = bundle ? faultsOf(() => formatFor(bundle).open(bundle, { limits })) : [];
  if (faults.length > 0) throw malformed(faults.map((each) => ({ ...each, pointer: `/bundle${each.pointer}` })));
  return { [kind]: request[kind] };
}

/** What a repeat is known by. */
export const changeHashOf = (workflow: string, change: ProposedChange): string => hashOf([workflow, change]);

/** A workflow's history is of one runtime, since there is no comparing two. */
export function refuseOtherRuntime(workflow: string, stored: string | undefined, sent: string | null): void {
  if (stored === undefined || sent === null || sent === stored) return;
  const message = `${show(workflow)} is ${stored}'s, and this document is ${sent}'s.`;
  throw refuse(["bundle"], message, "Propose it as a new workflow, under another id.");
}

export function readSubmission(body: Uint8Array, limits: Limits): Submission {
  const request = read("ProposalRequest", body, limits);
  const { workflow, bundle, note = null, request_id: requestId = null, base_revision: baseRevision = null } = request;
  checkWorkflowId(workflow);
  checkLength("note", note);
  checkLength("request_id", requestId);
  const change = changeIn(request, CHANGE_KINDS, workflow, limits);
  for (const field of ["revision", "base_revision"] as const) {
    const number = request[field] ?? 1;
    if (number < 1 || number > LAST_REVISION) throw refuse([field], `${field} is out of range.`, "Count from 1.");
  }
  return {
    workflow,
    kind: Object.keys(change)[0] as ChangeKind,
    runtime: bundle ? runtimeOf(bundle) : null,
    change: jsonText(change),
    baseRevision,
    note,
    requestKey: requestId === null ? null : JSON.stringify(requestId),
    hash: hashOf(request),
    changeHash: changeHashOf(workflow, change),
  };
}

export function readApproval(body: Uint8Array, limits: Limits): ReviewerInput {
  const { review_hash, reason = null } = read("ApproveRequest", body, limits);
  checkLength("reason", reason);
  return { reason, reviewHash: review_hash };
}

function checkReason(reason: string, readers: string): string {
  checkLength("reason", reason);
  if (reason.trim() === "") throw refuse(["reason"], "reason is empty.", `Say why, since ${readers} it.`);
  return reason;
}

export const readRejection = (body: Uint8Array, limits: Limits): ReviewerInput => ({
  reason: checkReason(read("RejectRequest", body, limits).reason, "the agent reads"),
});

export function readBulkRejection(body: Uint8Array, limits: Limits): BulkInput {
  const { author, workflow, reason } = read("RejectAllRequest", body, limits);
  return {
    author: checkTokenName("author", author),
    workflow: workflow == null ? undefined : checkWorkflowId(workflow),
    reason: checkReason(reason, "the agent reads"),
  };
}

export function readState(body: Uint8Array, limits: Limits): StateInput {
  const { state, reason } = read("StateRequest", body, limits);
  return { state, reason: checkReason(reason, "the audit keeps") };
}
