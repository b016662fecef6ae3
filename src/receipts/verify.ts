import { type KeyObject, verify } from "node:crypto";
import { read } from "../input/read.js";
import type { Receipt, ReceiptPredicate } from "../schema/receipt.js";
import type { Limits } from "../support/limits.js";
import { problem } from "../support/problem.js";
import { show } from "../support/words.js";
import { PAYLOAD_TYPE, PREDICATE_TYPE, STATEMENT_TYPE, signedBytes } from "./sign.js";

export interface ReceiptDemands {
  bundleHash: string;
  keys: readonly KeyObject[];
  minRevision?: number;
}

export const unproven = (cause: string) => problem("rejected", cause);

export function isSignedBy({ payload, signatures }: Receipt, key: KeyObject): boolean {
  const signed = signedBytes(Buffer.from(payload, "base64"));
  return signatures.some(({ sig }) => verify(null, signed, key, Buffer.from(sig, "base64")));
}

/** What a receipt says. That proves nothing until its signature is checked. */
export function predicateOf({ payloadType, payload }: Receipt, limits: Limits): ReceiptPredicate {
  if (payloadType !== PAYLOAD_TYPE) throw unproven(`The payload is of the type ${show(payloadType)}.`);
  const { _type, predicateType, predicate } = read("ReceiptStatement", Buffer.from(payload, "base64"), limits);
  if (_type === STATEMENT_TYPE && predicateType === PREDICATE_TYPE) return predicate;
  throw unproven(`This is a statement of the type ${show(predicateType)}, and not a receipt of patchgate's.`);
}

/** The predicate, if and only if one of the keys signed it, it is about this bundle, and it is recent enough. */
export function provenBy(receipt: Receipt, demands: ReceiptDemands, limits: Limits): ReceiptPredicate {
  const { bundleHash, keys, minRevision } = demands;
  if (!keys.some((key) => isSignedBy(receipt, key))) {
    throw unproven("None of the keys signed this receipt, or it was changed after it was signed.");
  }
  const predicate = predicateOf(receipt, limits);
  if (predicate.result !== bundleHash) {
    throw unproven(`The receipt is for another bundle: it names ${show(predicate.result)}, and this is ${bundleHash}.`);
  }
  if (minRevision !== undefined && (predicate.revision ?? 0) < minRevision) {
    const has = predicate.revision === null ? "names no revision" : `is for revision ${predicate.revision}`;
    throw unproven(`The receipt ${has}, and at least ${minRevision} is needed.`);
  }
  return predicate;
}
