import type { KeyObject } from "node:crypto";
import { VERSION } from "../report/report.js";
import type { Review } from "../report/review.js";
import type { Receipt, ReceiptPredicate } from "../schema/receipt.js";
import { unlessProblem } from "../util/errors.js";
import type { Limits } from "../util/limits.js";
import { show, showAsSpelt } from "../util/text.js";
import { publicKeyOf } from "./keys.js";
import { isSignedBy, predicateOf, unproven } from "./receipt.js";

const DAYS_VALID = 14;
const DAY = 86_400_000;
const CLOCK_SKEW = 5 * 60_000;

/** The keys that may approve, by name. */
export type ReviewerKeys = ReadonlyMap<string, KeyObject>;

/** Leaves out what is no public key. A private one would do in its place, but everyone could sign with it. */
export function reviewerKeysOf(reviewers: Record<string, string> = {}): ReviewerKeys {
  const keys = new Map<string, KeyObject>();
  for (const [name, text] of Object.entries(reviewers)) {
    const key = text.includes("PRIVATE KEY") ? undefined : unlessProblem(() => publicKeyOf(text));
    if (key) keys.set(name, key);
  }
  return keys;
}

/** One exact change, which two hashes name, and what a reviewer accepts with it. */
export type ApprovedChange = Pick<ReceiptPredicate, "workflow" | "runtime" | "before" | "result" | "findings">;

/** Where a receipt holds. The same change to another file, or in another repository, was not approved. */
export type Binding = Required<Pick<ReceiptPredicate, "file" | "repository">>;

export const changeIn = ({
  isNewBundle,
  report: { bundle_id, runtime, hashes, capability_delta },
}: Review): ApprovedChange => ({
  workflow: bundle_id,
  runtime,
  before: isNewBundle ? null : hashes.bundle,
  result: hashes.result ?? "",
  findings: capability_delta.widening.map(({ kind, detail, fingerprint }) => ({ kind, detail, fingerprint })),
});

export interface Signing {
  by: string;
  reason: string;
  now: Date;
  /** The hash of the base's config and its ceilings. */
  rules: string;
}

/** What a reviewer signs to approve a change. */
export function predicateFor(change: ApprovedChange, binding: Binding, signing: Signing): ReceiptPredicate {
  const { by, reason, now, rules } = signing;
  return {
    workflow: change.workflow,
    runtime: change.runtime,
    revision: null,
    before: change.before,
    result: change.result,
    previous_receipt: null,
    author: null,
    approved_by: by,
    reason,
    findings: change.findings,
    issued_at: now.toISOString(),
    expires_at: new Date(now.getTime() + DAYS_VALID * DAY).toISOString(),
    version: VERSION,
    rules,
    ...binding,
  };
}

interface ApprovalDemands {
  change: ApprovedChange;
  binding: Binding;
  reviewers: ReviewerKeys;
  now: Date;
  /** Fingerprints of findings that do not follow from the two hashes, so that the receipt must list them. */
  listed: readonly string[];
}

function checkBinding({ file, repository }: ReceiptPredicate, binding: Binding): void {
  if (file === undefined || repository === undefined) throw unproven("It names no file and repository. Approve again.");
  if (repository !== binding.repository) throw unproven("It is for another repository.");
  if (file !== binding.file) throw unproven(`It is for another file: ${showAsSpelt(file)}.`);
}

/** The approval, if and only if a reviewer signed the receipt for exactly this change here, and it is in date. */
export function approvalIn(receipt: Receipt, demands: ApprovalDemands, limits: Limits) {
  const signers = [...demands.reviewers].flatMap(([name, key]) => (isSignedBy(receipt, key) ? name : []));
  const [firstSigner] = signers;
  if (firstSigner === undefined) {
    throw unproven("No key among the base's reviewers signed it, or it was changed after it was signed.");
  }
  const predicate = predicateOf(receipt, limits);
  const { before, result, findings, approved_by, reason, issued_at, expires_at } = predicate;
  const { change } = demands;
  if (result !== change.result) throw unproven("It is for another version of the file. Approve this one.");
  if (before !== change.before) throw unproven("It starts from another version than the base's. Approve again.");
  if (!demands.listed.every((wanted) => findings.some(({ fingerprint }) => fingerprint === wanted))) {
    throw unproven("It does not approve moving the bundle here. Approve again.");
  }
  if (expires_at === null) throw unproven("It has no expires_at, so it is not from patchgate approve.");
  checkBinding(predicate, demands.binding);
  // A clock that ran ahead would have signed for longer than a receipt lasts.
  const isIssued = Date.parse(issued_at) <= demands.now.getTime() + CLOCK_SKEW;
  if (!isIssued)
    throw unproven(`It is issued at ${show(issued_at)}, which is still to come. Check the signer's clock.`);
  const isLive = Date.parse(expires_at) > demands.now.getTime();
  if (!isLive) throw unproven(`It expired at ${show(expires_at)}. Approve again.`);
  // The key says who it was. The name in the receipt only picks among that key's names.
  return { by: signers.find((name) => name === approved_by) ?? firstSigner, reason, issued_at, expires_at };
}
