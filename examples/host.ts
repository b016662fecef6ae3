// A host that follows a workflow: it takes up each new revision once that verifies, and stops if the workflow is retired.
// Run it with tsx and openapi-fetch, as `host.ts WORKFLOW KEY_FILE TOKEN_FILE`. docs/reference/http.md makes its types.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import createClient from "openapi-fetch";
import { verifyReceipt } from "patchgate";
import type { paths } from "./patchgate-api.js";

const [id, keyFile, tokenFile] = process.argv.slice(2);
if (!id || !keyFile || !tokenFile) throw new Error("Usage: host.ts WORKFLOW PUBLIC_KEY_FILE TOKEN_FILE");
const keys = [readFileSync(keyFile, "utf8")];
const headers = { authorization: `Bearer ${readFileSync(tokenFile, "utf8").trim()}` };
const client = createClient<paths>({ baseUrl: process.env.PATCHGATE_URL ?? "http://127.0.0.1:8787", headers });

function answerOf<Answer>({ data, error }: { data?: Answer; error?: { detail: string } }): Answer {
  if (data === undefined) throw new Error(error?.detail);
  return data;
}

// A real host keeps this on disk, so that a restart cannot be led back to an older revision.
let running = 0;
for (; ; await sleep(1000)) {
  try {
    const signal = AbortSignal.timeout(10_000);
    const { revision, state } = answerOf(await client.GET("/v1/workflows/{id}", { params: { path: { id } }, signal }));
    if (state === "retired") break;
    if (revision <= running) continue;
    const params = { path: { id }, query: { revision } };
    // As text, the bundle keeps every digit of a large number.
    const bundle = answerOf(await client.GET("/v1/workflows/{id}/bundle", { params, signal, parseAs: "text" }));
    const receipt = answerOf(await client.GET("/v1/workflows/{id}/receipt", { params, signal }));
    const signed = verifyReceipt({ bundle, receipt, keys });
    if (signed.workflow !== id || signed.revision !== revision) throw new Error("The receipt is for something else.");
    // Here a real host hands the bundle to its runtime.
    running = revision;
    console.log(`Running revision ${revision}, approved by ${signed.approved_by ?? "no one, as it is harmless"}.`);
  } catch (error) {
    console.error(`Staying at revision ${running}. ${error}`);
  }
}
console.log("Stopping, since the workflow is retired.");
