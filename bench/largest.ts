import { setTimeout as sleep } from "node:timers/promises";
import { DEFAULT_LIMITS } from "../src/support/limits.js";
import { CLI } from "./commands.js";
import { printTable } from "./measure.js";
import { start } from "./servers.js";
import { requestOf, step, times, workload } from "./workload.js";

const startService = () => start((port) => [process.execPath, CLI, "serve", "--port", `${port}`]);

/** Reads the answer without keeping it. */
async function send(url: string, body?: string): Promise<{ status: number; bytes: number }> {
  const response = await fetch(url, { method: body === undefined ? "GET" : "POST", body });
  let bytes = 0;
  await response.body?.pipeTo(
    new WritableStream({
      write(chunk) {
        bytes += chunk.length;
      },
    }),
  );
  return { status: response.status, bytes };
}

const { maxNodes, maxEdges, maxBytes } = DEFAULT_LIMITS;
const insertion = [{ op: "insert_node" as const, node_id: "new" }];
const bareNodes = (count: number) => times(count, () => ({}));

const LARGEST: Record<string, () => object> = {
  "the workload at 49,998 nodes": () => workload(maxNodes - 2),
  "49,999 nodes and 200,000 edges": () =>
    requestOf(
      bareNodes(maxNodes - 1),
      times(maxEdges, (index) => ({
        from: step(index >> 3),
        to: step((index * 7919) % (maxNodes - 1)),
        label: `on ${index}`,
      })),
      insertion,
    ),
  "49,999 nodes with long ids": () => {
    const { bundle, patch } = requestOf([], [], insertion);
    const nodes = Object.fromEntries(times(maxNodes - 1, (index) => [step(index).padEnd(60, "é"), {}]));
    return { bundle: { ...bundle, workflow: { id: "long", nodes } }, patch };
  },
  "5 million empty objects": () =>
    requestOf([{ metadata: { many: bareNodes(Math.floor(maxBytes / 3) - 1000) } }], [], insertion),
};

/** Each on a fresh service, with the full view. */
export async function largest(): Promise<void> {
  const rows = [];
  for (const [name, make] of Object.entries(LARGEST)) {
    const service = await startService();
    const body = JSON.stringify(make());
    const started = performance.now();
    // A worker whose answer is refused is ended at once, so its peak must be read while it lives.
    const peaks = [0];
    const sample = () => peaks.push(service.memory().peak || 0);
    const sampler = setInterval(sample, 20);
    const { status, bytes } = await send(`${service.url}/v1/patches/apply`, body);
    clearInterval(sampler);
    sample();
    rows.push([
      name,
      Buffer.byteLength(body) / 2 ** 20,
      `${status}`,
      bytes / 2 ** 20,
      (performance.now() - started) / 1000,
      Math.max(...peaks),
    ]);
    await service.stop();
  }
  printTable("The largest requests", ["Request", "MiB in", "Status", "MiB out", "Seconds", "Peak MiB"], rows);
}

/** Five minutes of mixed load on loopback. Each client waits for its answer, then pauses. */
export async function soak(): Promise<void> {
  const service = await startService();
  const route = `${service.url}/v1/patches/validate`;
  const small = workload(10);
  const widening = {
    ...small,
    patch: {
      ...small.patch,
      operations: [
        { op: "update_node_policy", node_id: step(1), policy: { capability_policy: { tools: ["read_file"] } } },
      ],
    },
  };
  const clients = [
    { name: "`/healthz`", url: `${service.url}/healthz`, status: 200, pauseMs: 50 },
    { name: "10 nodes, brief", url: `${route}?view=brief`, body: JSON.stringify(small), status: 200, pauseMs: 2 },
    {
      name: "a rejection, as HTML",
      url: `${route}?format=html`,
      body: JSON.stringify(widening),
      status: 200,
      pauseMs: 100,
    },
    { name: "malformed", url: route, body: JSON.stringify(small).slice(0, -9), status: 400, pauseMs: 20 },
    {
      name: "1,000 nodes, brief",
      url: `${route}?view=brief`,
      body: JSON.stringify(workload(1000)),
      status: 200,
      pauseMs: 100,
    },
    { name: "10,000 nodes, full", url: route, body: JSON.stringify(workload(10_000)), status: 200, pauseMs: 1000 },
  ];
  const until = performance.now() + 5 * 60_000;
  const memoryByMinute = Promise.all(
    times(5, (minute) => sleep((minute + 1) * 60_000).then(() => Math.round(service.memory().now))),
  );
  const rows = await Promise.all(
    clients.map(async ({ name, url, body, status, pauseMs }) => {
      const durations: number[] = [];
      let errors = 0;
      for (let started = performance.now(); started < until; started = performance.now()) {
        if ((await send(url, body).catch(() => undefined))?.status !== status) errors++;
        durations.push(performance.now() - started);
        await sleep(pauseMs);
      }
      const at = (share: number) =>
        durations.sort((left, right) => left - right)[Math.floor(durations.length * share)] ?? 0;
      return [name, durations.length.toLocaleString("en-US"), errors, at(0.5), at(0.99)];
    }),
  );
  printTable("Five minutes of mixed load", ["Client", "Requests", "Errors", "Median, ms", "p99, ms"], rows);
  console.log(
    `\nMiB after each minute: ${(await memoryByMinute).join(", ")}. Peak: ${Math.round(service.memory().peak)}.`,
  );
  await service.stop();
}
