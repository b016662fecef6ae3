// `schema/` defines every input and answer, in zod. `npm run generate` writes `schemas/` and `openapi.yaml` from it,
// and the build compiles those to the validators that `read.ts` uses. This file has the requests.

import { z } from "zod";
import { RuntimeFiles, WorkflowDocument } from "./document.js";
import { count, flag, json, mapOf, text, texts } from "./fields.js";
import { LEVELS, WORKFLOW_STATES } from "./orders.js";
import { PatchOrList } from "./patch.js";
import { Ceiling } from "./policies.js";

const request = <Fields extends z.ZodRawShape>(id: string, fields: Fields) =>
  z.strictObject({ $schema: text.optional(), ...fields }).meta({ id });

const parent_ceiling = Ceiling.nullish();
const waive = z.array(text).nullish().describe("Fingerprints of widenings that a person accepts.");

export const Call = z
  .strictObject({
    node_id: text,
    tool: text,
    injected: flag.nullish().describe("The host supplies the tool, so the node need not hold it."),
    inner: flag.nullish().describe("Another tool makes the call."),
    capability: text.nullish().describe("Such as process.exec."),
    side_effect_level: z.enum(LEVELS).nullish(),
    path: text.nullish(),
    args: mapOf(json).nullish(),
    session_verified: flag.nullish(),
    backend: text.nullish(),
  })
  .meta({ id: "Call", description: "One tool call. What it leaves out is not checked." });

export const PatchRequest = request("PatchRequest", {
  bundle: WorkflowDocument,
  patch: PatchOrList,
  parent_ceiling,
  expect_bundle_hash: text.nullish().describe("Refuse the request unless hashes.bundle is this."),
  waive,
});
export const BundleRequest = request("BundleRequest", { bundle: WorkflowDocument });
export const CeilingRequest = request("CeilingRequest", { bundle: WorkflowDocument, parent_ceiling });
export const CompareRequest = request("CompareRequest", {
  before: WorkflowDocument,
  after: WorkflowDocument,
  parent_ceiling,
  waive,
});
export const DecideRequest = request("DecideRequest", { bundle: WorkflowDocument, call: Call });

export const ProposalRequest = request("ProposalRequest", {
  workflow: text.describe("The workflow's id. A Harn bundle must have the same one."),
  patch: PatchOrList.nullish().describe("Send exactly one of patch, bundle and revision."),
  bundle: WorkflowDocument.nullish().describe("Replaces the whole document, or starts a workflow."),
  revision: count.nullish().describe("Rolls back to this revision."),
  base_revision: count.nullish().describe("The revision that the author read."),
  note: text.nullish().describe("For the reviewer. Up to 4,000 characters."),
  request_id: text.nullish().describe("Makes the request safe to repeat. Up to 200 characters."),
});
export const DryRunRequest = request("DryRunRequest", {
  patch: PatchOrList.nullish().describe("Send exactly one of patch and bundle."),
  bundle: WorkflowDocument.nullish(),
});
export const ApproveRequest = request("ApproveRequest", {
  review_hash: text.describe("From the proposal, as it was shown."),
  reason: text.nullish().describe("Up to 4,000 characters."),
});
const reason = text.describe("Up to 4,000 characters.");
export const RejectRequest = request("RejectRequest", { reason });
export const RejectAllRequest = request("RejectAllRequest", {
  author: text.describe("A token's name."),
  workflow: text.nullish().describe("By default, every workflow that you can see."),
  reason,
});
export const StateRequest = request("StateRequest", { state: z.enum(WORKFLOW_STATES), reason });

export const ImportRequest = request("ImportRequest", RuntimeFiles.shape);

export type Call = z.input<typeof Call>;
export type PatchRequest = z.input<typeof PatchRequest>;
export type BundleRequest = z.input<typeof BundleRequest>;
export type CeilingRequest = z.input<typeof CeilingRequest>;
export type CompareRequest = z.input<typeof CompareRequest>;
export type ImportRequest = z.input<typeof ImportRequest>;
export type DecideRequest = z.input<typeof DecideRequest>;
export type ProposalRequest = z.input<typeof ProposalRequest>;
export type DryRunRequest = z.input<typeof DryRunRequest>;
export type ApproveRequest = z.input<typeof ApproveRequest>;
export type RejectRequest = z.input<typeof RejectRequest>;
export type RejectAllRequest = z.input<typeof RejectAllRequest>;
export type StateRequest = z.input<typeof StateRequest>;

// What the review app sends for a trial. It is the app's own, so it is in neither schemas/ nor openapi.yaml.

const TypedFile = z.strictObject({ name: text.describe("Empty for a paste."), text }).meta({ id: "TypedFile" });

export const TrialRequest = z
  .strictObject({
    bundle: TypedFile,
    change: TypedFile,
    ceiling: TypedFile,
    waive: texts,
    gave_up: texts.optional().describe("Only if the change is the repair of a patch."),
  })
  .meta({ id: "TrialRequest" });

export type TypedFile = z.input<typeof TypedFile>;
export type TrialRequest = z.input<typeof TrialRequest>;
