// The API as one table. `app.ts` gives each route its handler, and `npm run generate` writes `openapi.yaml` from it.

import type { Access } from "./auth.js";
import { OPERATIONS, type OperationName } from "./operations.js";

export type QueryName =
  | "limit"
  | "cursor"
  | "revision"
  | "tool"
  | "state"
  | "status"
  | "workflow"
  | "author"
  | "actor"
  | "type"
  | "wait"
  | "since"
  | "until"
  | "view"
  | "format";

export interface Route {
  method: "GET" | "POST";
  path: string;
  summary: string;
  /** The names of the schemas of its body and its answer. */
  takes?: string;
  gives: string;
  /** Any other query parameter is refused. */
  query: QueryName[];
  access: Access;
}

const PAGED: QueryName[] = ["limit", "cursor"];
const SHOWN: QueryName[] = ["view", "format"];

function get(path: string, summary: string, gives: string, query: QueryName[] = []): Route {
  return { method: "GET", path, summary, gives, query, access: "token" };
}

function post(path: string, summary: string, takes?: string, gives = "Proposal", query: QueryName[] = []): Route {
  return { method: "POST", path, summary, takes, gives, query, access: "token" };
}

function stateless(path: string, summary: string, takes: string, gives: string): Route {
  return { ...post(path, summary, takes, gives, SHOWN), access: "stateless" };
}

/** The first eight judge what they are sent, and are named after their operations. The others need a store. */
export const ROUTES = {
  validatePatch: stateless("/v1/patches/validate", "Judge a patch", "PatchRequest", "Report"),
  applyPatch: stateless("/v1/patches/apply", "Apply a patch, if it is accepted", "PatchRequest", "Applied"),
  compareBundles: stateless(
    "/v1/bundles/compare",
    "Judge one version of a bundle against another",
    "CompareRequest",
    "Report",
  ),
  validateBundle: stateless("/v1/bundles/validate", "Validate a bundle", "BundleRequest", "ValidationReport"),
  previewBundle: stateless("/v1/bundles/preview", "Export a bundle's graph", "BundleRequest", "Preview"),
  bundleCeiling: stateless(
    "/v1/bundles/ceiling",
    "Tell what a bundle and each node may do",
    "CeilingRequest",
    "CeilingReport",
  ),
  importBundle: stateless(
    "/v1/bundles/import",
    "Read another runtime's configuration as a bundle",
    "ImportRequest",
    "Imported",
  ),
  decideCall: stateless("/v1/calls/decide", "Explain the decision on one call", "DecideRequest", "Decision"),

  me: get("/v1/me", "Who the token stands for", "Caller"),
  keys: { ...get("/v1/keys", "Every key that has signed receipts", "KeyList"), access: "anyone" },
  listWorkflows: get("/v1/workflows", "List the workflows", "WorkflowList", ["state", ...PAGED]),
  workflow: get("/v1/workflows/:id", "One workflow", "StoredWorkflow"),
  bundle: get("/v1/workflows/:id/bundle", "A revision's document, as it was stored", "WorkflowDocument", ["revision"]),
  receipt: get("/v1/workflows/:id/receipt", "A revision's receipt", "Receipt", ["revision"]),
  listRevisions: get("/v1/workflows/:id/revisions", "A workflow's history", "RevisionList", ["tool", ...PAGED]),
  setState: post(
    "/v1/workflows/:id/state",
    "Freeze or retire a workflow, or make it active",
    "StateRequest",
    "StoredWorkflow",
  ),
  dryRun: post(
    "/v1/workflows/:id/validate",
    "Tell what a proposal would come to, and store nothing",
    "DryRunRequest",
    "DryRunReport",
    SHOWN,
  ),
  propose: post("/v1/proposals", "Propose a change", "ProposalRequest"),
  listProposals: get("/v1/proposals", "List the proposals", "ProposalList", ["status", "workflow", "author", ...PAGED]),
  rejectAll: post("/v1/proposals/reject", "Reject all that one author has pending", "RejectAllRequest", "Rejections"),
  proposal: get("/v1/proposals/:id", "One proposal, or wait for its decision", "Proposal", ["wait"]),
  proposalReport: get("/v1/proposals/:id/report", "A proposal's whole report", "Report", ["since", ...SHOWN]),
  approve: post("/v1/proposals/:id/approve", "Approve a proposal, as it was shown", "ApproveRequest"),
  reject: post("/v1/proposals/:id/reject", "Reject a proposal, with a reason", "RejectRequest"),
  withdraw: post("/v1/proposals/:id/withdraw", "Withdraw your own proposal"),
  listEvents: get("/v1/events", "List all that has changed authority", "EventList", [
    "since",
    "until",
    "workflow",
    "actor",
    "type",
    "format",
    ...PAGED,
  ]),
} satisfies Record<string, Route>;

export type StoreRouteName = Exclude<keyof typeof ROUTES, OperationName>;

export const OPERATION_NAMES = Object.keys(OPERATIONS) as OperationName[];
export const STORE_ROUTE_NAMES = Object.keys(ROUTES).filter((name) => !(name in OPERATIONS)) as StoreRouteName[];
