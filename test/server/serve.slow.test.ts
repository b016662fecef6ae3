import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { previewBundle, validatePatch } from "../../src/index.js";
import { edge, graph, patchOf } from "../support/cases.js";
import { fixturePath, patchgate, ROOT } from "../support/processes.js";
import { large, route, small, start } from "../support/service.js";

test("small, large and costly requests all get the library's report, byte for byte", async () => {
  const { post } = await start();
  const conditions = graph(
    Array.from(
      { length: 150 },
      (_, at) => `if${at}>gate${at}:true if${at}>if${at + 1}:false gate${at}>if${at + 1}`,
    ).join(" "),
  );
  const chain = graph(Array.from({ length: 1500 }, (_, at) => `é${at}>é${at + 1}`).join(" "));
  for (const request of [
    small,
    large,
    { bundle: chain, patch: patchOf(edge("é0", "é9")) },
    { bundle: conditions, patch: patchOf(edge("if0", "if9", "true")) },
  ]) {
    expect(await (await post(request)).text()).toBe(JSON.stringify(validatePatch(request)));
  }
});

test("a large preview arrives whole, wherever a chunk ends", async () => {
  const { url } = await start();
  const bundle = graph(Array.from({ length: 1500 }, (_, at) => `😀${at}>😀${at + 1}`).join(" "));
  bundle.id = '"graph":0';
  const response = await fetch(`${url}/v1/bundles/preview`, { method: "POST", body: JSON.stringify({ bundle }) });
  expect(await response.text()).toBe(JSON.stringify(previewBundle({ bundle })));
});

test("settings come from flags and variables", async () => {
  const { post } = await start(["--fail-on", "text"], {
    PATCHGATE_CEILING: fixturePath("release.ceiling.json"),
    PATCHGATE_TOKEN: "secret",
  });
  expect((await post(small)).status).toBe(401);
  const { checked } = await (await post(small, { headers: { authorization: "Bearer secret" } })).json();
  expect(checked).toMatchObject({ ceiling_source: "operator", fail_on: ["text"] });
});

test("the log has one JSON line a request, with no bundle, prompt or token", async () => {
  const { post, stop, log, url } = await start([], { PATCHGATE_TOKEN: "secret" });
  // A body that is left unread makes fetch open an idle connection, which the stop would wait for.
  await (await post(small, { headers: { authorization: "Bearer secret", "x-request-id": "abc-1" } })).text();
  await (await fetch(`${url}/secret?token=secret`)).text();
  await stop();
  const lines = log()
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines.slice(1)).toMatchObject([
    {
      request_id: "abc-1",
      route,
      status: 200,
      verdict: "widened",
      kinds: ["approval_bypass"],
      hashes: validatePatch(small).hashes,
    },
    { route: "unknown", status: 401 },
  ]);
  expect(log()).not.toMatch(/secret|deploy|smallest/);
});

test("a full queue answers 503, while small requests and health go on", async () => {
  const { post, begin, url } = await start(["--workers", "1", "--queue", "0"]);
  const holder = await begin("Content-Length: 500000");
  const refused = await post(large);
  expect([refused.status, refused.headers.get("retry-after")]).toEqual([503, "1"]);
  expect([(await post(small)).status, (await fetch(`${url}/healthz`)).status]).toEqual([200, 200]);
  holder.socket.destroy();
  await expect.poll(async () => (await post(large)).status).toBe(200);
});

test("a body over the limit is refused before it is sent, and a chunked one as it passes the limit", async () => {
  const { begin } = await start(["--max-bytes", "1000"]);
  const declared = await begin("Content-Length: 999999999");
  const chunked = await begin("Transfer-Encoding: chunked");
  chunked.socket.write(`800\r\n${"x".repeat(0x800)}\r\n`);
  for (const { received } of [declared, chunked]) await expect.poll(received).toContain("HTTP/1.1 413");
});

test("SIGTERM finishes the request in hand, then exits 0", async () => {
  const { begin, stop } = await start();
  const body = JSON.stringify(large);
  const { socket, received, closed } = await begin(`Content-Length: ${Buffer.byteLength(body)}`);
  const exit = stop();
  await sleep(200);
  socket.write(body);
  await closed;
  expect([await exit, received()]).toEqual([0, expect.stringContaining('"verdict":"widened"')]);
});

test("a worker outlives a SIGTERM to the whole group, but not its service", async () => {
  const worker = fork(join(ROOT, "dist", "worker.js"), { execArgv: [] });
  const exit = once(worker, "exit");
  worker.send({});
  await once(worker, "message");
  worker.kill("SIGTERM");
  await sleep(100);
  worker.disconnect();
  expect((await exit)[1]).toBeNull();
});

test("a port in use is a clear message", async () => {
  const { status, stderr } = patchgate(["serve", "--port", String((await start()).port)]);
  expect([status, stderr]).toEqual([2, expect.stringContaining("the port is already in use")]);
});

test("HTML goes to a worker, however small the request", async () => {
  const { begin, url } = await start(["--workers", "1", "--queue", "0"]);
  const ask = (format) => fetch(`${url}${route}?format=${format}`, { method: "POST", body: JSON.stringify(small) });
  expect(await (await ask("html")).text()).toContain("<svg");
  await begin("Content-Length: 500000");
  expect([(await ask("html")).status, (await ask("text")).status]).toEqual([503, 200]);
});

test("and so does a small MCP call that proves costly", async () => {
  const { begin, url } = await start(["--workers", "1", "--queue", "0"]);
  const preview = (bundle) =>
    fetch(`${url}/mcp`, {
      method: "POST",
      headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
      body: JSON.stringify({
        jsonrpc: "2.0",
        id: 1,
        method: "tools/call",
        params: { name: "workflow_bundle_preview", arguments: { bundle } },
      }),
    });
  const costly = { ...small.bundle, triggers: Array(5000).fill({}) };
  expect(await (await preview(costly)).text()).toContain('"text":"Invalid');
  await begin("Content-Length: 500000");
  expect([(await preview(costly)).status, (await preview(small.bundle)).status]).toEqual([503, 200]);
});

test("the PATCHGATE_PORT that Kubernetes sets is ignored, and a mistyped one is not", () => {
  // With a ceiling that is missing, it stops just after its flags are read, and so never listens.
  const refusal = (PATCHGATE_PORT) => patchgate(["serve", "--ceiling", "missing.json"], { env: { PATCHGATE_PORT } });
  expect(refusal("tcp://127.0.0.1:80").stderr).toContain("Cannot read missing.json");
  expect(refusal("80a").stderr).toContain("PATCHGATE_PORT");
});
