import { fork } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { Pool } from "../../src/http/pool.js";
import { previewBundle, validatePatch } from "../../src/index.js";
import { edge, fixture, graph, patchOf } from "../support/cases.js";
import { fixturePath, patchgate, ROOT, scratch, startService } from "../support/processes.js";

const route = "/v1/patches/validate";
const small = fixture("requests/rejected.json");
const large = { ...small, bundle: { ...small.bundle, metadata: { padding: "x".repeat(200_000) } } };

async function start(args?, env?) {
  const service = await startService(args, env);
  onTestFinished(service.stop);
  const post = (body, more?) => fetch(service.url + route, { method: "POST", body: JSON.stringify(body), ...more });
  /** Sends only the head of a request, and keeps what comes back. */
  const begin = async (head) => {
    const socket = connect(service.port, "127.0.0.1").on("error", () => {});
    let received = "";
    socket.on("data", (chunk) => {
      received += chunk;
    });
    const closed = new Promise((resolve) => socket.on("close", resolve));
    socket.write(`POST ${route} HTTP/1.1\r\nHost: test\r\nExpect: 100-continue\r\n${head}\r\n\r\n`);
    await once(socket, "data");
    onTestFinished(() => void socket.destroy());
    return { socket, closed, received: () => received };
  };
  return { ...service, post, begin };
}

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
  await post(small, { headers: { authorization: "Bearer secret", "x-request-id": "abc-1" } });
  await fetch(`${url}/secret?token=secret`);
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
  await expect.poll(async () => (await post(large)).status, { timeout: 20_000 }).toBe(200);
});

test("a body over the limit is refused before it is sent, and a chunked one as it passes the limit", async () => {
  const { begin } = await start(["--max-bytes", "1000"]);
  const declared = await begin("Content-Length: 999999999");
  const chunked = await begin("Transfer-Encoding: chunked");
  chunked.socket.write(`800\r\n${"x".repeat(0x800)}\r\n`);
  for (const { received } of [declared, chunked])
    await expect.poll(received, { timeout: 20_000 }).toContain("HTTP/1.1 413");
});

test("a slow client is cut off", async () => {
  const { closed, received } = await (await start(["--timeout", "1"])).begin("Content-Length: 100");
  await closed;
  expect(received()).not.toContain("200 OK");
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

test("a worker that runs out of memory costs one request", async () => {
  const { post } = await start(["--workers", "1", "--worker-heap", "48"]);
  const heavy = { ...small, bundle: { ...small.bundle, metadata: { padding: Array(2_000_000).fill({}) } } };
  expect((await (await post(heavy)).json()).detail).toContain("--worker-heap");
  expect((await post(large)).status).toBe(200);
});

test("and so does one whose last allocation is far past its heap", async () => {
  const { post, log } = await start(["--workers", "1", "--worker-heap", "32"]);
  const id = "é".repeat(3_000_000);
  expect((await post({ bundle: graph(`a>${id}`), patch: patchOf(edge("a", "a")) })).status).toBe(413);
  expect((await post(large)).status).toBe(200);
  expect(log()).not.toContain("FATAL");
});

/** A pool whose one worker does what a job's path names. */
function mockPool() {
  const { path } = scratch({
    "worker.cjs": `const workerpool = require(${JSON.stringify(createRequire(import.meta.url).resolve("workerpool"))});
      const acts = {
        live() {},
        die: () => process.exit(1),
        dieLater: () => void setTimeout(() => process.exit(1), 10),
        async talk() {
          for (let mib = 0; mib <= 200; mib++) {
            workerpool.workerEmit(new Uint8Array(2 ** 20));
            await new Promise((resolve) => process.send({}, resolve));
          }
        },
      };
      workerpool.worker({ work: async (job) => (await acts[job.path](), { status: 200, body: "" }) });`,
  });
  const pool = new Pool({ workers: 1, queue: 4, heapMiB: 64, filename: path("worker.cjs") });
  onTestFinished(() => pool.close());
  const statusOf = (act) =>
    pool.run({ path: act, body: new Uint8Array(100_000) }).then(
      ({ status }) => status,
      ({ problem }) => problem.status,
    );
  return { pool, statusOf };
}

test("and so does one that exits, while others wait for it", async () => {
  const { statusOf } = mockPool();
  expect(await Promise.all(["die", "live", "die", "die", "live"].map(statusOf))).toEqual([503, 200, 503, 503, 200]);
});

test("one that dies while idle costs one request at most, and does not keep the pool from closing", async () => {
  const { pool, statusOf } = mockPool();
  await statusOf("dieLater");
  await sleep(300);
  await statusOf("live");
  expect(await statusOf("dieLater")).toBe(200);
  await sleep(300);
  await expect(pool.close()).resolves.toBeUndefined();
});

test("an answer too large to hold is a 413", async () => {
  const { statusOf } = mockPool();
  expect([await statusOf("talk"), await statusOf("live")]).toEqual([413, 200]);
});
