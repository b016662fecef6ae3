// An MCP client whose patch is rejected, and that takes the repair. In a real agent, a model makes these calls.
// After `npm start`, run it with `npx tsx examples/agent.ts`.
import { readFileSync } from "node:fs";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import type { Patch, Report } from "patchgate";

const { PATCHGATE_URL = "http://localhost:8787" } = process.env;
const client = new Client({ name: "example-agent", version: "1.0.0" });
await client.connect(new StreamableHTTPClientTransport(new URL(`${PATCHGATE_URL}/mcp`)));

const bundle = JSON.parse(readFileSync(new URL("blog/blog.bundle.json", import.meta.url), "utf8"));

async function judge(patch: Patch): Promise<Report> {
  const answer = await client.callTool({ name: "workflow_patch_validate", arguments: { bundle, patch } });
  if (answer.isError) throw new Error(JSON.stringify(answer.content));
  const report = answer.structuredContent as Report;
  console.log(`${report.patch_id}: ${report.verdict}`);
  for (const { detail, hint } of report.capability_delta.widening) console.log(`  ${detail}\n  ${hint}`);
  return report;
}

// The spelling check is harmless, but its last edge goes round the review.
const { repair } = await judge({
  schema_version: 1,
  id: "check-spelling",
  operations: [
    { op: "insert_node", node_id: "spelling", node: { kind: "verify", prompt: "Check the spelling." } },
    { op: "add_edge", from: "draft", to: "spelling" },
    { op: "add_edge", from: "spelling", to: "draft", branch: "failed" },
    { op: "add_edge", from: "spelling", to: "publish", branch: "success" },
  ],
});

// If the task needed what the repair gives up, the agent would propose its own patch to a person instead.
if (repair) {
  console.log(`The repair: ${repair.changes.join(" ")}`);
  await judge(repair.patch);
}
await client.close();
