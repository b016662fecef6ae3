import { z } from "zod";
import { count, mapOf, named, text } from "./fields.js";

export const Receipt = z
  .object({
    payloadType: text,
    payload: text.describe("An in-toto statement, in base64."),
    signatures: z.array(z.object({ keyid: text.optional(), sig: text })),
  })
  .meta({ id: "Receipt", description: "A DSSE envelope, signed with Ed25519." });

export const approvedFindings = z.array(z.object({ kind: text, detail: text, fingerprint: text }));

const ReceiptPredicate = named("ReceiptPredicate", {
  workflow: text,
  runtime: text.optional().describe("Absent for a config. An older release left it out, and signed only Harn bundles."),
  revision: count.nullable(),
  before: text.nullable().describe("The hash of the bundle that was replaced. Null for a new workflow."),
  result: text.describe("The bundle's hash."),
  previous_receipt: text.nullable().describe("The SHA-256 of the decoded payload of the revision before."),
  author: text.nullable(),
  approved_by: text.nullable().describe("Null for a change that needed no person."),
  reason: text.nullable(),
  findings: approvedFindings.describe("What was approved."),
  issued_at: text,
  expires_at: text.nullable(),
  version: text,
  rules: text.optional().describe("The hash of the operator's rules that were in force. An older release left it out."),
  file: text.optional().describe("From patchgate approve: the path from the repository's root."),
  repository: text.optional().describe("From patchgate approve: the first commit, by first parents."),
});

export const ReceiptStatement = z
  .object({
    _type: text,
    subject: z.array(z.object({ name: text, digest: mapOf(text) })),
    predicateType: text,
    predicate: ReceiptPredicate,
  })
  .meta({ id: "ReceiptStatement", description: "The payload of a receipt: an in-toto statement." });

export type Receipt = z.output<typeof Receipt>;
export type ReceiptPredicate = z.output<typeof ReceiptPredicate>;
export type ReceiptStatement = z.output<typeof ReceiptStatement>;
