import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { WorkerPool } from "../../src/server/pool.js";
import { answerTooLong } from "../../src/server/reply.js";
import { scratch } from "../support/processes.js";

const MOCK_WORKER = `
  const tell = (message) => new Promise((resolve) => process.send(message, resolve));
  const talk = (mib) => async () => {
    for (let sent = 0; sent < mib; sent++) await tell({ chunk: new Uint8Array(2 ** 20) });
  };
  const acts = {
    live() {},
    hang: () => new Promise(() => {}),
    die: () => process.exit(1),
    dieLater: () => void setTimeout(() => process.exit(1), 10),
    talkBriefly: talk(1),
    talk: talk(120),
    talkOn: talk(201),
  };
  process.on("message", async (task) => {
    await acts[task.act]();
    tell({ chunk: new Uint8Array(), head: { status: 200, pid: process.pid } });
  });`;

/** A pool whose one worker does what a task names. A client stays until it is told to `leave`. */
function mockPool() {
  const workerFile = scratch({ "worker.cjs": MOCK_WORKER }).path("worker.cjs");
  const pool = new WorkerPool({ workers: 1, queue: 4, heapMiB: 64 }, { workerFile, answerTooLong });
  onTestFinished(() => pool.close());
  function send(act, more = {}) {
    const client = new AbortController();
    const status = pool.run({ act, body: new Uint8Array(100_000) }, { ended: () => client.signal, ...more }).then(
      (answer) => answer.status,
      (error) => error.problem?.status ?? error,
    );
    return { status, leave: () => client.abort("gone") };
  }
  async function statusOf(act) {
    const { status, leave } = send(act);
    return status.finally(leave);
  }
  return { pool, send, statusOf };
}

test("a worker that exits costs one request, while others wait for it", async () => {
  const { statusOf } = mockPool();
  expect(await Promise.all(["die", "live", "die", "die", "live"].map(statusOf))).toEqual([503, 200, 503, 503, 200]);
});

test("one that dies while idle costs one request at most", async () => {
  const { statusOf } = mockPool();
  await statusOf("dieLater");
  await sleep(300);
  await statusOf("live");
  expect(await statusOf("live")).toBe(200);
});

test("an answer too large to hold is a 413", async () => {
  const { statusOf } = mockPool();
  expect([await statusOf("talkOn"), await statusOf("live")]).toEqual([413, 200]);
});

test("an unread answer takes room from the next, until its client has gone", async () => {
  const { send, statusOf } = mockPool();
  const stalled = send("talk");
  expect([await stalled.status, await statusOf("talk"), await statusOf("live")]).toEqual([200, 503, 200]);
  stalled.leave();
  expect([await statusOf("talk"), await statusOf("talk")]).toEqual([200, 200]);
});

test("work for a client that has gone is dropped, whether it runs or waits", async () => {
  const { send } = mockPool();
  const clients = ["hang", "hang", "live"].map((act) => send(act));
  clients[1].leave();
  clients[0].leave();
  expect(await Promise.all(clients.map(({ status }) => status))).toEqual(["gone", "gone", 200]);
});

test("a client that leaves costs the worker only if its task goes on", async () => {
  const { pool, send } = mockPool();
  const task = { act: "live", body: new Uint8Array(100_000) };
  const workerId = async () => (await pool.run(task, { ended: () => new AbortController().signal })).pid;
  async function workerIdAfterLeaving(act) {
    const { status, leave } = send(act);
    leave();
    expect(await status).toBe("gone");
    return workerId();
  }
  const first = await workerId();
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  const afterShortTask = await workerIdAfterLeaving("talkBriefly").finally(() => vi.useRealTimers());
  expect(afterShortTask).toBe(first);
  expect(await workerIdAfterLeaving("hang")).not.toBe(first);
});

test("closing answers every request in hand", async () => {
  const { pool, statusOf } = mockPool();
  const statuses = ["hang", "live"].map(statusOf);
  pool.close();
  expect(await Promise.all([...statuses, statusOf("live")])).toEqual([503, 503, 503]);
});

test("each caller takes half of the places that are left, and urgent work goes first with none", async () => {
  const { send } = mockPool();
  const names = ["a", "a", "a", "a", "b", "b", "c", "d"];
  const sent = names.map((name) => send("hang", { name }));
  const refused = [3, 5, 7];
  expect(await Promise.all(refused.map((index) => sent[index].status))).toEqual([503, 503, 503]);
  const urgent = send("live", { name: "d", isUrgent: true });
  sent[0].leave();
  expect(await urgent.status).toBe(200);
  for (const { leave } of sent) leave();
  const admitted = sent.filter((_, index) => !refused.includes(index));
  expect(await Promise.all(admitted.map(({ status }) => status))).toEqual(Array(5).fill("gone"));
});
