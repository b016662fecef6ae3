import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { DEFAULT_SETTINGS, withConfig } from "../../src/formats/settings.js";
import { validatePatch } from "../../src/index.js";
import { answerTo } from "../../src/server/operations.js";
import { client } from "../support/app.js";
import { fixture } from "../support/cases.js";
import { outcomeOf, support, supportWith } from "../support/labels.js";
import { CLI, cleanEnv, scratch } from "../support/processes.js";
import { route, start } from "../support/service.js";

const { tools, protect } = fixture("../examples/support/patchgate.config.json");
const requestFor = (name) => ({ bundle: support, patch: fixture(`../examples/support/${name}.json`) });
const requests = ["notify", "research", "shortcut"].map(requestFor);
const [, leak, shortcut] = requests;
const [{ fingerprint }] = validatePatch(shortcut, { protect }).capability_delta.widening;
const waivers = [{ fingerprint, reason: "Short answers hold no details.", expires: "2999-01-01" }];

afterEach(() => vi.useRealTimers());

test("createApp takes tools and protect, and a request cannot", async () => {
  const { post } = client({ tools, protect });
  const answers = await Promise.all(requests.map((request) => post(route, request)));
  expect(answers.map(({ json }) => outcomeOf(json))).toEqual(["", "data_flow", "approval_bypass"]);
  for (const setting of [{ tools: {} }, { protect: {} }, { config: {} }]) {
    expect((await post(route, { ...leak, ...setting })).status).toBe(400);
  }
  expect((await post(`${route}?tools={}&config=`, leak)).status).toBe(400);
});

test("the page for people draws a flow's route, and marks a protected step", async () => {
  const { post } = client({ tools, protect });
  const { text } = await post(`${route}?format=html`, leak);
  expect(text).toContain("[unreviewed]");
  expect(text).toContain("protected · agent");
  expect((await post(`${route}?format=markdown`, leak)).text).toMatch(/==>\|".*unreviewed.*"\|/);
});

test("serve holds small requests, workers and MCP to its config", async () => {
  const { path } = scratch({ "config.json": { tools, protect, waivers } });
  const { post, url } = await start(["--config", path("config.json")]);
  const padded = (request) => ({ ...request, bundle: { ...support, metadata: { padding: "x".repeat(200_000) } } });
  for (const request of [...requests, ...requests.map(padded)]) {
    const expected = validatePatch({ ...request, waive: [fingerprint] }, { tools, protect });
    const [{ reason, expires }] = waivers;
    for (const finding of expected.capability_delta.waived) finding.waiver = { reason, by: null, expires };
    expect(await (await post(request)).text()).toBe(JSON.stringify(expected));
  }
  for (const request of [leak, padded(leak)]) {
    const params = { name: "workflow_patch_validate", arguments: request };
    const answer = await fetch(`${url}/mcp`, {
      method: "POST",
      headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }),
    });
    expect(await answer.text()).toContain("[data_flow]");
  }
});

test("a waiver expires while the service runs", () => {
  const settings = withConfig(DEFAULT_SETTINGS, { protect, waivers });
  const job = { operation: "validatePatch", body: Buffer.from(JSON.stringify(shortcut)), settings, format: "json" };
  expect(answerTo(job).summary.verdict).toBe("accepted");
  vi.useFakeTimers({ toFake: ["Date"], now: Date.parse("2999-01-02T00:00:00Z") });
  expect(answerTo(job).summary.verdict).toBe("widened");
});

test("mcp holds an agent to its config, and tells it what is marked", async () => {
  const { path } = scratch({ "config.json": { tools, protect, waivers } });
  const args = [CLI, "mcp", "--config", path("config.json")];
  const mcp = new Client({ name: "test", version: "1" });
  await mcp.connect(new StdioClientTransport({ command: process.execPath, args, env: cleanEnv() }));
  onTestFinished(() => mcp.close());
  const call = (name, given) => mcp.callTool({ name, arguments: given });

  expect(mcp.getInstructions()).toMatch(/routine tools.*slack_post.*private data: read_customers.*protected/s);
  const answers = await Promise.all(requests.map((request) => call("workflow_patch_validate", request)));
  expect(answers.map(({ structuredContent }) => outcomeOf(structuredContent))).toEqual(["", "data_flow", ""]);
  expect((await call("workflow_patch_validate", { ...leak, tools: {} })).isError).toBe(true);
  const { content } = await call("workflow_bundle_capability_ceiling", { bundle: supportWith("lookup>search") });
  expect(content[0].text).toMatch(/redact \(agent, protected\).*from read_customers to web_fetch/s);
});
