import { createPublicKey } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "libsql";
import { afterAll, beforeAll, describe, expect, onTestFinished } from "vitest";
import { POSTGRES_BIN, startPostgres } from "../../scripts/postgres.js";
import { verifyReceipt } from "../../src/index.js";
import { Store } from "../../src/proposals/store/store.js";
import { addToken } from "../../src/proposals/tokens.js";
import { newKey } from "../../src/receipts/keys.js";
import { linkTo } from "../../src/receipts/receipt.js";
import { add, edge, insert, merge, patchOf, release, update } from "./cases.js";
import { patchgate, startService } from "./processes.js";

let made = 0;
export const unique = (name) => `${name}-${++made}`;
export const range = (length) => Array.from({ length }, (_, index) => index);
export const at = (id, rest = "") => `/v1/workflows/${encodeURIComponent(id)}${rest}`;
export const reasonKinds = ({ reasons }) => reasons.map(({ kind }) => kind);

export const change = (...operations) => ({ patch: patchOf(...operations) });
export const limits = (id, edit) =>
  change(update(id, { capability_policy: merge(release.workflow.nodes[id].capability_policy, edit) }));
export const relabel = (task_label, id = "decline") => change(update(id, { task_label }));
export const widening = limits("deploy", { tools: ["deploy", "page_oncall"] });
/** One of many, since an author who repeats a change gets the same proposal. */
export const wideningWith = (index) => limits("deploy", { tools: ["deploy", `page_team_${index}`] });
/** No two of these conflict. */
export const oneMore = (tool, id = "deploy") => ({
  patch: [add(`/workflow/nodes/${id}/capability_policy/tools/-`, tool)],
});
export const newStep = (id) => change(insert(id, { kind: "notification" }), edge("decline", id));
export const tightening = limits("plan", { tools: ["read_file"] });

/** Someone with a token. `nextUrl` says which replica gets each request. */
export function callerAt(nextUrl, token) {
  async function send(method, route, body?, headers?) {
    const response = await fetch(nextUrl() + route, {
      method,
      body: typeof body === "object" ? JSON.stringify(body) : body,
      headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
    });
    const text = await response.text();
    const json = text && response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : undefined;
    return { status: response.status, headers: response.headers, text, json };
  }
  const get = (route, headers?) => send("GET", route, undefined, headers);
  const post = (route, body: unknown = {}, headers?) => send("POST", route, body, headers);
  async function expecting(status, pending) {
    const answer = await pending;
    expect(answer.status, answer.text).toBe(status);
    return answer.json;
  }
  async function rpc(method, params) {
    const headers = { accept: "application/json, text/event-stream", "content-type": "application/json" };
    const { status, text } = await post("/mcp", { jsonrpc: "2.0", id: 1, method, params }, headers);
    return { ...JSON.parse(/^data: (.*)$/m.exec(text)?.[1] ?? text), status };
  }
  async function list(route, limit = 200) {
    const items = [];
    for (let cursor = ""; cursor !== null; ) {
      const page = await expecting(
        200,
        get(`${route}${route.includes("?") ? "&" : "?"}limit=${limit}&cursor=${cursor}`),
      );
      items.push(...page.items);
      cursor = page.next;
    }
    return items;
  }
  return {
    token,
    get,
    post,
    rpc,
    list,
    read: (route) => expecting(200, get(route)),
    tool: async (name, args) => (await rpc("tools/call", { name, arguments: args })).result,
    propose: (workflow, body) => expecting(201, post("/v1/proposals", { workflow, ...body })),
    approve: ({ id, review_hash }, reason?) => post(`/v1/proposals/${id}/approve`, { review_hash, reason }),
    reject: ({ id }, reason = "Not now") => post(`/v1/proposals/${id}/reject`, { reason }),
    withdraw: ({ id }) => post(`/v1/proposals/${id}/withdraw`),
    setState: (id, state, reason = "An incident") => post(at(id, "/state"), { state, reason }),
    /** Oldest first. */
    events: async (filter = "", limit?) => (await list(`/v1/events${filter && `?${filter}`}`, limit)).reverse(),
  };
}

/** Every revision, oldest first, once its receipt is shown to verify and to name the one before. */
export async function verifiedHistory(reader, id) {
  const keys = (await reader.read("/v1/keys")).keys.map(({ public_key }) => public_key);
  const revisions = (await reader.list(at(id, "/revisions"))).reverse();
  let previous = { previous_receipt: null, before: null };
  for (const [index, entry] of revisions.entries()) {
    const receipt = await reader.read(at(id, `/receipt?revision=${index + 1}`));
    entry.text = (await reader.get(at(id, `/bundle?revision=${index + 1}`))).text;
    entry.predicate = verifyReceipt({ bundle: entry.text, receipt, keys });
    const { revision, hash, author, approved_by } = entry;
    expect(entry.predicate).toMatchObject({ ...previous, revision, result: hash, author, approved_by });
    previous = { previous_receipt: linkTo(receipt), before: hash };
  }
  expect(await reader.read(at(id))).toMatchObject({ revision: revisions.length, hash: previous.before });
  return revisions;
}

/** It needs no store to be known. */
export const SITE_TOKEN = "from-the-environment";

export const WEBHOOK_SECRET = `whsec_${Buffer.alloc(32, "for the tests").toString("base64")}`;

/** A store, and replicas of the built service that take requests in turn. */
export class Site {
  folder = mkdtempSync(join(tmpdir(), "patchgate-site-"));
  keyFile = join(this.folder, "signing.pem");
  location = join(this.folder, "store");
  replicas = [];
  #turn = 0;
  cluster;
  agent;
  reviewer;
  publicKey;

  async open(engine, replicas) {
    if (engine === "PostgreSQL") {
      this.cluster = await startPostgres();
      this.location = await this.cluster.newDatabase();
    }
    const { pem } = newKey();
    writeFileSync(this.keyFile, pem);
    this.publicKey = createPublicKey(pem).export({ type: "spki", format: "pem" });
    await this.restart([], replicas);
    this.agent = await this.caller("agent");
    this.reviewer = await this.caller("reviewer");
  }

  /** Kills the replicas, and starts new ones together. */
  async restart(flags = [], count = this.replicas.length, nodeArgs = []) {
    await Promise.all(this.replicas.map((replica) => replica.kill()));
    this.replicas = await Promise.all(range(count).map(() => this.startCopy(flags, nodeArgs)));
  }

  /** For a test in which one reviewer both proposes and approves. */
  allowSelfApproval = () => this.restart(["--config", this.save({ self_approval: true })]);

  /** One more replica, which takes no requests but those that a test sends to it. */
  startCopy(flags = [], nodeArgs = []) {
    const config = flags.some((flag) => /^--(config|ceiling)$/.test(flag)) ? ["--drop-flags"] : ["--no-config"];
    const args = ["--store", this.location, "--signing-key", this.keyFile, "--public-url", "https://gate.example.com"];
    const env = { PATCHGATE_REVIEWER_TOKEN: SITE_TOKEN, PATCHGATE_WEBHOOK_SECRET: WEBHOOK_SECRET };
    return startService([...args, ...config, ...flags], env, nodeArgs);
  }

  /** Where another store can be made, on the same kind of database. */
  newLocation = async () => (await this.cluster?.newDatabase()) ?? join(this.folder, unique("store"));

  /** Runs a statement behind the service's back, and gives the first value of its answer as text. */
  async sql(statement, location = this.location) {
    if (this.cluster) return (await this.cluster.run("psql", location, "-XAtqc", statement)).trim();
    const database = new Database(join(location, "patchgate.db"), { timeout: 5000 });
    const [[value] = []] = /^select/.test(statement) ? database.prepare(statement).raw().all() : [];
    if (!/^select/.test(statement)) database.exec(statement);
    database.close();
    return String(value ?? "");
  }

  withToken(token?) {
    return callerAt(() => this.replicas[this.#turn++ % this.replicas.length].url, token);
  }

  async caller(role, workflows = null, name = unique(role)) {
    const store = await Store.open(this.location);
    const token = await store.write({}, (db) => addToken(db, { name, role, workflows }));
    await store.close();
    return { name, ...this.withToken(token) };
  }

  /** A new workflow whose first revision is approved. */
  async workflow(edit = {}, id = unique("release")) {
    const proposal = await this.agent.propose(id, { bundle: merge(release, { ...edit, id }) });
    expect((await this.reviewer.approve(proposal)).json).toMatchObject({ status: "applied", revision: 1 });
    return id;
  }

  save(content) {
    const file = join(this.folder, `${unique("file")}.json`);
    writeFileSync(file, JSON.stringify(content));
    return file;
  }

  async close() {
    await Promise.all(this.replicas.map((replica) => replica.kill()));
    await this.cluster?.remove();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

if (!POSTGRES_BIN) console.warn("PostgreSQL is not installed, so the store is tested on SQLite alone.");
const HAS_POSTGRES = POSTGRES_BIN && !process.env.SQLITE_ONLY;

export function describeStores(tests, { replicas = 1, engines = ["SQLite", "PostgreSQL"] } = {}) {
  for (const engine of engines) {
    describe.skipIf(engine === "PostgreSQL" && !HAS_POSTGRES)(`on ${engine}`, () => {
      const site = new Site();
      beforeAll(() => site.open(engine, replicas));
      afterAll(() => site.close());
      tests(site, engine);
    });
  }
}

/** A service that lasts for one test. */
export async function serving(args, env?, nodeArgs?) {
  const service = await startService(args, env, nodeArgs);
  onTestFinished(service.kill);
  return { ...service, as: (token?) => callerAt(() => service.url, token) };
}

/** What a service says that exits 2 in place of starting. */
export function refusalOf(args, options?) {
  const { status, stdout, stderr } = patchgate(["serve", "--port", "0", ...args], { timeout: 30_000, ...options });
  expect(status, stderr).toBe(2);
  return stdout + stderr;
}
