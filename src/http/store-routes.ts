export type QueryName =
  "limit" | "cursor" | "revision" | "tool" | "status" | "workflow" | "wait" | "since" | "view" | "format";

export interface StoreRoute {
  method: "GET" | "POST";
  path: string;
  summary: string;
  /** The names of the schemas of its body and its answer. */
  takes?: string;
  gives: string;
  query?: QueryName[];
  /** It needs no token. */
  isOpen?: boolean;
}

const PAGED: QueryName[] = ["limit", "cursor"];
const SHOWN: QueryName[] = ["view", "format"];

const get = (path: string, summary: string, gives: string, query?: QueryName[]): StoreRoute => ({
  method: "GET",
  path,
  summary,
  gives,
  query,
});

const post = (path: string, summary: string, takes?: string): StoreRoute => ({
  method: "POST",
  path,
  summary,
  takes,
  gives: "Proposal",
});

/** Every route that needs a store. `openapi.yaml` is made from this table too. */
export const STORE_ROUTES = {
  me: get("/v1/me", "Who the token stands for", "Caller"),
  keys: { ...get("/v1/keys", "Every key that has signed receipts", "KeyList"), isOpen: true },
  listWorkflows: get("/v1/workflows", "List the workflows", "WorkflowList", PAGED),
  workflow: get("/v1/workflows/:id", "One workflow", "StoredWorkflow"),
  bundle: get("/v1/workflows/:id/bundle", "A revision's bundle", "Bundle", ["revision"]),
  receipt: get("/v1/workflows/:id/receipt", "A revision's receipt", "Receipt", ["revision"]),
  listRevisions: get("/v1/workflows/:id/revisions", "A workflow's history", "RevisionList", ["tool", ...PAGED]),
  dryRun: {
    ...post("/v1/workflows/:id/validate", "Judge a patch to the current bundle, and store nothing", "DryRunRequest"),
    gives: "Report",
    query: SHOWN,
  },
  propose: post("/v1/proposals", "Propose a change", "ProposalRequest"),
  listProposals: get("/v1/proposals", "List the proposals", "ProposalList", ["status", "workflow", ...PAGED]),
  proposal: get("/v1/proposals/:id", "One proposal, or wait for its decision", "Proposal", ["wait"]),
  proposalReport: get("/v1/proposals/:id/report", "A proposal's whole report", "Report", ["since", ...SHOWN]),
  approve: post("/v1/proposals/:id/approve", "Approve a proposal, as it was shown", "ApproveRequest"),
  reject: post("/v1/proposals/:id/reject", "Reject a proposal, with a reason", "RejectRequest"),
  withdraw: post("/v1/proposals/:id/withdraw", "Withdraw your own proposal"),
} satisfies Record<string, StoreRoute>;

export type StoreRouteName = keyof typeof STORE_ROUTES;

/** A request to one of those routes, whether it came over HTTP or from an MCP tool. */
export interface StoreRequest {
  id: string;
  query: Record<string, string>;
  body: Uint8Array;
  ifNoneMatch?: string;
}
