// An n8n owner's first minutes with an installed package. `.ci/package` runs this in the folder where it is installed.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const COMMAND = "node_modules/.bin/patchgate";
const require = createRequire(resolve("package.json"));

writeFileSync("hook.cjs", execFileSync(COMMAND, ["n8n", "hook"]));
assert.equal(readFileSync("hook.cjs", "utf8"), readFileSync(require.resolve("patchgate/n8n-hook"), "utf8"));

// As much of n8n as the hook looks at when it is loaded.
const fired = ["n8n.ready", "workflow.update", "workflow.afterUpdate", "workflow.activate", "workflow.preExecute"];
mkdirSync("n8n/dist", { recursive: true });
writeFileSync("n8n/package.json", JSON.stringify({ name: "n8n", version: "2.41.1" }));
writeFileSync("n8n/dist/hooks.js", `module.exports = require("../../hook.cjs"); // ${JSON.stringify(fired)}`);

const service = spawn(COMMAND, ["serve", "--port", "0", "--store", "n8n-store"]);
try {
  const [url] = /http:[^"]+/.exec(String(await once(service.stderr, "data"))) ?? [];
  Object.assign(process.env, { PATCHGATE_URL: url, PATCHGATE_TOKEN_FILE: "n8n-store/agent.token" });
  const [activate] = require("./n8n/dist/hooks.js").workflow.activate;

  // The two reads that a publishing makes of n8n's database.
  const billing = JSON.parse(readFileSync("node_modules/patchgate/examples/n8n/billing.json", "utf8"));
  const row = { ...billing, id: "billing", activeVersionId: "one" };
  const Workflow = { findOne: async () => row, manager: { find: async () => [row] } };
  const publish = () => activate.call({ dbCollections: { Workflow } }, row);

  await assert.rejects(publish, /held this change for a reviewer/);
  const headers = { authorization: `Bearer ${readFileSync("n8n-store/reviewer.token", "utf8").trim()}` };
  const { items } = await (await fetch(`${url}/v1/proposals`, { headers })).json();
  const body = JSON.stringify({ review_hash: items[0].review_hash });
  await fetch(`${url}/v1/proposals/${items[0].id}/approve`, { method: "POST", headers, body });
  await publish();
  row.nodes[5].parameters.sendTo = "={{ $fromAI('address') }}";
  await assert.rejects(publish, /lets the model pick its recipient/);
} finally {
  service.kill();
}
