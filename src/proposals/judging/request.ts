import { read } from "../../input/read.js";
import { hashOf } from "../../json/canonical.js";
import { jsonText } from "../../render/json.js";
import type { Limits } from "../../support/limits.js";
import { fault, malformed } from "../../support/problem.js";
import { show } from "../../support/words.js";
import { checkLength, checkWorkflowId, LAST_REVISION } from "../bounds.js";

const CHANGE_KINDS = ["patch", "bundle", "revision"] as const;

/** A request to propose, once it is checked. Its change stays text, so that only whoever judges it has to read it. */
export interface Submission {
  workflow: string;
  kind: (typeof CHANGE_KINDS)[number];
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

const refuse = (path: string[], message: string, hint: string) => malformed([fault(path, message, hint)]);

export function readSubmission(body: Uint8Array, limits: Limits): Submission {
  const request = read("ProposalRequest", body, limits);
  const { workflow, bundle, note = null, request_id: requestId = null, base_revision: baseRevision = null } = request;
  checkWorkflowId(workflow);
  checkLength("note", note);
  checkLength("request_id", requestId);
  const [kind, ...others] = CHANGE_KINDS.filter((each) => request[each] != null);
  if (!kind || others.length > 0) {
    const message = kind ? `The proposal has both ${kind} and ${others[0]}.` : "The proposal has no change.";
    throw refuse([], message, "Send exactly one of patch, bundle and revision.");
  }
  for (const field of ["revision", "base_revision"] as const) {
    const number = request[field] ?? 1;
    if (number < 1 || number > LAST_REVISION) throw refuse([field], `${field} is out of range.`, "Count from 1.");
  }
  if (bundle && bundle.id !== workflow) {
    throw refuse(["bundle", "id"], `The bundle's id is not ${show(workflow)}.`, "Make it the same as workflow.");
  }
  const change = { [kind]: request[kind] };
  const requestKey = requestId === null ? null : JSON.stringify(requestId);
  const hashes = { hash: hashOf(request), changeHash: hashOf([workflow, change]) };
  return { workflow, kind, change: jsonText(change), baseRevision, note, requestKey, ...hashes };
}

export function readApproval(body: Uint8Array, limits: Limits): ReviewerInput {
  const { review_hash, reason = null } = read("ApproveRequest", body, limits);
  checkLength("reason", reason);
  return { reason, reviewHash: review_hash };
}

export function readRejection(body: Uint8Array, limits: Limits): ReviewerInput {
  const { reason } = read("RejectRequest", body, limits);
  checkLength("reason", reason);
  if (reason.trim() === "") throw refuse(["reason"], "reason is empty.", "Say why, since the agent reads it.");
  return { reason };
}
