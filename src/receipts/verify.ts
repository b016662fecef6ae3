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

const unproven = (cause: string) => problem("rejected", cause);

/** The predicate, if and only if one of the keys signed it, it is about this bundle, and it is recent enough. */
export function provenBy(receipt: Receipt, demands: ReceiptDemands, limits: Limits): ReceiptPredicate {
  const { bundleHash, keys, minRevision } = demands;
  if (receipt.payloadType !== PAYLOAD_TYPE) throw unproven(`The payload is of the type ${show(receipt.payloadType)}.`);
  const payload = Buffer.from(receipt.payload, "base64");
  const signed = signedBytes(payload);
  const isSigned = receipt.signatures.some(({ sig }) =>
    keys.some((key) => verify(null, signed, key, Buffer.from(sig, "base64"))),
  );
  if (!isSigned) throw unproven("None of the keys signed this receipt, or it was changed after it was signed.");
  const { _type, predicateType, predicate } = read("ReceiptStatement", payload, limits);
  if (_type !== STATEMENT_TYPE || predicateType !== PREDICATE_TYPE) {
    throw unproven(`This is a statement of the type ${show(predicateType)}, and not a receipt of patchgate's.`);
  }
  if (predicate.result !== bundleHash) {
    throw unproven(`The receipt is for another bundle: it names ${show(predicate.result)}, and this is ${bundleHash}.`);
  }
  if (minRevision !== undefined && (predicate.revision ?? 0) < minRevision) {
    const has = predicate.revision === null ? "names no revision" : `is for revision ${predicate.revision}`;
    throw unproven(`The receipt ${has}, and at least ${minRevision} is needed.`);
  }
  return predicate;
}
