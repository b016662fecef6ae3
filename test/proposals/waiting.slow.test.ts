import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { edge, graph, patchOf } from "../support/cases.js";
import { scratch } from "../support/processes.js";
import { large, route, start } from "../support/service.js";

test("a slow client is cut off", async () => {
  const { closed, received } = await (await start(["--timeout", "1"])).begin("Content-Length: 100");
  await closed;
  expect(received()).not.toContain("200 OK");
});

/** Under 64 KiB, and its report is tens of MiB: every trigger repeats the entry's id. */
const longEntry = graph(`${"n".repeat(15_000)}>b`, { triggers: Array(1500).fill({}) });
const verbose = { bundle: longEntry, patch: patchOf(edge("b", "b")) };

test("readers that stall fill the room for answers, which comes back when they leave", async () => {
  const { post, port } = await start(["--workers", "1"]);
  const body = JSON.stringify(verbose);
  const sockets = [];
  onTestFinished(() => sockets.forEach((socket) => void socket.destroy()));
  async function askAndStall() {
    const socket = connect(port, "127.0.0.1").on("error", () => {});
    sockets.push(socket);
    socket.write(`POST ${route} HTTP/1.1\r\nHost: test\r\nContent-Length: ${body.length}\r\n\r\n${body}`);
    await once(socket, "readable");
    return String(socket.read(12)).split(" ")[1];
  }
  const statuses = [];
  while (statuses.length < 10 && statuses.at(-1) !== "503") statuses.push(await askAndStall());
  expect(statuses.join(" ")).toMatch(/^(200 )+503$/);
  expect((await post(large)).status).toBe(200);
  for (const socket of sockets) socket.destroy();
  await expect.poll(askAndStall, { timeout: 60_000 }).toBe("200");
});

test("a reader that stalls is cut off", async () => {
  const { post } = await start(["--timeout", "1"]);
  const response = await post(verbose);
  await sleep(8000);
  await expect(response.arrayBuffer()).rejects.toThrow();
});

/** A service whose workers take a minute to start, or as long as given. */
function withSlowWorkers(args, ms = 60_000) {
  const { path } = scratch({
    "slow.cjs": `if (process.send) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ${ms});`,
  });
  return start(["--workers", "1", ...args], { NODE_OPTIONS: `--require ${JSON.stringify(path("slow.cjs"))}` });
}

test("a request may wait for a worker for longer than a client may stay silent", async () => {
  const { post } = await withSlowWorkers(["--timeout", "1"], 3000);
  expect((await Promise.all([post(large), post(large)])).map(({ status }) => status)).toEqual([200, 200]);
});

test("a request that still waits when the service must stop gets a 503", async () => {
  const { begin, stop } = await withSlowWorkers(["--timeout", "2"]);
  const body = JSON.stringify(large);
  const clients = await Promise.all([1, 2].map(() => begin(`Content-Length: ${Buffer.byteLength(body)}`)));
  for (const { socket } of clients) socket.write(body);
  expect(await stop()).toBe(0);
  await Promise.all(clients.map(({ closed }) => closed));
  for (const { received } of clients) expect(received()).toMatch(/HTTP\/1.1 503.*is stopping/s);
});

test("a client that leaves gives up its worker and its place in the queue", async () => {
  const { begin, log } = await withSlowWorkers([]);
  const body = JSON.stringify(large);
  const clients = await Promise.all([1, 2].map(() => begin(`Content-Length: ${Buffer.byteLength(body)}`)));
  for (const { socket } of clients) socket.end(body);
  await expect.poll(() => log().match(/"status":400/g)?.length, { timeout: 30_000 }).toBe(2);
});
