import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { POSTGRES_BIN, startPostgres } from "../scripts/postgres.js";
import type { Proposal } from "../src/schema/proposals.js";
import { CLI } from "./commands.js";
import { median, printTable } from "./measure.js";
import { start } from "./servers.js";

const RELEASE: object = JSON.parse(readFileSync("fixtures/release.bundle.json", "utf8"));
const AGENTS = 16;
const PROPOSALS = 1000;
const LONG_HISTORY = 10_000;

const range = (length: number) => Array.from({ length }, (_, index) => index);
const patchgate = (...args: string[]) => execFileSync(process.execPath, [CLI, ...args], { encoding: "utf8" }).trim();

/** A service on a store, with an agent and a reviewer. */
async function openSite(store: string, keyFile: string) {
  const tokenFor = (role: string) => patchgate("token", "add", role, "--role", role, "--store", store);
  const agent = tokenFor("agent");
  const reviewer = tokenFor("reviewer");
  const flags = ["--store", store, "--signing-key", keyFile];
  const { url, stop } = await start((port) => [process.execPath, CLI, "serve", "--port", `${port}`, ...flags]);
  let labels = 0;

  async function send(route: string, body?: object, token = agent): Promise<Proposal> {
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(`${url}/v1/${route}`, {
      headers,
      ...(body && { method: "POST", body: JSON.stringify(body) }),
    });
    if (!response.ok) throw new Error(await response.text());
    return (await response.json()) as Proposal;
  }

  async function newWorkflow(id: string): Promise<string> {
    const first = await send("proposals", { workflow: id, bundle: { ...RELEASE, id } });
    await send(`proposals/${first.id}/approve`, { review_hash: first.review_hash }, reviewer);
    return id;
  }

  async function relabel(workflow: string): Promise<void> {
    const operation = { op: "update_node_policy", node_id: "decline", policy: { task_label: `Label ${labels++}` } };
    const { status } = await send("proposals", {
      workflow,
      patch: { schema_version: 1, id: "bench", operations: [operation] },
    });
    if (status !== "applied") throw new Error(`A harmless proposal was ${status}.`);
  }

  return { send, newWorkflow, relabel, stop };
}

type BenchSite = Awaited<ReturnType<typeof openSite>>;

async function timed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** Proposals applied a second, and the median and p99 of their times. */
async function applyMany(site: BenchSite, workflows: string[], count: number): Promise<number[]> {
  const times: number[] = [];
  let left = count;
  async function agent(index: number) {
    while (left-- > 0) times.push(await timed(() => site.relabel(workflows[index % workflows.length] ?? "")));
  }
  const total = await timed(() => Promise.all(range(AGENTS).map(agent)));
  times.sort((one, other) => one - other);
  return [(1000 * count) / total, median(times), times[Math.floor(0.99 * count)] ?? 0];
}

async function costsOf(site: BenchSite, id: string): Promise<Record<string, number>> {
  const requests = {
    "Read a workflow": () => site.send(`workflows/${id}`),
    "Read its bundle": () => site.send(`workflows/${id}/bundle`),
    "List workflows": () => site.send("workflows"),
    "List revisions": () => site.send(`workflows/${id}/revisions`),
    "List a tool's revisions": () => site.send(`workflows/${id}/revisions?tool=deploy`),
    "List proposals": () => site.send("proposals"),
    "List a workflow's proposals": () => site.send(`proposals?workflow=${id}`),
    "List pending proposals": () => site.send("proposals?status=pending"),
    Propose: () => site.relabel(id),
  };
  const costs: Record<string, number> = {};
  for (const [name, request] of Object.entries(requests)) {
    const times = [];
    for (const _ of range(101)) times.push(await timed(request));
    costs[name] = median(times);
  }
  return costs;
}

async function measure(name: string, store: string, keyFile: string): Promise<void> {
  const site = await openSite(store, keyFile);
  const one = await site.newWorkflow("one");
  const many = await Promise.all(range(AGENTS).map((index) => site.newWorkflow(`many-${index}`)));
  await applyMany(site, many, PROPOSALS / 2);
  await applyMany(site, [one], 99);
  const early = await costsOf(site, one);
  const rates = [
    [1, ...(await applyMany(site, [one], PROPOSALS))],
    [AGENTS, ...(await applyMany(site, many, PROPOSALS))],
  ];
  printTable(`${name}: ${AGENTS} agents propose`, ["Workflows", "Applied a second", "Median, ms", "p99, ms"], rates);
  await applyMany(site, [one], LONG_HISTORY - PROPOSALS - 201);
  const late = await costsOf(site, one);
  const costs = Object.entries(early).map(([request, ms]) => [request, ms, late[request] ?? 0]);
  printTable(`${name}: one request, median ms`, ["Request", "100 revisions", "10,000 revisions"], costs);
  await site.stop();
}

export async function store(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "patchgate-bench-"));
  const keyFile = join(folder, "signing.pem");
  patchgate("keygen", keyFile);
  const cluster = POSTGRES_BIN ? await startPostgres() : undefined;
  try {
    await measure("SQLite", join(folder, "store"), keyFile);
    if (cluster) await measure("PostgreSQL", await cluster.newDatabase(), keyFile);
    else console.log("\nPostgreSQL is not installed, so it was not measured.");
  } finally {
    await cluster?.remove();
    rmSync(folder, { recursive: true, force: true });
  }
}
