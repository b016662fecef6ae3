import { DEFAULT_LIMITS } from "../src/util/limits.js";
import { send } from "./client.js";
import { CLI } from "./commands.js";
import { printTable, timed } from "./measure.js";
import { peakDuring } from "./memory.js";
import { type Running, start } from "./servers.js";
import { type BenchSite, onEachDatabase } from "./site.js";
import { requestOf, step, times, workload } from "./workload.js";

const MIB = 2 ** 20;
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

const withMetadata = (metadata: Record<string, unknown>) => requestOf([{ metadata }], [], insertion);

const LARGEST_STORED: Record<string, () => { bundle: object; patch: object }> = {
  "the workload at 10,000 nodes": () => workload(10_000),
  "15 MiB of text": () => withMetadata({ text: "λ".padEnd(15 * MIB, "x") }),
  "5 million empty objects": () => withMetadata({ many: bareNodes(Math.floor(maxBytes / 3) - 1000) }),
};

async function secondsAndPeak({ pid }: Running, work: Promise<unknown>): Promise<number[]> {
  const [ms, peak] = await Promise.all([timed(() => work), peakDuring(pid, work)]);
  return [ms / 1000, peak];
}

/** Each on a fresh service, with the full view. */
async function largestRequests(): Promise<void> {
  const rows = [];
  for (const [name, make] of Object.entries(LARGEST)) {
    const service = await start((port) => [process.execPath, CLI, "serve", "--port", `${port}`]);
    const body = JSON.stringify(make());
    const answer = send(`${service.url}/v1/patches/apply`, body);
    const costs = await secondsAndPeak(service, answer);
    const { status, bytes } = await answer;
    rows.push([name, Buffer.byteLength(body) / MIB, `${status}`, bytes / MIB, ...costs]);
    await service.stop();
  }
  printTable("The largest requests", ["Request", "MiB in", "Status", "MiB out", "Seconds", "Peak MiB"], rows);
}

/** Starts a workflow, tries a patch, proposes it, and reads all that was stored. */
async function liveThrough(site: BenchSite, { bundle, patch }: { bundle: object; patch: object }): Promise<void> {
  const workflow = await site.newWorkflow("large", bundle);
  await site.send(`workflows/${workflow}/validate`, { patch });
  await site.send("proposals", { workflow, patch });
  for (const { id } of (await site.send<{ items: { id: string }[] }>("proposals")).items) {
    await site.send(`proposals/${id}`);
    await site.send(`proposals/${id}/report`);
  }
  await site.send(`workflows/${workflow}/bundle`);
  await site.send(`workflows/${workflow}/receipt?revision=1`);
}

/** Each on a fresh service and store. */
async function largestWorkflows(): Promise<void> {
  const rows: (string | number)[][] = [];
  for (const [name, make] of Object.entries(LARGEST_STORED)) {
    const request = make();
    await onEachDatabase(async (site, database) => {
      rows.push([name, database, ...(await secondsAndPeak(site, liveThrough(site, request)))]);
    });
  }
  printTable("The largest workflows", ["Workflow", "Store", "Seconds", "Peak MiB"], rows);
}

export async function largest(): Promise<void> {
  await largestRequests();
  await largestWorkflows();
}
