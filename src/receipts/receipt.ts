// `receipts/` signs and verifies the record of an approval. A receipt is an in-toto statement in a DSSE envelope,
// signed with Ed25519, so a host can check it offline and with other tools.

import { hash, type KeyObject, sign, verify } from "node:crypto";
import { read } from "../schema/read.js";
import type { Receipt, ReceiptPredicate, ReceiptStatement } from "../schema/receipt.js";
import { problem } from "../util/errors.js";
import type { Limits } from "../util/limits.js";
import { show, visible } from "../util/text.js";
import type { SigningKey } from "./keys.js";

const PAYLOAD_TYPE = "application/vnd.in-toto+json";
const STATEMENT_TYPE = "https://in-toto.io/Statement/v1";
const PREDICATE_TYPE = "urn:patchgate:receipt:v1";

/** What DSSE signs. */
const signedBytes = (payload: Buffer): Buffer =>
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

interface ReceiptDemands {
  bundleHash: string;
  keys: readonly KeyObject[];
  minRevision?: number;
}

export const unproven = (cause: string) => problem("rejected", cause);

export function isSignedBy({ payload, signatures }: Receipt, key: KeyObject): boolean {
  const signed = signedBytes(Buffer.from(payload, "base64"));
  return signatures.some(({ sig }) => verify(null, signed, key, Buffer.from(sig, "base64")));
}

function statementOf({ payloadType, payload }: Receipt, limits: Limits): ReceiptStatement {
  if (payloadType !== PAYLOAD_TYPE) throw unproven(`The payload is of the type ${show(payloadType)}.`);
  const statement = read("ReceiptStatement", Buffer.from(payload, "base64"), limits);
  const { _type, predicateType } = statement;
  if (_type === STATEMENT_TYPE && predicateType === PREDICATE_TYPE) return statement;
  throw unproven(`This is a statement of the type ${show(predicateType)}, and not a receipt of patchgate's.`);
}

/** What a receipt says. That proves nothing until its signature is checked. */
export const predicateOf = (receipt: Receipt, limits: Limits): ReceiptPredicate =>
  statementOf(receipt, limits).predicate;

/** What a receipt says, if one of the keys signed it. */
export function signedStatement(receipt: Receipt, keys: readonly KeyObject[], limits: Limits): ReceiptStatement {
  if (keys.some((key) => isSignedBy(receipt, key))) return statementOf(receipt, limits);
  throw unproven("None of the keys signed this receipt, or it was changed after it was signed.");
}

/** The predicate, if and only if one of the keys signed it, it is about this bundle, and it is recent enough. */
export function provenBy(receipt: Receipt, demands: ReceiptDemands, limits: Limits): ReceiptPredicate {
  const { bundleHash, keys, minRevision } = demands;
  const { predicate } = signedStatement(receipt, keys, limits);
  if (predicate.result !== bundleHash) {
    throw unproven(`The receipt is for another bundle: it names ${show(predicate.result)}, and this is ${bundleHash}.`);
  }
  if (minRevision !== undefined && (predicate.revision ?? 0) < minRevision) {
    const has = predicate.revision === null ? "names no revision" : `is for revision ${predicate.revision}`;
    throw unproven(`The receipt ${has}, and at least ${minRevision} is needed.`);
  }
  return predicate;
}

/** Who approved what, and when. */
export function receiptText(predicate: ReceiptPredicate): string {
  const { workflow, revision, author, approved_by, reason, findings, issued_at } = predicate;
  const lines = [
    `Verified: ${show(workflow)}${revision === null ? "" : `, revision ${revision}`}.`,
    author !== null && `Proposed by ${show(author)}.`,
    approved_by === null
      ? `Applied at ${issued_at}. It needed no person.`
      : `Approved by ${show(approved_by)} at ${issued_at}.`,
    reason && `Reason: ${JSON.stringify(reason)}`,
    ...findings.map(({ kind, detail }) => `  - [${kind}] ${detail}`),
  ];
  return lines.flatMap((line) => (line ? `${visible(line)}\n` : [])).join("");
}
