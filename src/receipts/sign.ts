import { hash, sign } from "node:crypto";
import type { Receipt, ReceiptPredicate, ReceiptStatement } from "../schema/receipt.js";
import type { SigningKey } from "./keys.js";

export const PAYLOAD_TYPE = "application/vnd.in-toto+json";
export const STATEMENT_TYPE = "https://in-toto.io/Statement/v1";
export const PREDICATE_TYPE = "urn:patchgate:receipt:v1";

/** What DSSE signs. */
export const signedBytes = (payload: Buffer): Buffer =>
  Buffer.concat([Buffer.from(`DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${payload.length} `), payload]);

/** What the next revision's receipt names this one by. */
export const linkTo = ({ payload }: Receipt): string => `sha256:${hash("sha256", Buffer.from(payload, "base64"))}`;

export function signReceipt(bundleFile: string | Uint8Array, predicate: ReceiptPredicate, key: SigningKey): Receipt {
  const statement: ReceiptStatement = {
    _type: STATEMENT_TYPE,
    subject: [{ name: predicate.workflow, digest: { sha256: hash("sha256", bundleFile) } }],
    predicateType: PREDICATE_TYPE,
    predicate,
  };
  const payload = Buffer.from(JSON.stringify(statement)).toString("base64");
  return withSignature({ payloadType: PAYLOAD_TYPE, payload, signatures: [] }, key);
}

export function withSignature(receipt: Receipt, { privateKey, keyid }: SigningKey): Receipt {
  const sig = sign(null, signedBytes(Buffer.from(receipt.payload, "base64")), privateKey).toString("base64");
  return { ...receipt, signatures: [...receipt.signatures, { keyid, sig }] };
}
