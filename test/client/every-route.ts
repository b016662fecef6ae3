// A host that calls every route through a generated client. client.test.ts compiles it, and runs it on a real service.
import assert from "node:assert/strict";
import createClient from "openapi-fetch";
import type { components, paths } from "../../examples/patchgate-api.js";
import { hashBundle, verifyReceipt } from "../../src/index.js";

type Schemas = components["schemas"];

const { PATCHGATE_URL: baseUrl, REVIEWER_TOKEN, AGENT_TOKEN } = process.env;
const asAgent = { authorization: `Bearer ${AGENT_TOKEN}` };
const client = createClient<paths>({ baseUrl, headers: { authorization: `Bearer ${REVIEWER_TOKEN}` } });
client.use({ onRequest: ({ request, schemaPath }) => console.log(request.method, schemaPath) });

function ok<Answer>({ data, error }: { data?: Answer; error?: Schemas["Problem"] }): Answer {
  assert.ok(data, error?.detail);
  return data;
}

// It sets some fields of each shape that has defaults, and none of those with one.
const bundle: Schemas["Bundle"] = {
  schema_version: 1,
  id: "typed",
  version: "1.0.0",
  policy: { approval_required: [], retry: {}, catchup: {} },
  environment: { command_gates: [] },
  workflow: {
    id: "typed",
    entry: "plan",
    nodes: {
      plan: {
        model_policy: { model: "small", turn_policy: {} },
        retry_policy: { verify: false },
        capability_policy: { tools: ["read"], side_effect_level: "read_only", tool_annotations: { read: {} } },
      },
    },
  },
};
const patchOf = (...operations: Schemas["Operation"][]): Schemas["Patch"] => ({
  schema_version: 1,
  id: "p",
  operations,
});
const reword = {
  op: "update_node_policy",
  node_id: "plan",
  policy: { prompt: "Plan." },
} satisfies Schemas["Operation"];
const patch = patchOf(reword, { op: "update_bundle_policy", policy: { autonomy_tier: "act_auto" } });
const body = { bundle, patch };

const report = ok(await client.POST("/v1/patches/validate", { body }));
assert.equal(report.capability_delta.widening[0]?.kind, "autonomy_tier");
assert.equal(report.hashes?.bundle, hashBundle(bundle));
assert.deepEqual(report.graph_diff?.updated_nodes, ["plan"]);
assert.ok(report.repair);
const verdict = ok(await client.POST("/v1/patches/validate", { body, params: { query: { view: "verdict" } } }));
assert.deepEqual([verdict.verdict, verdict.hashes], ["widened", undefined]);
const text = await client.POST("/v1/patches/validate", {
  body,
  params: { query: { format: "text" } },
  parseAs: "text",
});
assert.match(ok(text), /^Rejected/);

assert.equal((await client.POST("/v1/patches/apply", { body })).error?.report?.repair?.changes.length, 1);
const applied = ok(await client.POST("/v1/patches/apply", { body: { bundle, patch: report.repair.patch } }));
assert.ok(ok(await client.POST("/v1/bundles/compare", { body: { before: bundle, after: applied.bundle } })).valid);
assert.equal(applied.bundle.workflow?.nodes?.plan?.prompt, "Plan.");
assert.equal(hashBundle(applied.bundle), applied.report.hashes?.result);
assert.ok(ok(await client.POST("/v1/bundles/validate", { body: { bundle } })).valid);
assert.equal(ok(await client.POST("/v1/bundles/preview", { body: { bundle } })).nodes[0]?.id, "plan");
const ceiling = ok(await client.POST("/v1/bundles/ceiling", { body: { bundle, parent_ceiling: { tools: ["x"] } } }));
assert.equal(ceiling.violations[0]?.kind, "tool");
const files = { "agent.toml": 'model = "small"' };
assert.ok(ok(await client.POST("/v1/bundles/import", { body: { runtime: "salvor", files } })).bundle.workflow);
const edit = [{ op: "replace", path: "/files/agent.toml", value: 'model = "large"' }] satisfies Schemas["Operation"][];
const edited = ok(
  await client.POST("/v1/patches/apply", { body: { bundle: { runtime: "salvor", files }, patch: edit } }),
);
assert.equal("files" in edited.bundle && edited.bundle.files["agent.toml"], 'model = "large"');
const flow: Schemas["N8nWorkflow"] = { nodes: [{ name: "Hook", type: "n8n-nodes-base.webhook" }], connections: {} };
assert.equal(
  ok(await client.POST("/v1/bundles/ceiling", { body: { bundle: flow } })).overview?.triggers[0]?.open,
  true,
);
const call = { node_id: "plan", tool: "shell" };
assert.equal(ok(await client.POST("/v1/calls/decide", { body: { bundle, call } })).decision, "deny");

assert.equal(ok(await client.GET("/v1/me")).role, "reviewer");
const propose = async (change: Omit<Schemas["ProposalRequest"], "workflow">) =>
  ok(await client.POST("/v1/proposals", { body: { workflow: "typed", ...change }, headers: asAgent }));
const at = (id: string) => ({ params: { path: { id } } });
const { id, review_hash } = await propose({ bundle });
assert.ok(review_hash);
const stale = await client.POST("/v1/proposals/{id}/approve", { ...at(id), body: { review_hash: "old" } });
assert.deepEqual([stale.error?.code, stale.error?.proposal?.review_hash], ["stale_review", review_hash]);
assert.equal(ok(await client.POST("/v1/proposals/{id}/approve", { ...at(id), body: { review_hash } })).revision, 1);
const held = await propose({ patch });
assert.equal(held.report.hashes.bundle, hashBundle(bundle));
assert.equal(ok(await client.GET("/v1/proposals/{id}", at(held.id))).reasons[0]?.since_revision, 1);
assert.equal(ok(await client.GET("/v1/proposals/{id}/report", at(held.id))).verdict, "widened");
assert.equal(ok(await client.GET("/v1/proposals", { params: { query: { status: "pending" } } })).items[0]?.id, held.id);
const rejected = ok(await client.POST("/v1/proposals/{id}/reject", { ...at(held.id), body: { reason: "No" } }));
assert.equal(rejected.decision?.reason, "No");
const again = await propose({ patch });
assert.equal(again.seen_before?.proposal, held.id);
const withdrawn = ok(await client.POST("/v1/proposals/{id}/withdraw", { ...at(again.id), headers: asAgent }));
assert.equal(withdrawn.status, "withdrawn");
const { author } = await propose({ patch });
assert.equal(ok(await client.POST("/v1/proposals/reject", { body: { author, reason: "No" } })).rejected, 1);
assert.equal(ok(await client.GET("/v1/proposals", { params: { query: { author } } })).total, 4);

const workflow = at("typed");
assert.equal(ok(await client.GET("/v1/workflows")).items[0]?.id, "typed");
assert.equal(ok(await client.GET("/v1/workflows/{id}", workflow)).approved_revision, 1);
assert.equal(ok(await client.GET("/v1/workflows/{id}/revisions", workflow)).items[0]?.revision, 1);
const tried = ok(await client.POST("/v1/workflows/{id}/validate", { ...workflow, body: { patch } }));
assert.deepEqual([tried.would_be, tried.repair?.changes.length], ["pending", 1]);
const proof = {
  bundle: ok(await client.GET("/v1/workflows/{id}/bundle", workflow)),
  receipt: ok(await client.GET("/v1/workflows/{id}/receipt", workflow)),
  keys: ok(await client.GET("/v1/keys")).keys.map(({ public_key }) => public_key),
};
assert.equal(verifyReceipt(proof).revision, 1);

const [made] = ok(
  await client.GET("/v1/events", { params: { query: { type: "revision.applied", since: "2020-01-01" } } }),
).items;
assert.deepEqual([made?.revision, made?.findings?.[0]?.kind], [1, "tool"]);
const csv = await client.GET("/v1/events", { params: { query: { format: "csv" } }, parseAs: "text" });
assert.match(ok(csv), /^id,at,type/);
const retired = await client.POST("/v1/workflows/{id}/state", {
  ...workflow,
  body: { state: "retired", reason: "Done" },
});
assert.equal(ok(retired).state, "retired");
assert.equal(ok(await client.GET("/v1/workflows", { params: { query: { state: "retired" } } })).items[0]?.id, "typed");
assert.equal((await client.GET("/v1/workflows/{id}/bundle", workflow)).error?.code, "retired");

const listTools = { jsonrpc: "2.0", id: 1, method: "tools/list" };
const headers = { accept: "application/json, text/event-stream" };
assert.match(ok(await client.POST("/mcp", { body: listTools, headers, parseAs: "text" })), /workflow_list/);
assert.equal(ok(await client.GET("/healthz")).status.toUpperCase(), "OK");
assert.equal(ok(await client.GET("/readyz")).status.toUpperCase(), "OK");
assert.match(ok(await client.GET("/", { parseAs: "text" })), /<html/);
assert.match(ok(await client.GET("/metrics", { parseAs: "text" })), /patchgate_verdicts_total/);
assert.match(ok(await client.GET("/openapi.yaml", { parseAs: "text" })), /^openapi:/m);
assert.ok(ok(await client.GET("/schemas")).includes("/schemas/patch.json"));
assert.ok(ok(await client.GET("/schemas/{name}.json", { params: { path: { name: "patch" } } })).properties);

/** The types are real, so they refuse what the service would not accept. */
export const mistakes: Schemas["Bundle"][] = [
  // @ts-expect-error: there is no such tier.
  { schema_version: 1, policy: { autonomy_tier: "auto" } },
  // @ts-expect-error: there is no such level.
  { schema_version: 1, workflow: { nodes: { plan: { capability_policy: { side_effect_level: "read-only" } } } } },
];
