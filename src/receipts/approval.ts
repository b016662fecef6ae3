import type { KeyObject } from "node:crypto";
import { VERSION } from "../report/report.js";
import type { Review } from "../report/review.js";
import type { Receipt, ReceiptPredicate } from "../schema/receipt.js";
import type { SignedApproval } from "../schema/report.js";
import type { Limits } from "../support/limits.js";
import { unlessProblem } from "../support/problem.js";
import { show } from "../support/words.js";
import { publicKeyOf } from "./keys.js";
import { isSignedBy, predicateOf, unproven } from "./verify.js";

const DAYS_VALID = 14;
const DAY = 86_400_000;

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

/** The two hashes that name one exact change. */
const changeIn = ({ isNewBundle, report: { hashes } }: Review) => ({
  before: isNewBundle ? null : hashes.bundle,
  result: hashes.result ?? "",
});

/** What a reviewer signs to approve all that a review rejects. */
export function predicateFor(review: Review, by: string, reason: string, now: Date): ReceiptPredicate {
  const { bundle_id, capability_delta } = review.report;
  return {
    workflow: bundle_id,
    revision: null,
    ...changeIn(review),
    previous_receipt: null,
    author: null,
    approved_by: by,
    reason,
    findings: capability_delta.widening.map(({ kind, detail, fingerprint }) => ({ kind, detail, fingerprint })),
    issued_at: now.toISOString(),
    expires_at: new Date(now.getTime() + DAYS_VALID * DAY).toISOString(),
    version: VERSION,
  };
}

export interface ApprovalDemands {
  review: Review;
  reviewers: ReviewerKeys;
  now: Date;
  /** Fingerprints of findings that do not follow from the two hashes, so that the receipt must list them. */
  listed: readonly string[];
}

/** The approval, if and only if a reviewer signed the receipt for exactly this change, and it has not expired. */
export function approvalIn(
  receipt: Receipt,
  demands: ApprovalDemands,
  limits: Limits,
): Omit<SignedApproval, "receipt"> {
  const signers = [...demands.reviewers].flatMap(([name, key]) => (isSignedBy(receipt, key) ? name : []));
  const [firstSigner] = signers;
  if (firstSigner === undefined) {
    throw unproven("No key among the base's reviewers signed it, or it was changed after it was signed.");
  }
  const { before, result, findings, approved_by, reason, issued_at, expires_at } = predicateOf(receipt, limits);
  const change = changeIn(demands.review);
  if (result !== change.result) throw unproven("It is for another version of the bundle. Approve this one.");
  if (before !== change.before) throw unproven("It starts from another version than the base's. Approve again.");
  if (!demands.listed.every((wanted) => findings.some(({ fingerprint }) => fingerprint === wanted))) {
    throw unproven("It does not approve moving the bundle here. Approve again.");
  }
  if (expires_at === null) throw unproven("It has no expires_at, so it is not from patchgate approve.");
  const isLive = Date.parse(expires_at) > demands.now.getTime();
  if (!isLive) throw unproven(`It expired at ${show(expires_at)}. Approve again.`);
  // The key says who it was. The name in the receipt only picks among that key's names.
  return { by: signers.find((name) => name === approved_by) ?? firstSigner, reason, issued_at, expires_at };
}
