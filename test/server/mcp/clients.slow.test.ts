import { symlinkSync } from "node:fs";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Ajv2020 } from "ajv/dist/2020.js";
import { describe, expect, onTestFinished, test } from "vitest";
import { instructionsUnder } from "../../../src/server/mcp/server.js";
import { client } from "../../support/app.js";
import { edge, fixture, insert, patchOf, release, roomy } from "../../support/cases.js";
import { CLI, cleanEnv, fixturePath, patchgate, scratch, startService } from "../../support/processes.js";

async function connect(transport, options = {}) {
  const mcp = new Client({ name: "test", version: "1" }, options);
  await mcp.connect(transport);
  onTestFinished(() => mcp.close());
  return {
    mcp,
    validate: (args) => mcp.callTool({ name: "workflow_patch_validate", arguments: { bundle: release, ...args } }),
  };
}

const overStdio = (args = [], options?, cwd?) =>
  connect(
    new StdioClientTransport({ command: process.execPath, args: [CLI, "mcp", ...args], env: cleanEnv(), cwd }),
    options,
  );

async function overHttp(args = [], options?) {
  const { url, kill } = await startService(args);
  onTestFinished(kill);
  return connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`)), options);
}

const lint = patchOf(insert("lint", { tools: ["lint_js"] }), edge("edit", "lint"));

describe.each([
  ["stdio", overStdio],
  ["HTTP", overHttp],
])("over %s", (_name, open) => {
  test.each([{}, { versionNegotiation: { mode: "auto" } }])(
    "a misspelt patch becomes an accepted one in three calls (%o)",
    async (options) => {
      const { validate } = await open([], options);
      const meant = fixture("patches/release/widened-skip-approval.json");
      const misspelt = JSON.stringify(meant).replace("insert_node", "insert-node").replace('"node_id"', '"nodeId"');

      const first = await validate({ patch: JSON.parse(misspelt) });
      expect(first.isError).toBe(true);
      const corrected = first.structuredContent.errors.reduce(
        (text, { message, hint }) => text.replace(message.match(/(\S+)\.$/)[1], hint.match(/`(.*)`/)[1]),
        misspelt,
      );

      const second = await validate({ patch: JSON.parse(corrected) });
      expect(second.content[0].text).toMatch(/^Rejected: deploy can now run without approve/);
      expect(Buffer.byteLength(JSON.stringify(second))).toBeLessThan(6000);

      const third = await validate({ patch: second.structuredContent.repair.patch });
      expect(third.structuredContent.verdict).toBe("accepted");
    },
  );

  test("the tools have Harn's names, are read-only, and each answers", async () => {
    const { mcp } = await open();
    const { tools } = await mcp.listTools();
    expect(tools.map(({ name }) => name)).toEqual([
      "workflow_patch_validate",
      "workflow_bundle_validate",
      "workflow_bundle_preview",
      "workflow_bundle_capability_ceiling",
    ]);
    expect(mcp.getInstructions()).toContain("workflow_patch_validate");
    expect(tools.every(({ annotations }) => annotations.readOnlyHint)).toBe(true);
    const fits = new Ajv2020({ strict: false }).compile(tools[0].inputSchema);
    expect([
      fits({ bundle: release, patch: JSON.parse(JSON.stringify(lint)) }),
      fits({ bundle: release, patch: { operations: [{ op: "other" }] } }),
    ]).toEqual([true, false]);
    const padded = { ...release, metadata: { padding: "x".repeat(100_000) } };
    for (const { name } of tools.slice(1))
      expect((await mcp.callTool({ name, arguments: { bundle: padded } })).isError).toBe(false);
  });

  test("the agent's own ceiling only bounds, and it cannot waive", async () => {
    const { validate } = await open();
    expect((await validate({ patch: lint, parent_ceiling: roomy })).structuredContent.verdict).toBe("widened");
    expect(await validate({ patch: lint, waive: ["any"] })).toMatchObject({
      isError: true,
      structuredContent: { status: 403 },
    });
    const pinned = await open(["--config", fixturePath("release.config.json")]);
    expect((await pinned.validate({ patch: lint })).structuredContent.verdict).toBe("accepted");
    expect(
      (await pinned.validate({ patch: lint, parent_ceiling: { tools: ["lint_js"] } })).structuredContent.verdict,
    ).toBe("widened");
  });
});

test("over stdio a path must stay inside the working directory, and over HTTP it is not read", async () => {
  const { path } = scratch({ "work/a.json": release, "outside.json": release });
  symlinkSync(path("outside.json"), path("work/link.json"));
  const { validate } = await overStdio([], {}, path("work"));
  const statusOf = async (bundle, ask = validate) =>
    (await ask({ bundle, patch: lint })).structuredContent.status ?? 200;
  expect([
    await statusOf("a.json"),
    await statusOf("../outside.json"),
    await statusOf("link.json"),
    await statusOf(path("outside.json")),
  ]).toEqual([200, 403, 403, 403]);
  expect(await statusOf(path("work/a.json"), (await overHttp()).validate)).toBe(400);
});

test("a foreign Origin is refused", async () => {
  const { post } = client({ corsOrigins: ["https://ui.example.com"] });
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const statusFrom = async (origin) =>
    (await post("/mcp", { jsonrpc: "2.0", id: 1, method: "tools/list" }, { ...headers, origin })).status;
  const origins = [
    "https://other.example.com",
    "null",
    "http://localhost.example.com",
    "http://localhost:8787",
    "https://ui.example.com",
  ];
  expect(await Promise.all(origins.map(statusFrom))).toEqual([403, 403, 403, 200, 200]);
});

test("* opens the API to every origin, but not MCP, and the refusal says so", async () => {
  const { post } = client({ corsOrigins: ["*"] });
  const headers = { origin: "https://other.example.com" };
  expect((await post("/v1/bundles/validate", { bundle: release }, headers)).status).toBe(200);
  expect((await post("/mcp", {}, headers)).json).toMatchObject({
    status: 403,
    detail: expect.stringContaining("* does not count"),
  });
});

const HELLO = {
  jsonrpc: "2.0",
  id: 1,
  method: "initialize",
  params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } },
};
const sendMcp = (body, headers = {}, options = {}) =>
  client(options).post("/mcp", body, { "content-type": "application/json", ...headers });

test.each([
  [undefined, "application/json"],
  ["*/*", "application/json"],
  ["application/json", "application/json"],
  ["text/event-stream", "text/event-stream"],
  ["application/json, text/event-stream", "text/event-stream"],
])("a client that accepts %s is answered in %s", async (accept, type) => {
  const call = {
    ...HELLO,
    method: "tools/call",
    params: { name: "workflow_bundle_validate", arguments: { bundle: release } },
  };
  expect(await sendMcp(call, accept && { accept })).toMatchObject({
    type,
    text: expect.stringContaining('"valid":true'),
  });
});

test.each(['{"jsonrpc": "2.0",', "", '{"id": 1, "id": 2}'])("%j gets a JSON-RPC error", async (body) => {
  expect(await sendMcp(body)).toMatchObject({
    status: 400,
    json: { jsonrpc: "2.0", id: null, error: { code: -32700 } },
  });
});

test("and so does a line over stdio, after which it goes on", () => {
  const { stdout } = patchgate(["mcp"], { input: `{"jsonrpc": "é",\n\n${JSON.stringify(HELLO)}\r\n` });
  const answers = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(answers).toMatchObject([
    { id: null, error: { code: -32700 } },
    { id: 1, result: {} },
  ]);
});

test.each([3, 20, 5000])("the instructions fit in 2,000 characters, with names of %i", async (length) => {
  const names = Array.from({ length: 100 }, (_, index) => `t${index}`.padEnd(length, length > 100 ? "\u200b" : "x"));
  const config = { tools: { routine: names, private: names, outward: names }, protect: { release: ["plan"] } };
  const instructions = instructionsUnder(config, true);
  expect([instructions.length <= 2000, instructions.includes(" more")]).toEqual([true, true]);
  if (length < 100) expect((await sendMcp(HELLO, {}, config)).json.result.instructions).toContain(names[5]);
});
