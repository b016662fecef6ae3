import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { send } from "./client.js";
import { printTable } from "./measure.js";
import { memoryNow, peakDuring } from "./memory.js";
import { type BenchSite, onEachDatabase } from "./site.js";
import { step, times, workload } from "./workload.js";

const MINUTES = 5;
const LAST_DELIVERY_MS = 5000;

interface Client {
  name: string;
  pauseMs: number;
  /** One turn. It throws unless the answer is the expected one. */
  act: () => Promise<unknown>;
}

const patchOf = (node_id: string, policy: object) => ({
  schema_version: 1,
  id: "bench",
  operations: [{ op: "update_node_policy", node_id, policy }],
});

function asking({ url, agent }: BenchSite, route: string, body?: string, expected = 200): Client["act"] {
  return async () => {
    const { status } = await send(url + route, body, agent);
    if (status !== expected) throw new Error(`${route} answered ${status}.`);
  };
}

function statelessClients(site: BenchSite): Client[] {
  const validating = (query: string, body: string, status?: number) =>
    asking(site, `/v1/patches/validate?${query}`, body, status);
  const ofSize = (nodes: number) => JSON.stringify(workload(nodes));
  const widening = { ...workload(10), patch: patchOf(step(1), { capability_policy: { tools: ["read_file"] } }) };
  return [
    { name: "`/healthz`", pauseMs: 50, act: asking(site, "/healthz") },
    { name: "10 nodes, verdict", pauseMs: 2, act: validating("view=verdict", ofSize(10)) },
    { name: "a rejection, as HTML", pauseMs: 100, act: validating("format=html", JSON.stringify(widening)) },
    { name: "malformed", pauseMs: 20, act: validating("", ofSize(10).slice(0, -9), 400) },
    { name: "1,000 nodes, brief", pauseMs: 100, act: validating("view=brief", ofSize(1000)) },
    { name: "10,000 nodes, full", pauseMs: 1000, act: validating("view=full", ofSize(10_000)) },
  ];
}

async function storeClients(site: BenchSite): Promise<Client[]> {
  const { bundle, patch } = workload(1000);
  const large = await site.newWorkflow("large", bundle);
  const small = await site.newWorkflow("small");
  const reviewed = await site.newWorkflow("reviewed");
  let tools = 0;

  async function widenAndApprove(): Promise<void> {
    const tool = `tool_${tools++}`;
    const widening = patchOf("decline", { tools: [tool], capability_policy: { tools: [tool] } });
    const { id, review_hash } = await site.send("proposals", { workflow: reviewed, patch: widening });
    await site.send(`proposals/${id}/approve`, { review_hash }, site.reviewer);
  }

  const dryRun = asking(site, `/v1/workflows/${large}/validate?view=verdict`, JSON.stringify({ patch }));
  return [
    { name: "a dry run, 1,000 nodes", pauseMs: 50, act: dryRun },
    { name: "a harmless proposal, 5 nodes", pauseMs: 20, act: () => site.relabel(small) },
    { name: "a harmless proposal, 1,000 nodes", pauseMs: 1000, act: () => site.relabel(large, step(1)) },
    { name: "a held proposal, and its approval", pauseMs: 200, act: widenAndApprove },
  ];
}

async function n8nClients(site: BenchSite): Promise<Client[]> {
  const example = (name: string) => JSON.parse(readFileSync(`examples/n8n/${name}.json`, "utf8"));
  const [bundle, [reword], [redirect]] = ["billing", "reword", "any-recipient"].map(example);
  const workflow = await site.newWorkflow("billing", bundle);
  let turns = 0;

  async function propose(operation: object, value: string, expected: string) {
    const proposal = await site.send("proposals", { workflow, patch: [{ ...operation, value }] });
    if (proposal.status !== expected) throw new Error(`An n8n proposal was ${proposal.status}.`);
    return proposal;
  }

  async function rewordThenRedirect(): Promise<void> {
    await propose(reword, `Answer in ${turns++} words.`, "applied");
    const { id, review_hash } = await propose(redirect, `desk-${turns}@example.com`, "pending");
    await site.send(`proposals/${id}/approve`, { review_hash }, site.reviewer);
  }

  const request = JSON.stringify({ bundle, patch: example("other-host") });
  return [
    { name: "an n8n rejection, full", pauseMs: 50, act: asking(site, "/v1/patches/validate", request) },
    { name: "an n8n proposal applied, and one approved", pauseMs: 200, act: rewordThenRedirect },
  ];
}

/** Takes the service's webhooks, and counts the events in them. */
async function listenFor({ webhookPort }: BenchSite) {
  const ids = new Set<unknown>();
  const server = createServer((request, response) => {
    ids.add(request.headers["webhook-id"]);
    request.resume().on("end", () => response.end());
  });
  await once(server.listen(webhookPort, "127.0.0.1"), "listening");
  return { ids, close: () => server.close().closeAllConnections() };
}

async function rowFor({ name, pauseMs, act }: Client, until: number): Promise<(string | number)[]> {
  const durations: number[] = [];
  const errors: string[] = [];
  for (let started = performance.now(); started < until; started = performance.now()) {
    await act().catch((error: Error) => errors.push(error.message));
    durations.push(performance.now() - started);
    await sleep(pauseMs);
  }
  if (errors[0]) console.error(`The first error of ${name}: ${errors[0]}`);
  durations.sort((left, right) => left - right);
  const at = (share: number) => durations[Math.floor(durations.length * share)] ?? 0;
  return [name, durations.length.toLocaleString("en-US"), errors.length, at(0.5), at(0.99)];
}

/** Mixed load on loopback. Each client waits for its answer, then pauses. */
async function soakOn(site: BenchSite, database: string): Promise<void> {
  const lastEvent = async () => (await site.send<{ items: { id: number }[] }>("events?limit=1")).items[0]?.id ?? 0;
  const earlierEvents = await lastEvent();
  const receiver = await listenFor(site);
  const clients = [...statelessClients(site), ...(await storeClients(site)), ...(await n8nClients(site))];
  const until = performance.now() + MINUTES * 60_000;
  const memoryByMinute = Promise.all(
    times(MINUTES, (minute) => sleep((minute + 1) * 60_000).then(() => Math.round(memoryNow(site.pid)))),
  );
  const rows = Promise.all(clients.map((client) => rowFor(client, until)));
  const peak = await peakDuring(site.pid, rows);
  printTable(`Mixed load on ${database}`, ["Client", "Turns", "Errors", "Median, ms", "p99, ms"], await rows);
  console.log(`\nMiB after each minute: ${(await memoryByMinute).join(", ")}. Peak: ${Math.round(peak)}.`);
  await sleep(LAST_DELIVERY_MS);
  receiver.close();
  console.log(`The webhook got ${receiver.ids.size} of ${(await lastEvent()) - earlierEvents} events.`);
}

export const soak = (): Promise<void> => onEachDatabase(soakOn);
