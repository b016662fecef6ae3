import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { Pool } from "../../src/http/pool.js";
import { validatePatch } from "../../src/index.js";
import { edge, fixture, graph, patchOf } from "../support/cases.js";
import { fixturePath, patchgate, scratch, startService } from "../support/processes.js";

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
  for (const request of [small, large, { bundle: conditions, patch: patchOf(edge("if0", "if9", "true")) }]) {
    expect(await (await post(request)).text()).toBe(JSON.stringify(validatePatch(request)));
  }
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

test("and so does one that exits", async () => {
  const { path } = scratch({
    "worker.mjs": "export default (job) => (job.path === 'die' ? process.exit(1) : { status: 200 });",
  });
  const pool = new Pool({ workers: 1, queue: 4, heapMiB: 64, filename: path("worker.mjs") });
  onTestFinished(() => pool.close());
  const outcomes = await Promise.allSettled(
    ["die", "live"].map((name) => pool.run({ path: name, body: new Uint8Array(100_000) })),
  );
  expect(outcomes).toMatchObject([{ reason: { problem: { status: 503 } } }, { value: { status: 200 } }]);
});
