// A user's program. `.ci/package` compiles and runs it in a folder where patchgate is installed.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import {
  applyPatch,
  type Bundle,
  createApp,
  type N8nWorkflow,
  type Options,
  PatchgateError,
  type PatchRequest,
  type Report,
  type VerdictReport,
  validateBundle,
  validatePatch,
} from "patchgate";

const COMMAND = "node_modules/.bin/patchgate";
const N8N = "node_modules/patchgate/examples/n8n";
const body = readFileSync("fixtures/requests/rejected.json", "utf8");
const request: PatchRequest = JSON.parse(body);

const report: Report = validatePatch(request, { view: "brief" });
assert.equal(report.capability_delta.widening[0]?.kind, "approval_bypass");
const options: Options = { view: "brief" };
assert.ok(validatePatch(request, options).hashes.bundle);
const verdict: VerdictReport = validatePatch(request, { view: "verdict" });
assert.deepEqual(verdict.capability_delta.widening, report.capability_delta.widening);
// @ts-expect-error: the verdict view has no hashes.
assert.equal(validatePatch(request, { view: "verdict" }).hashes, undefined);
// @ts-expect-error: the types are real, so they refuse a view that does not exist.
assert.throws(() => validatePatch(request, { view: "short" }), PatchgateError);
const labels = { tools: { routine: ["slack_post"] }, protect: { release: ["edit"] } } as const;
assert.match(validatePatch(request, labels).checked.config ?? "", /^sha256:/);
assert.equal((await createApp(labels).request("/v1/patches/validate", { method: "POST", body })).status, 200);

// An editor offers the tiers, and any string still compiles.
const withTier = (autonomy_tier: string): Bundle => ({ ...request.bundle, policy: { autonomy_tier } });
assert.equal(validateBundle({ bundle: withTier("auto") }).errors[0]?.code, "unknown_value");

// A patched document has the type of the one that was sent.
const rename: PatchRequest = { bundle: request.bundle, patch: [{ op: "add", path: "/name", value: "Other" }] };
assert.equal(applyPatch(rename).bundle.name, "Other");
assert.equal(applyPatch(JSON.parse(JSON.stringify(rename))).bundle.name, "Other");
const agent = { runtime: "salvor", files: { "agent.toml": 'model = "small"' } };
const edited = applyPatch({
  bundle: agent,
  patch: [{ op: "replace", path: "/files/agent.toml", value: 'model = "m"' }],
});
assert.equal(edited.bundle.files["agent.toml"], 'model = "m"');

// Judging it needs the table of node types and the JavaScript parser, which are loaded late.
const billing: N8nWorkflow = JSON.parse(readFileSync(`${N8N}/billing.json`, "utf8"));
const patchIn = (name: string) => JSON.parse(readFileSync(`${N8N}/${name}.json`, "utf8"));
assert.equal(applyPatch({ bundle: billing, patch: patchIn("reword") }).bundle.nodes.length, 6);
const [picked] = validatePatch({ bundle: billing, patch: patchIn("any-recipient") }).capability_delta.widening;
assert.equal(picked?.kind, "target");
assert.equal(spawnSync(COMMAND, ["nested-ceiling", "--bundle", `${N8N}/billing.json`]).status, 0);

const judge = (patch: string) =>
  spawnSync(COMMAND, ["patch", "validate", "--bundle", "fixtures/release.bundle.json", "--patch", patch]).status;
assert.equal(judge("fixtures/patches/release/accepted-add-verifier.json"), 0);
assert.equal(judge("fixtures/patches/release/widened-raise-tier.json"), 1);
assert.equal(spawnSync(COMMAND, ["import", "salvor", "fixtures/runtimes/salvor.toml"]).status, 0);

const service = spawn(COMMAND, ["serve", "--port", "0"]);
try {
  const [url] = /http:[^"]+/.exec(String(await once(service.stderr, "data"))) ?? [];
  for (const path of ["/", "/page.js", "/page.css", "/openapi.yaml", "/schemas/patch.json"]) {
    assert.equal((await fetch(url + path)).status, 200, path);
  }
  // The padding makes it large enough to go to a worker.
  const page = await fetch(`${url}/v1/patches/validate?format=html`, { method: "POST", body: body.padEnd(100_000) });
  assert.match(await page.text(), /Rejected.*<svg/s);
} finally {
  service.kill();
}
