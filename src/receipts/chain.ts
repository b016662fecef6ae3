// Checks what a service says of a stored workflow against the keys alone: one revision, or each in turn from the first.

import { hash, type KeyObject } from "node:crypto";
import { read } from "../schema/read.js";
import type { Receipt, ReceiptPredicate } from "../schema/receipt.js";
import { problemIn } from "../util/errors.js";
import type { Limits } from "../util/limits.js";
import { show } from "../util/text.js";
import { linkTo, signedStatement, unproven } from "./receipt.js";

export interface Trust {
  workflow: string;
  keys: readonly KeyObject[];
  limits: Limits;
}

/** What a receipt from a store proves. */
export interface SignedRevision {
  predicate: ReceiptPredicate & { revision: number };
  /** The SHA-256 of the bundle's bytes. */
  digest: string | undefined;
  /** What the next revision's receipt names this one by. */
  link: string;
}

/** One that is damaged proves nothing. */
function receiptIn(bytes: Uint8Array, limits: Limits): Receipt {
  try {
    return read("Receipt", bytes, limits);
  } catch (error) {
    const { code, detail } = problemIn(error);
    throw code === "malformed" ? unproven(`The receipt cannot be read: ${detail}`) : error;
  }
}

/** Throws unless one of the keys signed the receipt, for a revision of this workflow. */
export function revisionIn(bytes: Uint8Array, { workflow, keys, limits }: Trust): SignedRevision {
  const receipt = receiptIn(bytes, limits);
  const { predicate, subject } = signedStatement(receipt, keys, limits);
  const { revision } = predicate;
  if (predicate.workflow !== workflow)
    throw unproven(`The receipt is for another workflow: ${show(predicate.workflow)}.`);
  if (revision === null) throw unproven("The receipt names no revision, so it is not from a store.");
  return { predicate: { ...predicate, revision }, digest: subject[0]?.digest.sha256, link: linkTo(receipt) };
}

/** An old receipt stays signed for good, so only one who knows of a later revision can refuse it. */
export function checkNotBehind({ predicate: { revision } }: SignedRevision, known: number): void {
  if (revision < known)
    throw unproven(`The service offers revision ${revision}, and revision ${known} was pulled before.`);
}

/** Who made and who allowed a revision, as its event says. */
export type Claim = Pick<ReceiptPredicate, "author" | "approved_by" | "reason">;

/** No key signs an event, so it counts only if its receipt says the same. */
export function checkClaim({ predicate }: SignedRevision, claim: Claim): void {
  if ((["author", "approved_by", "reason"] as const).every((field) => claim[field] === predicate[field])) return;
  throw unproven("Its event names another author, reviewer or reason than its receipt.");
}

/** A store serves the very bytes that it signed. */
export function checkBundle(bytes: Uint8Array, { digest }: SignedRevision): void {
  if (hash("sha256", bytes) !== digest) throw unproven("The bundle is not the one that its receipt is for.");
}

/** Throws unless a revision comes right after `previous`, or with none is the first. */
export function checkFollows({ predicate }: SignedRevision, previous: SignedRevision | undefined): void {
  const { revision, previous_receipt, before } = predicate;
  if (revision !== (previous?.predicate.revision ?? 0) + 1)
    throw unproven(`The receipt is that of revision ${revision}.`);
  if (previous_receipt === (previous?.link ?? null) && before === (previous?.predicate.result ?? null)) return;
  throw unproven("The receipt follows another than the one before it, so the history has been replaced.");
}
