import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { freePort, POSTGRES_BIN, startPostgres } from "../scripts/postgres.js";
import type { Proposal } from "../src/schema/proposals.js";
import { CLI } from "./commands.js";
import { start } from "./servers.js";

const RELEASE: object = JSON.parse(readFileSync("fixtures/release.bundle.json", "utf8"));

const patchgate = (...args: string[]) =>
  execFileSync(process.execPath, [CLI, ...args], { encoding: "utf8", stdio: "pipe" }).trim();

/** A service on a store, with an agent, a reviewer, and a webhook that is down until something listens on its port. */
async function openSite(store: string, keyFile: string) {
  const tokenFor = (role: string) => patchgate("token", "add", role, "--role", role, "--store", store);
  const agent = tokenFor("agent");
  const reviewer = tokenFor("reviewer");
  process.env.PATCHGATE_WEBHOOK_SECRET = `whsec_${randomBytes(32).toString("base64")}`;
  const webhookPort = await freePort();
  const flags = ["--store", store, "--signing-key", keyFile, "--webhook", `http://127.0.0.1:${webhookPort}/`];
  const service = await start((port) => [process.execPath, CLI, "serve", "--port", `${port}`, ...flags]);
  let labels = 0;

  async function send<Answer = Proposal>(route: string, body?: object, token = agent): Promise<Answer> {
    const headers = { authorization: `Bearer ${token}` };
    // `fetch` would take much of the cores that the service and the database need.
    const sent = request(`${service.url}/v1/${route}`, { method: body ? "POST" : "GET", headers });
    const [response] = (await once(sent.end(body && JSON.stringify(body)), "response")) as [IncomingMessage];
    const answer = await text(response);
    if (Number(response.statusCode) >= 300) throw new Error(answer);
    return JSON.parse(answer);
  }

  async function newWorkflow(id: string, bundle: object = RELEASE): Promise<string> {
    const first = await send("proposals", { workflow: id, bundle: { ...bundle, id } });
    await send(`proposals/${first.id}/approve`, { review_hash: first.review_hash }, reviewer);
    return id;
  }

  async function relabel(workflow: string, node_id = "decline"): Promise<void> {
    const operation = { op: "update_node_policy", node_id, policy: { task_label: `Label ${labels++}` } };
    const { status } = await send("proposals", {
      workflow,
      patch: { schema_version: 1, id: "bench", operations: [operation] },
    });
    if (status !== "applied") throw new Error(`A harmless proposal was ${status}.`);
  }

  return { ...service, store, webhookPort, agent, reviewer, send, newWorkflow, relabel };
}

export type BenchSite = Awaited<ReturnType<typeof openSite>>;

/** Runs `work` on a fresh service and store, of each kind of database that is installed. */
export async function onEachDatabase(work: (site: BenchSite, database: string) => Promise<void>): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "patchgate-bench-"));
  const keyFile = join(folder, "signing.pem");
  patchgate("keygen", keyFile);
  const cluster = POSTGRES_BIN ? await startPostgres() : undefined;
  if (!cluster) console.log("\nPostgreSQL is not installed, so it is not measured.");
  try {
    const stores = { SQLite: join(folder, "store"), ...(cluster && { PostgreSQL: await cluster.newDatabase() }) };
    for (const [database, store] of Object.entries(stores)) {
      const site = await openSite(store, keyFile);
      await work(site, database).finally(site.stop);
    }
  } finally {
    await cluster?.remove();
    rmSync(folder, { recursive: true, force: true });
  }
}
