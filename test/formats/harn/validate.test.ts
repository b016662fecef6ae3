import { expect, test } from "vitest";
import { validateBundle } from "../../../src/index.js";
import { diagnosed } from "../../../src/report/render/phrases.js";
import { fixture, merge, onNode, release } from "../../support/cases.js";

const triage = fixture("triage.bundle.json");
const hash = `blake3:${"a".repeat(64)}`;
const places = (diagnostics) =>
  diagnostics.map(({ path, node_id }) => (node_id === null ? path : `${path} ${node_id}`));
const check = (bundle, edit) => validateBundle({ bundle: merge(bundle, edit) });
const triggers = (...list) => ({ triggers: list });
const settings = (patchgate) => ({ metadata: { patchgate } });

test.each(["release", "invoices", "triage"])("the fixture %s is valid", (name) => {
  expect(validateBundle({ bundle: fixture(`${name}.bundle.json`) })).toMatchObject({
    valid: true,
    errors: [],
    warnings: [],
  });
});

test.each([
  [
    { schema_version: 4, id: " ", version: "", workflow: { id: "" } },
    ["schema_version", "id", "version", "workflow.id"],
  ],
  [onNode("plan", { id: "other" }), ["workflow.nodes.plan.id plan"]],
  [onNode(" ", {}), ["workflow.nodes"]],
  [
    triggers({ id: "a", kind: "cron" }, { id: "a", kind: "timer", node_id: "ghost" }),
    ["triggers[0].schedule", "triggers[1].id", "triggers[1].kind", "triggers[1].node_id ghost"],
  ],
  [triggers({ id: "a", kind: "github" }), ["triggers[0].provider", "triggers[0].events"]],
  [
    {
      prompt_capsules: {
        a: { id: "b", node_id: "plan", trigger_id: "t" },
        b: { id: "b", node_id: "plan", prompt: "Text" },
      },
    },
    [
      "prompt_capsules.a.id",
      "prompt_capsules.a.prompt plan",
      "prompt_capsules.a.trigger_id plan",
      "prompt_capsules.b.node_id plan",
    ],
  ],
  [
    { policy: { autonomy_tier: "ACT_AUTO", retry: { max_attempts: 0 }, catchup: { mode: "some" } } },
    ["policy.autonomy_tier", "policy.retry.max_attempts", "policy.catchup.mode"],
  ],
  [
    { connectors: [{ id: "github" }], environment: { worktree_policy: "fresh" } },
    ["connectors[0].provider_id", "environment.worktree_policy"],
  ],
  [{ workflow: { entry: "ghost", edges: [{ from: "plan", to: "phantom" }] } }, ["workflow ghost", "workflow phantom"]],
  ...["condition", "fork", "map"].map((kind) => [onNode("plan", { kind }), ["workflow plan"]]),
  [onNode("plan", { input_contract: { min_inputs: 2, max_inputs: 1 } }), ["workflow plan"]],
  [
    onNode("plan", { tools: [{ name: "read_file", annotations: { side_effect_level: "network" } }] }),
    ["workflow plan"],
  ],
  [
    onNode("decline", { tools: [{ name: "build", annotations: { kind: "execute", emits_artifacts: true } }] }),
    ["workflow", "workflow decline"],
  ],
  [
    onNode("plan", { capability_policy: { side_effect_level: "read-only" } }),
    ["workflow.nodes.plan.capability_policy.side_effect_level plan"],
  ],
  [
    { receipts: { graph_digest: "sha256:0", workflow_version: 2 } },
    ["receipts.graph_digest", "receipts.workflow_version"],
  ],
  [
    { policy: { tool_policy: { deploy: { auth_level: "Admin", composes: 1 } } } },
    ["policy.tool_policy.deploy.auth_level", "policy.tool_policy.deploy.composes"],
  ],
  [
    settings({ budgets: { max_steps: -1, max_step: 1 } }),
    ["metadata.patchgate.budgets.max_steps", "metadata.patchgate.budgets.max_step"],
  ],
  [
    settings({ budgets: { max_cost_usd: 1 }, pricing: { input_per_mtok: 0, output_per_mtok: 1 } }),
    ["metadata.patchgate.pricing"],
  ],
  [settings({ tool_access: "web", backends: [{ name: "loose" }] }), ["metadata.patchgate.backends"]],
])("errors are at Harn's paths (%#)", (edit, expected) => {
  expect(places(check(release, edit).errors)).toEqual(expected);
});

test.each([
  [{ entrypoint: "../out.harn", transitive_modules: [] }, ["entrypoint", "transitive_modules"]],
  [{ harn_version: " ", provider_catalog_hash: "blake3:AB" }, ["harn_version", "provider_catalog_hash"]],
  [
    { tool_manifest: [{ name: "a", schema_hash_blake3: "" }, { name: "a" }] },
    ["tool_manifest[0].schema_hash_blake3", "tool_manifest[1].name"],
  ],
  [
    { sbom: { format: "", relationships: [{ from: "a", to: "b" }] }, signature: { algorithm: "rsa" } },
    ["sbom.format", "sbom.relationships[0].relationship_type", "signature.algorithm"],
  ],
  [{ transitive_modules: [{ path: "a", source_hash_blake3: hash }] }, ["transitive_modules[0].harnbc_hash_blake3"]],
  [
    { schema_version: 3, transitive_modules: [{ path: "a", source_hash_blake3: hash, harnbc_hash_blake3: "" }] },
    ["execution_artifact"],
  ],
  [
    {
      schema_version: 3,
      execution_artifact: { format: "harn.linked_program.v1", path: "a", hash_blake3: hash, graph_digest_blake3: hash },
    },
    [],
  ],
])("schemas 2 and 3 check the package (%#)", (edit, expected) => {
  expect(places(check(triage, edit).errors)).toEqual(expected);
});

test("warnings do not make a bundle invalid", () => {
  const report = check(release, {
    connectors: [],
    workflow: { nodes: { lonely: { kind: "join" }, plan: { capability_policy: { sideEffectLevel: "none" } } } },
  });
  expect(report.valid).toBe(true);
  expect(places(report.warnings)).toEqual([
    "connectors plan",
    "workflow lonely",
    "workflow lonely",
    "workflow.nodes.plan.capability_policy.sideEffectLevel plan",
  ]);
  expect(report.warnings.at(-1)).toMatchObject({ code: "unknown_key", hint: "Did you mean `side_effect_level`?" });
});

test("a misspelt value's hint names the valid spelling", () => {
  expect(check(release, { policy: { autonomy_tier: "ACT_AUTO" } }).errors).toMatchObject([
    { pointer: "/policy/autonomy_tier", hint: "Did you mean `act_auto`?" },
  ]);
});

test.each([
  ["aproval", "approval"],
  ["Approvel", "approval"],
  ["hit1", "hitl"],
  ["conditional", "condition"],
  ["gate", "approval"],
  ["human_review", "approval"],
  ["manual_approval", "approval"],
  ["gateway", undefined],
  ["mail", undefined],
  ["agency", undefined],
  ["notify", undefined],
])("the kind %s is close to %s", (kind, meant) => {
  const { valid, warnings } = check(release, onNode("approve", { kind }));
  expect([valid, warnings.map(({ hint }) => hint)]).toEqual([true, meant ? [`Did you mean \`${meant}\`?`] : []]);
});

test("a gate of the host's own kind draws no warning", () => {
  expect(check(release, onNode("approve", { kind: "gate", metadata: { human_gate: true } })).warnings).toEqual([]);
});

const withEdge = (edge) => ({
  workflow: { edges: [...release.workflow.edges, { from: "plan", to: "edit", ...edge }] },
});

test.each([
  [onNode("approve", { type: "approval" }), "/workflow/nodes/approve/type", "Did you mean `kind`?"],
  [onNode("plan", { tool: ["shell"] }), "/workflow/nodes/plan/tool", "Did you mean `tools`?"],
  [onNode("plan", { auto_deny: ["shell"] }), "/workflow/nodes/plan/auto_deny", "Move it into `approval_policy`."],
  [withEdge({ on: "approved" }), "/workflow/edges/4/on", "Did you mean `branch`?"],
  [{ workflow: { edge: [] } }, "/workflow/edge", "Did you mean `edges`?"],
  [{ workflow: { side_effect_level: "none" } }, "/workflow/side_effect_level", "Move it into `capability_policy`."],
  [{ edges: [] }, "/edges", "Move it into `workflow`."],
  [{ autonomy_tier: "shadow" }, "/autonomy_tier", "Move it into `policy`."],
  [triggers({ id: "a", kind: "manual", node: "plan" }), "/triggers/0/node", "Did you mean `node_id`?"],
])("a misspelt or misplaced key draws a warning (%#)", (edit, pointer, hint) => {
  expect(check(release, edit)).toMatchObject({ valid: true, warnings: [{ code: "unknown_key", pointer, hint }] });
});

test("a host's own keys draw no warning, and a repeated mistake draws one", () => {
  const own = { description: "Ours", owner: "release-owner", constructor: 1 };
  expect(check(release, { ...own, ...onNode("plan", own) }).warnings).toEqual([]);
  expect(check(release, { workflow: { nodes: { plan: { type: 1 }, edit: { type: 1 } } } }).warnings).toHaveLength(1);
});

test("a forgotten entry is named as the cause of what cannot be reached", () => {
  const hintsOf = (entry) => check(release, { workflow: { entry } }).warnings.map(({ hint }) => hint);
  const cause = "No entry is set, so it is approve, the first id in sort order. Set workflow.entry.";
  expect(hintsOf("")).toEqual([cause, cause]);
  expect(hintsOf("approve")).toEqual([null, null]);
});

test("an edge with no end says which", () => {
  expect(check(release, withEdge({ to: "" })).errors).toMatchObject([
    { message: '"workflow.edges[4].to" names no node.' },
  ]);
});

test("a fault of the graph is shown at its own place, and any other at Harn's path", () => {
  const shown = (edit) => check(release, edit).errors.map((error) => diagnosed(error).text);
  expect(shown(withEdge({ to: "absent" }))).toEqual(["There is no node absent. (at /workflow/edges/4/to)"]);
  expect(shown({ version: "" })).toEqual(["version is blank. (at version)"]);
});
