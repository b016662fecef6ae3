// Proposes a patch, waits for the decision, and prints the new bundle once its receipt is verified.
// docs/agents.md runs it, and docs/reference/http.md generates patchgate-api.d.ts, which only a compiler needs.
import { readFileSync } from "node:fs";
import createClient from "openapi-fetch";
import { verifyReceipt } from "patchgate";
import type { paths } from "./patchgate-api.js";

const [workflow, patchFile, keyFile] = process.argv.slice(2);
if (!workflow || !patchFile || !keyFile) throw new Error("Usage: host.ts WORKFLOW PATCH_FILE PUBLIC_KEY_FILE");
const { PATCHGATE_URL: baseUrl = "http://localhost:8787", AGENT_TOKEN } = process.env;
const client = createClient<paths>({ baseUrl, headers: { authorization: `Bearer ${AGENT_TOKEN}` } });

function answerOf<Answer>({ data, error }: { data?: Answer; error?: { detail: string } }): Answer {
  if (data === undefined) throw new Error(error?.detail);
  return data;
}

const patch = JSON.parse(readFileSync(patchFile, "utf8"));
let proposal = answerOf(await client.POST("/v1/proposals", { body: { workflow, patch } }));
if (proposal.status === "pending") console.error(`Held: ${proposal.headline}\nA person decides at ${proposal.url}`);
while (proposal.status === "pending") {
  const params = { path: { id: proposal.id }, query: { wait: 50 } };
  proposal = answerOf(await client.GET("/v1/proposals/{id}", { params }));
}
const { status, revision, decision, headline } = proposal;
if (revision === null) {
  console.error(`Not applied (${status}): ${decision?.reason ?? headline}`);
  process.exit(1);
}

// As text, the bundle keeps every digit of a large number.
const params = { path: { id: workflow }, query: { revision } };
const bundle = answerOf(await client.GET("/v1/workflows/{id}/bundle", { params, parseAs: "text" }));
const receipt = answerOf(await client.GET("/v1/workflows/{id}/receipt", { params }));
const signed = verifyReceipt({ bundle, receipt, keys: [readFileSync(keyFile, "utf8")] });
if (signed.workflow !== workflow || signed.revision !== revision) throw new Error("This is another revision.");
console.error(`Verified: revision ${revision}, approved by ${signed.approved_by ?? "no one, as it is harmless"}.`);
console.log(bundle);
