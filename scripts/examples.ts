const bundle = {
  schema_version: 1,
  id: "ship",
  version: "1.0.0",
  triggers: [{ id: "start", kind: "manual" }],
  workflow: {
    id: "ship",
    entry: "plan",
    nodes: { plan: { kind: "agent" }, approve: { kind: "approval" }, deploy: { kind: "action", tools: ["deploy"] } },
    edges: [
      { from: "plan", to: "approve" },
      { from: "approve", to: "deploy" },
    ],
  },
};

const patchOf = (id: string, ...operations: object[]) => ({ bundle, patch: { schema_version: 1, id, operations } });

const accepted = patchOf(
  "announce",
  { op: "insert_node", node_id: "announce", node: { kind: "notification" } },
  { op: "add_edge", from: "deploy", to: "announce" },
);

/** The requests that `openapi.yaml` shows, by route. It shows their real answers too. */
export const EXAMPLES: Record<string, Record<string, object>> = {
  "/v1/patches/validate": { accepted, rejected: patchOf("shortcut", { op: "add_edge", from: "plan", to: "deploy" }) },
  "/v1/patches/apply": { accepted },
  "/v1/bundles/compare": { rejected: { before: bundle, after: { ...bundle, policy: { autonomy_tier: "act_auto" } } } },
  "/v1/bundles/validate": { valid: { bundle } },
  "/v1/bundles/preview": {
    valid: {
      bundle: {
        ...bundle,
        triggers: [],
        workflow: { id: "ship", nodes: { plan: {} } },
        policy: { catchup: { mode: "none" } },
      },
    },
  },
  "/v1/bundles/ceiling": { exceeded: { bundle, parent_ceiling: { tools: ["read_*"] } } },
  "/v1/bundles/import": {
    salvor: { runtime: "salvor", files: { "agent.toml": 'model = "small"\n[budgets]\nsteps = 10\n' } },
  },
  "/v1/calls/decide": { denied: { bundle, call: { node_id: "plan", tool: "deploy" } } },
};
